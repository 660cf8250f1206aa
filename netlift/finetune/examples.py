"""Files of labelled turns and opening requests, for training and for scoring."""

import csv
import io
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from netlift.core.errors import InputError
from netlift.core.user_files import read_text
from netlift.intent.heads import REFINED_HEADS

_SUFFIXES = (".jsonl", ".csv")
_TRUTHS = {"true": True, "false": False}
_MAX_CELL_CHARACTERS = 2**31 - 1


@dataclass(frozen=True)
class Example:
    """A text, and its label for each head that the row gave one for."""

    text: str
    labels: Mapping[str, str | bool]
    author: str | None
    lang: str | None
    split: str | None
    # The end of the reply that the turn answers.
    agent_tail: str | None = None


def read_examples(paths: Sequence[Path]) -> list[Example]:
    """Every row of the files and folders. A row with no `split` takes its author's."""
    examples = []
    for path in _files(paths):
        for line, row in _rows(path):
            try:
                examples.append(_example(row))
            except ValueError as error:
                raise InputError(f"{path}, line {line}: {error}") from None
    if paths and not examples:
        raise InputError(f"no labelled rows in {', '.join(map(str, paths))}")
    splits = {e.author: e.split for e in examples if e.author and e.split}
    return [replace(e, split=e.split or splits.get(e.author or "")) for e in examples]


def _files(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        if path.is_dir():
            yield from sorted(file for file in path.iterdir() if file.suffix in _SUFFIXES)
        else:
            yield path


def _rows(path: Path) -> Iterator[tuple[int, object]]:
    content = io.StringIO(read_text(path), newline=None)
    if path.suffix.lower() == ".csv":
        csv.field_size_limit(_MAX_CELL_CHARACTERS)
        reader = csv.DictReader(content)
        yield from ((reader.line_num, row) for row in reader)
        return
    for number, line in enumerate(content, 1):
        if line.strip():
            try:
                yield number, json.loads(line)
            except ValueError:
                raise InputError(f"{path}, line {number}: not JSON; write a row a line") from None


def _example(row: object) -> Example:
    if not isinstance(row, dict) or not isinstance(row.get("text"), str):
        raise ValueError("the row has no `text`")
    labels = {
        head: _label(head, row[head]) for head in REFINED_HEADS if row.get(head) not in (None, "")
    }
    if not labels:
        raise ValueError(f"the row has no label; give one or more of {', '.join(REFINED_HEADS)}")
    author, repo, lang, split, tail = (
        str(row.get(field) or "") for field in ("author", "repo", "lang", "split", "agent_tail")
    )
    author = author or repo.partition("/")[0]
    return Example(row["text"], labels, author or None, lang or None, split or None, tail or None)


def _label(head: str, value: object) -> str | bool:
    spelled = str(value).strip().lower()
    label = _TRUTHS.get(spelled, spelled)
    if label not in REFINED_HEADS[head]:
        raise ValueError(
            f"`{head}` must be one of {', '.join(map(str, REFINED_HEADS[head])).lower()}"
        )
    return label
