"""Days that stay in memory are always those that are stored."""

from datetime import date

import polars as pl
import pytest

from netlift.core.contract import Column, Table
from netlift.core.frame_cache import FrameCache
from netlift.settings.privacy import PrivacySettings
from netlift.stages import stored_days
from netlift.stages.day_write import DayWrite
from netlift.stages.stored_days import StoredTable, day_chunks, publish_days
from netlift.warehouse.partitions import partition_key
from netlift.warehouse.store import LocalStore

DAY = date(2026, 3, 1)
TABLE = Table("things", ("n",), {"n": Column(pl.Int64, ""), "m": Column(pl.Int64, "")})


@pytest.fixture
def store(tmp_path):
    return LocalStore(tmp_path)


def publish(store, *chunks):
    output = DayWrite(TABLE, store.path(""), PrivacySettings())
    for numbers in chunks:
        output.write(pl.DataFrame({"n": numbers, "m": numbers}, TABLE.schema))
    output.finish("fingerprint")
    publish_days(store, TABLE.name, {DAY: output.files[0]})


def replace_elsewhere(store, numbers):
    pl.DataFrame({"n": numbers}).write_parquet(store.path("other"))
    store.path("other").replace(store.path(partition_key(TABLE.name, DAY)))


def stored(store, columns=None):
    return pl.concat(day_chunks(store, TABLE.name, [DAY], columns)).to_dict(as_series=False)


def test_a_day_that_was_just_published_is_not_read_again(store, monkeypatch):
    publish(store, [1, 2])
    monkeypatch.delattr(stored_days, "read_parquet")
    assert stored(store) == {"n": [1, 2], "m": [1, 2]}
    assert stored(store, ["m", "added_later"]) == {"m": [1, 2]}


def test_a_day_of_several_chunks_is_read_whole_and_in_its_chunks(store):
    publish(store, [1], [2])
    for _ in range(2):
        chunks = StoredTable(store, TABLE.name).partition(DAY).chunks()
        assert [chunk["n"].to_list() for chunk in chunks] == [[1], [2]]
    assert stored(store, ["n"]) == {"n": [1, 2]}


def test_a_day_that_another_process_replaced_is_read_again(store):
    publish(store, [1])
    for numbers in ([2], [3]):
        replace_elsewhere(store, numbers)
        assert stored(store, ["n"]) == stored(store) == {"n": numbers}


def test_a_day_that_is_replaced_as_soon_as_it_is_published_is_read_again(store, monkeypatch):
    def overtaken(staged, key):
        LocalStore.publish(store, staged, key)
        replace_elsewhere(store, [2])

    monkeypatch.setattr(store, "publish", overtaken)
    publish(store, [1])
    assert stored(store) == {"n": [2]}


def test_the_frame_cache_keeps_the_latest_frames_that_fit():
    frame, made = pl.DataFrame({"n": range(1000)}), []
    cache = FrameCache(60_000)
    for key in "abbcba":
        cache.get(key, lambda key=key: made.append(key) or frame)
    assert made == list("abca")
    cache.keep("a", pl.concat([frame, frame]))
    assert cache.find("a") is None
    assert cache.find("c") is frame
