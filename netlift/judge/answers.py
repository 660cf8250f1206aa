"""The judge's answers, kept by a hash of its version and the question. Never the text.

They cost money, so they lie in the warehouse, where every worker finds them, and outlast caches.
"""

from collections.abc import Collection, Mapping
from pathlib import PurePosixPath

import msgspec

from netlift.warehouse.home import Home

_FOLDER = "warehouse/judge/answers"
_LOCK = "judge-answers"


class Answer(msgspec.Struct, array_like=True):
    # None for an answer that was refused, where the built-in model's label was let stand.
    intent: str | None
    session_id: str | None
    is_new_work: bool | None = None


def read_answers(home: Home, file: str) -> dict[str, Answer]:
    """One file's answers. Each day has a file, so that none grows with the history."""
    return home.read_record(f"{_FOLDER}/{file}.json", dict[str, Answer]) or {}


def add_answers(home: Home, file: str, answers: Mapping[str, Answer]) -> None:
    if answers:
        with home.store.lock(_LOCK):
            home.write_record(f"{_FOLDER}/{file}.json", {**read_answers(home, file), **answers})


def forget_answers(home: Home, session_ids: Collection[str]) -> None:
    for key in home.store.list(_FOLDER):
        with home.store.lock(_LOCK):
            answers = read_answers(home, PurePosixPath(key).stem)
            kept = {name: a for name, a in answers.items() if a.session_id not in session_ids}
            if len(kept) < len(answers):
                home.write_record(key, kept)
