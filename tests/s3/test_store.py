import os
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import polars as pl
import pytest

from netlift.core.errors import InputError, NetliftError
from netlift.core.s3 import Bucket
from netlift.settings.config import parse_config
from netlift.warehouse.damage import DamagedFile
from netlift.warehouse.footers import FINGERPRINT_NOTE, published_fingerprints
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import (
    partition_key,
    published_rows,
    read_parquet,
)

DAY = date(2026, 3, 1)
KEY = partition_key("events", DAY)


@pytest.fixture
def machine(s3, tmp_path):
    def open_home(name="one", settings=""):
        (tmp_path / name).mkdir(exist_ok=True)
        toml = f'[storage]\nurl = "s3://bucket/team"\n{settings}'
        (tmp_path / name / "netlift.toml").write_text(toml)
        return Home.open(tmp_path / name)

    return open_home


def publish(home, rows, **notes):
    staged = home.path / "staged.parquet"
    frame = pl.DataFrame({"text": [os.urandom(50).hex() for _ in range(rows)]})
    frame.write_parquet(staged, metadata={FINGERPRINT_NOTE: "abc", **notes})
    home.store.publish(staged, KEY)


def test_a_listing_goes_through_every_page_and_outlasts_passing_errors(s3, machine):
    store = machine().store
    keys = [f"folder/{number}" for number in range(8)]
    for key in [*keys, "folder/deeper/0", "folder-2/0"]:
        store.write(key, b"x")
    s3.mishaps = [None, "busy", "busy"]
    assert list(store.list("folder")) == keys


def test_a_body_that_breaks_off_is_asked_for_again(s3, machine):
    store = machine().store
    store.write("a", b"whole")
    s3.mishaps = ["cut"]
    assert store.read("a") == b"whole"


@pytest.mark.parametrize("padding", [0, 50_000])
def test_the_planner_fetches_only_the_footer(s3, machine, padding):
    home = machine()
    publish(home, 20_000, padding="x" * padding)
    assert published_fingerprints(home, ["events"]) == {"events": {DAY: "abc"}}
    assert published_rows(home.store, "events", DAY) == 20_000
    assert s3.bytes_sent(".parquet") < len(s3.objects[f"team/{KEY}"]) / 8


def test_a_file_is_fetched_once_until_another_machine_replaces_it(s3, machine):
    publish(machine("two"), 3)
    for _ in range(2):
        assert read_parquet(machine().store, KEY).height == 3
    assert s3.bytes_sent(".parquet") == len(s3.objects[f"team/{KEY}"])
    publish(machine("two"), 5)
    assert read_parquet(machine().store, KEY).height == 5


def test_a_file_that_was_replaced_since_the_listing_is_read_whole(machine):
    home = machine()
    publish(home, 3)
    home.store.list("warehouse/events")
    publish(machine("two"), 5)
    assert read_parquet(home.store, KEY).height == 5


def test_an_outage_is_not_taken_for_damage(s3, machine):
    home = machine()
    with pytest.raises(DamagedFile):
        read_parquet(home.store, KEY)
    s3.is_down = True
    with pytest.raises(OSError, match="S3 answered"):
        read_parquet(home.store, KEY)


def test_the_cache_drops_what_was_used_longest_ago(machine):
    store = machine(settings="cache_mb = 1").store
    paths = []
    for number in range(4):
        store.write(f"files/{number}", bytes(400_000))
        paths.append(store.path(f"files/{number}"))
        os.utime(paths[-1], (number, number))
    assert [path.exists() for path in paths] == [False, False, True, True]


def test_an_erasure_empties_the_caches_of_other_machines(machine):
    publish(machine(), 3)
    copy = machine("two").store.path(KEY)
    machine("two")
    assert copy.exists()
    machine().empty_caches()
    machine("two")
    assert not copy.exists()


def test_a_lock_has_one_holder_at_a_time(machine):
    def add_one(store):
        with store.lock("count"):
            store.write("count", b"%d" % (int(store.read("count") or 0) + 1))

    stores = [machine().store for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_one, stores * 2))
    assert stores[0].read("count") == b"8"


def test_a_lock_whose_answer_was_lost_is_still_taken(s3, machine):
    store = machine(settings="lease_seconds = 3600").store
    s3.mishaps = [None, "unanswered"]
    with store.lock("intake"):
        store.write("a", b"x")
    assert s3.objects["team/locks/intake"].startswith(b"free")


@pytest.mark.parametrize("conflicts", [1, 8])
def test_a_conflict_on_renewal_does_not_give_up_the_lock(s3, machine, monkeypatch, conflicts):
    monkeypatch.setattr("netlift.warehouse.lease._RENEWALS_PER_LEASE", 3600 * 20)
    store = machine(settings="lease_seconds = 3600").store
    s3.mishaps = ["conflict"] * conflicts
    with store.lock("intake"):
        s3.mishaps, began = ["conflict"] * conflicts, len(s3.requests)
        deadline = time.monotonic() + 30
        # Until a renewal after the one that got through.
        while len(s3.requests) < began + conflicts + 2 and time.monotonic() < deadline:
            time.sleep(0.01)
        store.write("a", b"x")
    assert s3.objects["team/a"] == b"x"


def test_the_lock_of_a_dead_holder_is_taken_after_the_lease(s3, machine):
    s3.objects["team/locks/intake"] = b"somebody"
    store, began = machine(settings="lease_seconds = 0.5").store, time.monotonic()
    with store.lock("intake"):
        assert time.monotonic() - began > 0.5


def test_a_holder_that_lost_its_lock_writes_no_more(s3, machine):
    store = machine(settings="lease_seconds = 0.3").store
    with store.lock("intake"):
        Bucket("bucket").put("team/locks/intake", b"somebody")
        time.sleep(0.3)
        with pytest.raises(NetliftError, match="could not be renewed"):
            store.write("a", b"x")
    assert s3.objects == {"team/locks/intake": b"somebody"}


@pytest.mark.parametrize(
    ("toml", "key"),
    [('[storage]\nurl = "gs://bucket"', "storage.url"), ("[cluster]\nworkers = 2", "storage.url")],
)
def test_settings_that_cannot_work_are_refused(toml, key):
    with pytest.raises(InputError, match=key):
        parse_config(toml)
