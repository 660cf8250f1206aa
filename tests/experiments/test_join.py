import shutil
from datetime import timedelta, timezone

import pytest

import netlift
from netlift.experiments.drawing import Experiment
from netlift.intake.forgotten_draws import forget_draws
from tests.experiments.trials import FOLDER, SETTINGS, at, joined, launched, worked
from tests.homes import Cli


@pytest.fixture
def home(cli):
    cli.configure(SETTINGS)
    return cli.path


def sessions(table):
    return [[each.removesuffix("#1") for each in ids] for ids in table["sitting_ids"].to_list()]


def test_every_draw_has_a_row_and_is_tied_by_id_or_by_folder(cli, home, logs):
    worked(logs, first := launched(home, "opus", 0), "opus", 1)
    launched(home, "codex", 100)
    worked(logs, "by-folder", "codex", 110)
    launched(home, "codex", 3000)
    table = joined(cli, logs)
    assert table.select("arm", "status", "tied_by", "session_id", "propensity").rows() == [
        ("opus", "matched", "session_id", first, 0.5),
        ("codex", "matched", "folder", "by-folder", 0.5),
        ("codex", "no_session", None, None, 0.5),
    ]
    assert "ann" not in table.write_json()
    assert set(netlift.read_logs(logs, home / "draws")["session_id"]) == {first, "by-folder"}


def test_a_session_from_elsewhere_is_not_claimed(cli, home, logs):
    launched(home, "codex", 0)
    worked(logs, "before", "codex", -5)
    worked(logs, "other-folder", "codex", 1, project="/home/ann/blog")
    worked(logs, "other-agent", "opus", 1)
    worked(logs, "too-late", "codex", 45)
    launched(home, "opus", 200)
    worked(logs, "other-id", "opus", 201)
    assert joined(cli, logs)["status"].to_list() == ["no_session"] * 2


@pytest.mark.parametrize("arms", [("opus", "opus"), ("opus", "codex"), ("codex", "codex")])
def test_close_launches_are_ambiguous_whatever_their_arms(cli, home, logs, arms):
    for minute, arm in enumerate(arms):
        offered = launched(home, arm, minute)
        worked(logs, offered if arm == "opus" else f"s{minute}", arm, minute + 1)
    table = joined(cli, logs)
    assert table.select("status", "session_id", "is_relaunched").rows() == [
        ("ambiguous", None, True),
        ("ambiguous", None, False),
    ]


def test_close_launches_are_clear_if_every_arm_passes_the_id(cli, home, logs):
    cli.configure(SETTINGS.replace('"gpt-5.6"]', '"gpt-5.6", "--id={session_id}"]'))
    for minute, arm in enumerate(("opus", "codex")):
        worked(logs, launched(home, arm, minute), arm, minute)
    assert joined(cli, logs)["status"].to_list() == ["matched"] * 2


def test_an_agent_may_take_the_id_from_the_environment(cli, home, logs):
    for minute, arm in enumerate(("opus", "codex")):
        worked(logs, launched(home, arm, minute), arm, minute)
    assert joined(cli, logs)["tied_by"].to_list() == ["session_id"] * 2


def test_close_launches_of_one_day_share_its_arm(cli, home, logs):
    cli.configure(SETTINGS.replace('"session"', '"day"'))
    for minute in (0, 1, 24 * 60):
        launched(home, "codex", minute)
        worked(logs, f"s{minute}", "codex", minute)
    table = joined(cli, logs)
    assert sessions(table) == [["s0"], ["s1"], ["s1440"]]
    assert table["unit_id"].rle_id().to_list() == [0, 0, 1]


def test_sessions_begun_inside_a_launch_inherit_its_draw(cli, home, logs):
    worked(logs, first := launched(home, "opus", 0), "opus", 1)
    worked(logs, "cleared", "opus", 90, clear=True)
    worked(logs, "by-hand", "opus", 100)
    worked(logs, "cleared-by-hand", "opus", 110, clear=True)
    launched(home, "codex", 200)
    worked(logs, "one", "codex", 201)
    worked(logs, "new", "codex", 210)
    worked(logs, "on-another-model", "codex", 220, model="gpt-4")
    worked(logs, "hours-later", "codex", 400)
    assert sessions(joined(cli, logs)) == [[first, "cleared"], ["one", "new"]]


def test_a_plans_hand_off_stays_in_the_sitting_that_was_drawn(cli, home, logs):
    worked(logs, first := launched(home, "opus", 0), "opus", 1)
    plan = f"Implement the following plan:\n# Fix\nRead the transcript at /p/{first}.jsonl"
    worked(logs, child := "0" * 8 + first[8:], "opus", 10)
    path = logs / f"{child}.jsonl"
    path.write_text(path.read_text().replace("fix the checkout page", plan.replace("\n", "\\n")))
    table = joined(cli, logs)
    assert (sessions(table), table["ended_at"][0]) == ([[first]], at(12))


def test_a_named_arm_is_no_draw_and_keeps_its_sessions(cli, home, logs):
    launched(home, "codex", 0)
    launched(home, "codex", 10, kind="named")
    worked(logs, "chosen", "codex", 11)
    assert joined(cli, logs)["status"].to_list() == ["no_session"]


def test_teammates_draws_travel_with_their_logs(cli, home, tmp_path):
    for user in ("bob", "cy"):
        theirs, folder = Cli(tmp_path / user), tmp_path / "team" / user
        theirs.configure(SETTINGS.replace("min_gain", f"copy_to = '{folder}'\nmin_gain"))
        launched(theirs.path, "codex", 0, user=user, folder="/workspace")
        worked(folder, f"of-{user}", "codex", 1, project="/workspace")
        shutil.copytree(theirs.path / "draws" / "trial", folder / "again")
        table = joined(cli, folder, user=user)
    assert sorted(sessions(table)) == [["of-bob"], ["of-cy"]]
    assert table["version"].n_unique() == 1


def test_a_routers_draw_holds_for_a_users_local_day(cli, home, logs):
    cli.configure(SETTINGS.replace('"session"', '"day"'))
    tokyo = timezone(timedelta(hours=9))
    for minute in (0, 60):
        trial = Experiment.open(home, "trial")
        trial.record(trial.draw_for_key("ann@example.com", at(minute).astimezone(tokyo)))
    for name, minute in {"before": -60, "one": 0, "two": 300, "tomorrow": 400}.items():
        worked(logs, name, "codex", minute, user_id="ann@example.com", project=FOLDER)
    worked(logs, "another", "codex", 5, user_id="bob@example.com")
    assert sessions(joined(cli, logs)) == [["one", "two"]]


def test_a_session_that_a_router_draws_for_again_keeps_its_first_draw(cli, home, logs):
    worked(logs, offered := launched(home, "opus", 0), "opus", 1)
    trial = Experiment.open(home, "trial")
    trial.record(trial.draw_for_key(offered, at(2)))
    assert sessions(joined(cli, logs)) == [[offered], []]


def test_forgetting_a_login_erases_its_draws_and_their_copies(cli, home, logs):
    cli.configure(SETTINGS.replace("min_gain", f"copy_to = '{logs}'\nmin_gain"))
    for minute, user in ((0, "ann"), (100, "bob")):
        offered = launched(home, "opus", minute, user=user, folder="/workspace")
        worked(logs, offered, "opus", minute + 1, project="/workspace")
    assert joined(cli, logs)["status"].to_list() == ["matched"] * 2
    assert forget_draws(cli.home, [], ["Ann"]) == 1
    left = [*home.glob("draws/trial/*"), *logs.glob("trial/*")]
    assert [path.stem for path in left] == [offered] * 2


def test_a_draw_tells_its_session_nothing(cli, home, logs):
    from netlift.intake.manifest import load_manifest
    from netlift.warehouse.partitions import read_parquet

    worked(logs, launched(home, "opus", 0), "opus", 1)
    joined(cli, logs)
    manifest = load_manifest(cli.home)
    index = read_parquet(cli.home.store, manifest.day_key(at(0).date()))
    assert (index.height, index["attributes"].count(), index["propensity"].count()) == (3, 0, 0)
