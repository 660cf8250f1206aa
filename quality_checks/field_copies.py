"""Takes a third off the import of Great Expectations, which defines hundreds of pydantic v1 models.

Each model starts from a deep copy of its parents' fields, and most of that time goes into copying
type annotations, which nothing ever changes. pydantic has no setting for this, so the function that
it copies with is replaced during the import. A test compares the models with a plain import's.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pydantic.v1 import main
from pydantic.v1.fields import FieldInfo, ModelField


@contextmanager
def quick_field_copies() -> Iterator[None]:
    names = vars(main)
    deep_copy, names["smart_deepcopy"] = names["smart_deepcopy"], _copy
    try:
        yield
    finally:
        names["smart_deepcopy"] = deep_copy


def _copy(value: Any) -> Any:
    """Copies the fields and their containers, which a subclass may change, and shares the rest."""
    kind = type(value)
    if kind is list:
        return [_copy(item) for item in value]
    if kind is dict:
        return {key: _copy(item) for key, item in value.items()}
    if kind is ModelField or kind is FieldInfo:
        copied = object.__new__(kind)
        for name in kind.__slots__:
            setattr(copied, name, _copy(getattr(value, name)))
        return copied
    return value
