"""A long period, read through its cached months, is what its days hold."""

import os
from datetime import date, timedelta

import polars as pl
import pytest

from netlift.core.errors import NetliftError
from netlift.stages import stored_days, stored_months
from netlift.stages.stored_months import period_chunks
from netlift.warehouse.damage import DamagedFile
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import partition_key
from netlift.warehouse.store import LocalStore

# January and February, and the start of March.
DAYS = [date(2026, 1, 1) + timedelta(days=later) for later in range(65)]


@pytest.fixture
def home(tmp_path):
    home = Home.open(tmp_path)
    for day in DAYS:
        publish(home, day, n=[day.day, None])
    return home


def publish(home, day, **columns):
    staged = home.path / "staged"
    pl.DataFrame({"day": day, **columns}).write_parquet(staged)
    home.store.publish(staged, partition_key("things", day))


def copies(home):
    return sorted(home.cache_dir.glob("months/things/*/*"))


def assert_as_stored(home, days=DAYS):
    files = (home.store.path(partition_key("things", day)) for day in days)
    stored = pl.concat(map(pl.read_parquet, files), how="diagonal")
    for columns, expected in ((["n", "added_later"], stored.select("n")), (None, stored)):
        read = pl.concat(period_chunks(home, "things", days, columns), how="diagonal")
        assert read.equals(expected)


def test_only_the_days_of_the_latest_month_are_opened_again(home, monkeypatch):
    assert_as_stored(home)
    opened, read = set(), stored_days.Partition.read
    monkeypatch.setattr(
        stored_days.Partition, "read", lambda *args: opened.add(args[0].day) or read(*args)
    )
    assert_as_stored(home)
    assert opened == {day for day in DAYS if day.month == 3}


def test_a_period_may_begin_within_a_cached_month(home):
    assert_as_stored(home)
    assert_as_stored(home, DAYS[3:])


def test_a_day_that_is_replaced_or_deleted_leaves_no_earlier_copy(home):
    assert_as_stored(home)
    before = copies(home)
    publish(home, DAYS[3], n=[99])
    home.store.delete(partition_key("things", DAYS[40]))
    assert_as_stored(home, DAYS[:40] + DAYS[41:])
    assert len(copies(home)) == 2
    assert not set(before) & set(copies(home))


def test_a_damaged_copy_is_made_again_and_a_damaged_day_is_named(home):
    assert_as_stored(home)
    copies(home)[0].write_bytes(b"damaged")
    assert_as_stored(home)
    home.store.write(partition_key("things", DAYS[0]), b"damaged")
    with pytest.raises(DamagedFile, match="2026-01-01"):
        list(period_chunks(home, "things", DAYS))


def test_a_month_that_is_large_or_of_mixed_columns_has_no_copy(home, monkeypatch):
    monkeypatch.setattr(stored_months, "CHUNK_ROWS", 60)
    publish(home, DAYS[40], n=[1], other=["a"])
    assert_as_stored(home)
    assert not copies(home)


def test_a_column_renamed_by_damage_is_not_taken_for_one_that_was_never_stored(home):
    for day in DAYS:
        publish(home, day, n=[1], pushbacks=[2])
    assert_as_stored(home)
    copy = copies(home)[0]
    copy.write_bytes(copy.read_bytes().replace(b"pushbacks", b"qushbacks"))
    assert_as_stored(home)


def test_rows_that_are_erased_while_they_are_read_leave_no_copy(home, monkeypatch):
    join = stored_months._joined

    def join_and_erase(_, partitions):
        content = join(home, partitions)
        publish(home, partitions[0].day, n=[0])
        home.empty_caches()
        return content

    monkeypatch.setattr(stored_months, "_joined", join_and_erase)
    list(period_chunks(home, "things", DAYS))
    assert not copies(home)


def test_a_copy_is_staged_where_an_erasure_finds_it(home, monkeypatch):
    staged = []
    monkeypatch.setattr(LocalStore, "publish", lambda _, file, __: staged.append(file))
    assert_as_stored(home)
    assert {file.is_relative_to(home.cache_dir) for file in staged} == {True}


def test_a_copy_that_may_not_be_deleted_stops_an_erasure(home, monkeypatch):
    assert_as_stored(home)

    def refuse(*_, **__):
        raise PermissionError(13, "Permission denied")

    with monkeypatch.context() as patch:
        patch.setattr(os, "unlink", refuse)
        with pytest.raises(NetliftError, match=r"cannot delete .*parquet.*Permission denied"):
            home.empty_caches()


def test_a_cache_that_cannot_be_written_costs_no_work(home, monkeypatch):
    home.cache_dir.touch()
    monkeypatch.delattr(stored_months, "_joined")
    assert_as_stored(home)
