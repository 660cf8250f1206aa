"""Reads the fingerprints in the footers of published days, and caches them."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from functools import lru_cache

import msgspec
import polars as pl

from netlift.warehouse.home import CACHE_FOLDER, Home
from netlift.warehouse.partitions import partition_key, published_days
from netlift.warehouse.store import LocalStore, Store

FINGERPRINT_NOTE = "netlift.fingerprint"

_CACHE_KEY = f"{CACHE_FOLDER}/fingerprints.json"
# Reading fewer costs about as much as writing the cache.
_MIN_FOOTERS_TO_CACHE = 50


def published_fingerprints(home: Home, tables: Iterable[str]) -> dict[str, dict[date, str | None]]:
    """By table and day. None for a file that is damaged, which makes its day stale."""
    cached: dict[str, str] = {}
    with suppress(OSError, msgspec.DecodeError):
        cached = msgspec.json.decode((home.path / _CACHE_KEY).read_bytes(), type=dict[str, str])
    found: dict[str, dict[date, str | None]] = {}
    readable = {}
    for table in tables:
        found[table] = {}
        for day, version in published_days(home.store, table).items():
            key = partition_key(table, day)
            name = f"{key} {version}"
            found[table][day] = cached.get(name) or _fingerprint(home.store, key, version)
            if found[table][day]:
                readable[name] = found[table][day]
    if len(readable.keys() - cached.keys()) >= _MIN_FOOTERS_TO_CACHE:
        # Someone who may only read the home still gets the answer.
        with suppress(OSError):
            LocalStore(home.path).write(_CACHE_KEY, msgspec.json.encode(readable))
    return found


@lru_cache(maxsize=100_000)
def _fingerprint(store: Store, key: str, _version: str) -> str | None:
    path = store.footer_path(key)
    try:
        return pl.read_parquet_metadata(path).get(FINGERPRINT_NOTE)
    except (pl.exceptions.PolarsError, OSError):
        return None
