"""The labels that a person gave, kept as ids and intents with no text."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Annotated

import msgspec
import polars as pl

from netlift.core.errors import InputError
from netlift.core.intents import INTENTS
from netlift.warehouse.home import Home
from netlift.warehouse.store import LocalStore

_FILE = "labels.json"
_Intent = Annotated[str, msgspec.Meta(pattern=f"^(?:{'|'.join(INTENTS)})$")]


class Labels(msgspec.Struct):
    # By session_id, then event_id.
    intents: dict[str, dict[str, _Intent]] = {}
    # Each drawn session, with those drawn just before it that had no follow-up to label.
    # They belong to the sample too: the classifier cannot have erred on them.
    drawn: dict[str, list[str]] = {}

    def with_labels(self, turns: pl.DataFrame) -> pl.DataFrame:
        """Adds `label`, which is null for a turn that nobody has labelled."""
        given = {event: label for of in self.intents.values() for event, label in of.items()}
        label = pl.col("event_id").replace_strict(given, default=None, return_dtype=pl.String)
        return turns.with_columns(label=label)


def read_labels(home: Home) -> Labels:
    path = home.labels_dir / _FILE
    if not path.exists():
        return Labels()
    try:
        return msgspec.json.decode(path.read_bytes(), type=Labels)
    except msgspec.DecodeError as error:
        raise InputError(f"{path} is damaged ({error}). Restore it, or delete it.") from None


@contextmanager
def edit_labels(home: Home) -> Iterator[Labels]:
    """Yields the labels and saves them after, under a lock so that two people can label."""
    store = LocalStore(home.path)
    with store.lock("labels"):
        labels = read_labels(home)
        yield labels
        store.write(f"{home.labels_dir.name}/{_FILE}", msgspec.json.encode(labels))


def forget_sessions(home: Home, session_ids: Collection[str]) -> None:
    """Erases every mention of these sessions."""
    if not (home.labels_dir / _FILE).exists():
        return
    gone = set(session_ids)
    with edit_labels(home) as labels:
        labels.intents = {name: given for name, given in labels.intents.items() if name not in gone}
        labels.drawn = {
            name: [other for other in silent if other not in gone]
            for name, silent in labels.drawn.items()
            if name not in gone
        }
