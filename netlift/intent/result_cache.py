"""The network's results, kept by a hash of the model's version and the input. Never the text."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from netlift.bert.weights import Floats
from netlift.core.errors import NetliftError

_WAIT_SECONDS = 120
_INPUTS_PER_SAVE = 4096


def _key(version: str, text: str) -> bytes:
    return hashlib.blake2b(f"{version}\n{text}".encode(), digest_size=16).digest()


class ResultCache:
    """A SQLite file that processes may share. With no folder, nothing is kept."""

    def __init__(self, folder: Path | None) -> None:
        self._path = folder / "results.sqlite" if folder else None

    def results(
        self,
        version: str,
        texts: Sequence[str],
        compute: Callable[[Sequence[str]], Floats],
        width: int,
    ) -> Floats:
        """A row of `width` numbers for each text. Computes only what is not cached, and once."""
        keys = {text: _key(version, text) for text in dict.fromkeys(texts)}
        known = self.get_many(list(keys.values()))
        # Texts of like length fill the network's batches.
        missing = sorted((text for text, key in keys.items() if key not in known), key=len)
        for start in range(0, len(missing), _INPUTS_PER_SAVE):
            batch = missing[start : start + _INPUTS_PER_SAVE]
            rows = zip(batch, compute(batch), strict=True)
            fresh = {keys[text]: row.tobytes() for text, row in rows}
            self.put_many(fresh)
            known.update(fresh)
        joined = bytearray().join(known[keys[text]] for text in texts)
        return np.frombuffer(joined, np.float32).reshape(-1, width)

    def get_many(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        if self._path is None or not self._path.exists():
            return {}
        query = "select key, result from results where key = ?"
        with _connected(self._path) as database:
            return dict(row for key in keys for row in database.execute(query, [key]))

    def put_many(self, results: Mapping[bytes, bytes]) -> None:
        if self._path is None:
            return
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with _connected(self._path) as database:
            database.executemany("insert or ignore into results values (?, ?)", results.items())


@contextmanager
def _connected(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        connection = sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level="IMMEDIATE")
        with closing(connection), connection:
            connection.execute(
                "create table if not exists results (key blob primary key, result blob not null)"
            )
            yield connection
    except sqlite3.Error as error:
        raise NetliftError(
            f"cannot use the classifier's cache {path}: {error}. "
            "Deleting the file is safe; turns are then classified again."
        ) from None
