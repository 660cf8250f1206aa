"""A home that commit 72a0359 wrote opens whole. make_home.py says what it holds."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

from netlift.intake.manifest import load_manifest
from tests.homes import Cli, write_log
from tests.upgrade.make_home import FORGOTTEN_PARENT, KEY, QUERIES, sessions

FIXTURE = Path(__file__).with_name("72a0359")
ANSWERS = json.loads(gzip.decompress((FIXTURE / "answers.json.gz").read_bytes()))
# A run works these out by today's definition of a task, and today's statistical tests.
REDEFINED = ("tasks", "segments")
RANKINGS = ("net_improvement", "leaderboard")


@pytest.fixture(autouse=True, scope="module")
def earlier_key():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NETLIFT_KEY", KEY)
        yield


def copy_home(folder):
    """The home, with its source pointed at a copy of the logs. Each of them is thus read again."""
    shutil.copytree(FIXTURE, folder, dirs_exist_ok=True)
    sources = folder / "home" / "sources.json"
    [source] = json.loads(sources.read_text())
    sources.write_text(json.dumps([source | {"path": str(folder / "logs")}]))
    return Cli(folder / "home")


@pytest.fixture(scope="module")
def untouched(tmp_path_factory):
    return copy_home(tmp_path_factory.mktemp("untouched"))


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    cli = copy_home(tmp_path_factory.mktemp("upgraded"))
    cli("run")
    return cli


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    """A new home of the sessions that the earlier one kept, those of its deleted log included."""
    folder = tmp_path_factory.mktemp("fresh")
    events = sessions("kept", "2026-03-01", 24) + sessions("deleted", "2026-03-02", 24)
    cli = Cli(folder / "home")
    cli("run", write_log(folder / "all.jsonl", events), "--namespace", "team")
    return cli


def answer(cli, name):
    return json.loads(cli(*QUERIES[name], "--format", "json").out)


def readings(home):
    return json.loads((home / "warehouse" / "ledger.json").read_text())["files"]


def about(value):
    # The learners fit in float32, whose last digits differ between processors.
    return pytest.approx(value, rel=1e-5, abs=1e-6) if type(value) is float else value


def assert_same_rows(rows, expected):
    """Columns may be added. Notes and the classifier's version and confidence may change."""
    assert len(rows) == len(expected)
    for row, wanted in zip(rows, expected, strict=True):
        names = wanted.keys() - {"classifier_version", "confidence", "note"}
        assert {name: row[name] for name in names} == {name: about(wanted[name]) for name in names}


@pytest.mark.parametrize("name", QUERIES)
def test_it_gives_the_same_answers_before_any_run(untouched, name):
    assert_same_rows(answer(untouched, name), ANSWERS[name])


def test_commands_that_only_read_work_before_any_run(untouched, tmp_path):
    assert sorted(map(str, load_manifest(untouched.home).days)) == untouched.days("events")
    assert "deleted-3" in untouched("explain", "deleted-3").out
    assert "m-1" in untouched("compare", "m-0", "m-1").out
    assert "logs" in untouched("sources").out
    untouched("status")
    untouched("failures")
    untouched("report", "--out", tmp_path / "report.html")
    assert "m-1" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", [name for name in QUERIES if name not in REDEFINED + RANKINGS])
def test_it_gives_the_same_answers_after_a_run(upgraded, name):
    assert_same_rows(answer(upgraded, name), ANSWERS[name])


@pytest.mark.parametrize("name", REDEFINED)
def test_its_tasks_are_those_of_a_fresh_home_after_a_run(upgraded, fresh, name):
    query = f"from {name} where session_id similar to '(kept|deleted)-.*' order by all"
    assert len(answer(upgraded, name)) == len(ANSWERS[name])
    assert_same_rows(upgraded.sql(query), fresh.sql(query))


def test_it_gives_the_same_ranking_after_a_run(upgraded):
    names = ("model", "rank", "n", "observed", "net_gain")
    earlier = [{name: row[name] for name in names} for row in ANSWERS["leaderboard"]]
    assert_same_rows(answer(upgraded, "leaderboard"), earlier)


def test_every_day_is_ranked_again_by_every_earlier_metric(upgraded):
    def keys(rows):
        return {(row["day"], row["metric"], row["model"]) for row in rows}

    assert keys(answer(upgraded, "net_improvement")) >= keys(ANSWERS["net_improvement"])


def test_the_run_read_the_logs_again_and_kept_the_earlier_readings(upgraded):
    earlier, now = readings(FIXTURE / "home"), readings(upgraded.path)
    assert len(now.keys() - earlier.keys()) == len(list((FIXTURE / "logs").iterdir()))
    for file_id, reading in earlier.items():
        assert now[file_id].items() >= reading.items()


def test_the_deleted_logs_events_remain_and_none_is_doubled(upgraded):
    assert not (FIXTURE / "logs" / "deleted.jsonl").exists()
    sizes = upgraded.sql("select session_id, count(*) as events from events group by session_id")
    events = {row["session_id"]: row["events"] for row in sizes}
    for name in ("deleted", "kept"):
        assert [events[f"{name}-{n}"] for n in range(24)] == [4] * 24


def test_what_was_forgotten_stays_forgotten(upgraded):
    logs = "".join(path.read_text() for path in (FIXTURE / "logs").iterdir())
    stored = json.dumps(answer(upgraded, "events"))
    for trace in ("private-1", "private-2", "parrot", FORGOTTEN_PARENT, "prompt 1"):
        assert trace in logs
        assert trace not in stored


def test_the_labels_still_correct_the_ranking(upgraded, tmp_path):
    unlabelled = Cli(tmp_path / "home")
    shutil.copytree(upgraded.path, unlabelled.path, ignore=shutil.ignore_patterns("labels"))
    gains = [[row["net_gain"] for row in answer(c, "leaderboard")] for c in (upgraded, unlabelled)]
    assert gains[0] == [about(row["net_gain"]) for row in ANSWERS["leaderboard"]]
    assert gains[0] != list(map(about, gains[1]))


def test_its_owner_is_told_of_better_redaction_until_it_is_applied(untouched, upgraded, tmp_path):
    for cli in (untouched, upgraded):
        assert "run netlift redact" in cli("status").out
    redacted = Cli(tmp_path / "home")
    shutil.copytree(upgraded.path, redacted.path)
    redacted("redact")
    assert "netlift redact" not in redacted("status").out


def test_sessions_and_spending_need_no_run_first(untouched):
    listed = json.loads(untouched("sessions", "--format", "json").out)
    assert len(listed) == untouched.column("select count(distinct session_id) from events")[0]
    assert json.loads(untouched("spend", "--by", "project", "--format", "json").out) == []
