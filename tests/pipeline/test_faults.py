"""After a kill, a full disk, a damaged file or a rival run, the tables are the undisturbed ones."""

import errno
import os
import shutil
import signal
import subprocess
import sys

import pytest

from netlift.warehouse.store import LocalStore
from tests.homes import Cli, day_of_sessions, write_log

DAYS = ("2026-03-01", "2026-03-02")
# Dies just after publishing its first file under the given key, like kill -9 at that moment.
DYING_RUN = """
import os, signal, sys
from netlift.cli.main import main
from netlift.warehouse.store import LocalStore

publish = LocalStore.publish

def publish_and_die(store, staged, key):
    publish(store, staged, key)
    if key.startswith(sys.argv[1]):
        os.kill(os.getpid(), signal.SIGKILL)

LocalStore.publish = publish_and_die
main(sys.argv[2:])
"""


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    cli = Cli(folder / "home")
    cli.logs = folder / "logs"
    for day in DAYS:
        write_log(cli.logs / f"{day}.jsonl", day_of_sessions(day))
    cli("run", cli.logs)
    cli.expected = cli.tables()
    return cli


def test_runs_killed_at_each_stage_add_up_to_an_undisturbed_one(undisturbed, cli):
    for table in ("desensitized_events", "session_index", "events", "segments", "net_improvement"):
        command = [f"warehouse/{table}/", "run", undisturbed.logs, "--home", cli.path]
        killed = subprocess.run([sys.executable, "-c", DYING_RUN, *command], capture_output=True)
        assert killed.returncode == -signal.SIGKILL, killed.stderr
    assert "Dropped   0 duplicates" in cli("run").out
    assert cli.tables() == undisturbed.expected
    assert not list((cli.path / "staging").iterdir())


def test_a_full_disk_is_named_and_the_next_run_goes_on(undisturbed, cli, monkeypatch):
    publish = LocalStore.publish
    for table in ("desensitized_events", "session_index", "tasks"):
        is_full = False

        def publish_until_full(store, staged, key, table=table):
            nonlocal is_full
            is_full = is_full or key.startswith(f"warehouse/{table}/")
            if is_full:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            publish(store, staged, key)

        with monkeypatch.context() as patch:
            patch.setattr(LocalStore, "publish", publish_until_full)
            assert "No space left" in cli("run", undisturbed.logs, expect=1).err
    cli("run")
    assert cli.tables() == undisturbed.expected


def cut_short(content):
    return content[: len(content) // 2]


def scramble(content):
    """The footer stays whole, so only reading the pages shows it."""
    return content[:40] + bytes(200) + content[240:]


@pytest.mark.parametrize(
    ("table", "spoil"),
    [("segments", cut_short), ("events", scramble), ("session_index", scramble)],
)
def test_a_damaged_table_is_built_again(undisturbed, cli, table, spoil):
    shutil.copytree(undisturbed.path, cli.path)
    damaged = min((cli.path / "warehouse" / table).glob("*.parquet"))
    damaged.write_bytes(spoil(damaged.read_bytes()))
    if spoil is scramble:
        # Give the run a reason to read the file.
        shutil.rmtree(cli.path / "warehouse" / ("tasks" if table == "events" else "events"))
    cli("run")
    assert cli.tables() == undisturbed.expected


def test_a_damaged_part_file_of_the_record_is_named_and_never_deleted(undisturbed, cli):
    shutil.copytree(undisturbed.path, cli.path)
    [part_file] = (cli.path / "warehouse" / "desensitized_events").iterdir()
    part_file.write_bytes(cut_short(part_file.read_bytes()))
    result = cli("backfill", "--from", DAYS[0], "--to", DAYS[-1], expect=1)
    assert f"{part_file.name} in the home is damaged" in result.err
    assert cli.tables() == undisturbed.expected
    part_file.unlink()
    cli("run")
    assert cli.tables() == undisturbed.expected


def test_two_runs_at_once_take_turns(undisturbed, cli):
    command = [sys.executable, "-m", "netlift", "run", undisturbed.logs, "--home", cli.path]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    outputs = [run.communicate()[0] for run in runs]
    assert [run.returncode for run in runs] == [0, 0]
    assert outputs[0] == outputs[1]
    assert cli.tables() == undisturbed.expected
