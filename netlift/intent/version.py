"""The version that tables and cached results carry."""

import hashlib
from functools import cache
from pathlib import Path

from netlift.core.errors import InputError
from netlift.settings.intent import IntentSettings

ADAPTER_FILE = "adapter.safetensors"

# Hashing the code that shapes a label means that no change to it can be forgotten.
_LABELLING_CODE = ("text.py", "../bert/graph.py", "rules.py")


def classifier_version(settings: IntentSettings) -> str:
    """Changes with the weights, the rules and the text preparation. Downloads nothing."""
    path = settings.model_folder / ADAPTER_FILE
    try:
        status = path.stat()
        return _version_of(path, status.st_size, status.st_mtime_ns)
    except OSError as error:
        raise InputError(
            f"intent.model: cannot read {path} ({error.strerror}). "
            "Name a folder that `netlift train` wrote, or remove the setting."
        ) from None


@cache
def _version_of(path: Path, _size: int, _modified: int) -> str:
    return hashlib.sha256(path.read_bytes() + code_version().encode()).hexdigest()[:12]


@cache
def code_version() -> str:
    code = "".join((Path(__file__).parent / name).read_text("utf-8") for name in _LABELLING_CODE)
    return hashlib.sha256(code.encode()).hexdigest()[:12]
