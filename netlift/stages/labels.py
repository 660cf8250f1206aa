"""The labels that a person or the judge gave a sample, kept as ids and intents with no text."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated

import msgspec
import polars as pl

from netlift.core.code_version import code_version
from netlift.core.errors import InputError
from netlift.core.fingerprints import digest
from netlift.core.intents import INTENTS
from netlift.judge.answers import forget_answers
from netlift.warehouse.home import Home
from netlift.warehouse.store import LocalStore, Store

_KEY = "labels/labels.json"
_Intent = Annotated[str, msgspec.Meta(pattern=f"^(?:{'|'.join(INTENTS)})$")]
# By session_id, then event_id.
Intents = dict[str, dict[str, _Intent]]


class JudgeLabels(msgspec.Struct):
    """All from one judge, since two would err differently on different sessions."""

    model: str
    version: str
    intents: Intents = {}
    # Likewise by session_id, then event_id.
    new_work: dict[str, dict[str, bool | None]] = {}


class Labels(msgspec.Struct, omit_defaults=True):
    # A person's.
    intents: Intents = {}
    # Each drawn session, with those drawn just before it that had no follow-up to label.
    # They belong to the sample too: the classifier cannot have erred on them.
    drawn: dict[str, list[str]] = {}
    judge: JudgeLabels | None = None

    @property
    def sessions(self) -> set[str]:
        """Those with any label."""
        return {*self.intents, *(self.judge.intents if self.judge else ())}

    def with_labels(self, turns: pl.DataFrame) -> pl.DataFrame:
        """Adds `label`, null for a turn that has none, and `is_by_judge`. A person's label wins."""
        by_person = _given(self.intents, pl.String)
        by_judge = _given(self.judge.intents if self.judge else {}, pl.String)
        return turns.with_columns(
            label=pl.coalesce(by_person, by_judge),
            is_by_judge=by_person.is_null() & by_judge.is_not_null(),
        )

    def is_new_work(self) -> pl.Expr:
        """What a judge said of a turn with a `label`, unless a person gave it another intent."""
        judge, label = self.judge or JudgeLabels("", ""), pl.col("label")
        is_sampled = label == _given(judge.intents, pl.String)
        return pl.coalesce(
            pl.when(is_sampled).then(_given(judge.new_work, pl.Boolean)),
            pl.when(label == pl.col("intent")).then("is_new_work"),
        )


def _given(labels: Mapping[str, Mapping[str, object]], dtype: type[pl.DataType]) -> pl.Expr:
    given = {event: label for of in labels.values() for event, label in of.items()}
    return pl.col("event_id").replace_strict(given, default=None, return_dtype=dtype)


def read_labels(home: Home) -> Labels:
    labels = _read(home, home.store)
    if _has_unshared_labels(home):
        own = _read(home, LocalStore(home.path))
        labels.drawn = own.drawn | labels.drawn
        labels.judge = labels.judge or own.judge
        for session, given in own.intents.items():
            labels.intents[session] = given | labels.intents.get(session, {})
    return labels


def _read(home: Home, store: Store) -> Labels:
    content = store.read(_KEY)
    try:
        return Labels() if content is None else msgspec.json.decode(content, type=Labels)
    except msgspec.DecodeError as error:
        folder = home.path if isinstance(store, LocalStore) else home.config.storage.url
        raise InputError(
            f"{folder}/{_KEY} is damaged ({error}). Restore it, or delete it."
        ) from None


def labels_fingerprint(home: Home) -> str | None:
    """Changes with the labels and the code that applies them; None while there are none."""
    try:
        labels = read_labels(home)
    except InputError:
        return "damaged"
    if not labels.sessions:
        return None
    silent = {session: labels.drawn.get(session) for session in labels.sessions}
    code = code_version("netlift.stages.labelled_segments").digest
    return digest(labels.intents, labels.judge, silent, code)


@contextmanager
def edit_labels(home: Home) -> Iterator[Labels]:
    """Yields the labels and saves them after, under a lock so that two people can label."""
    with home.store.lock("labels"):
        labels = read_labels(home)
        yield labels
        home.write_record(_KEY, labels)
        if _has_unshared_labels(home):
            LocalStore(home.path).delete(_KEY)


def share_labels(home: Home) -> None:
    """Moves labels from the home to a warehouse on S3, where workers can read them."""
    if _has_unshared_labels(home):
        with edit_labels(home):
            pass


def _has_unshared_labels(home: Home) -> bool:
    return bool(home.config.storage.url) and (home.path / _KEY).exists()


def forget_sessions(home: Home, session_ids: Collection[str]) -> None:
    """Erases every mention of these sessions, among the judge's stored answers too."""
    gone = set(session_ids)
    forget_answers(home, gone)
    if read_labels(home) == Labels():
        return
    with edit_labels(home) as labels:
        judge = labels.judge or JudgeLabels("", "")
        for session in gone:
            for given in (labels.intents, judge.intents, judge.new_work):
                given.pop(session, None)
        labels.drawn = {
            name: [other for other in silent if other not in gone]
            for name, silent in labels.drawn.items()
            if name not in gone
        }
