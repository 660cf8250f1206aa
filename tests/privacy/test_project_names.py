import json

import polars as pl
import pytest

from netlift.intake.part_files import read_part_file, stored_part_files
from netlift.intake.project_names import project_names
from netlift.intake.revision import add_tombstones, find_sessions, request_revision
from netlift.settings.privacy import PrivacySettings
from tests.collect.intake import stored_events
from tests.homes import session, write_log
from tests.pipeline.test_forgetting import traces_of
from tests.pipeline.test_sessions import take
from tests.report.building import built_home


def name_of(folder, user=None, **settings):
    raw = pl.DataFrame([(folder, user)], {"project": pl.String, "user_id": pl.String}, orient="row")
    return project_names(raw, PrivacySettings(**settings)).get(folder)


@pytest.mark.parametrize(
    ("folder", "name"),
    [
        ("/home/ann/code/shop", "shop"),
        ("/home/ann/code/shop/", "shop"),
        ("C:\\Users\\Ann Lee\\My Shop", "My Shop"),
        ("/home/ann/planner", "planner"),
        ("/home/ann", "[USER]"),
        ("C:\\Users\\Ann Lee", "[USER]"),
        ("/home/ann/Ann.github.io", "[USER].github.io"),
        ("/Users/Ann Lee (work)/", "[USER]"),
        ("/home/ann.lee/ann-lee-site", "[USER]-site"),
        ("/srv/mail/ann@example.com", "[EMAIL]"),
        ("/home/ann/shop/.worktrees/ann/3", "shop"),
        ("C:\\src\\shop\\.claude\\worktrees\\fix", "shop"),
        ("/src/shop.worktrees/fix", "shop"),
        ("/Users/Ann Lee/.worktrees/fix", "[USER]"),
        ("/", None),
        ("a-client-s-name", None),
    ],
)
def test_the_name_is_the_last_part_with_people_masked(folder, name):
    assert name_of(folder) == name


def test_the_logged_user_and_patterns_of_your_own_are_masked():
    assert name_of("/srv/work/kim", user="kim") == "[USER]"
    assert name_of("/srv/CUST-123456", patterns={"customer": r"CUST-\d{6}"}) == "[CUSTOMER]"


def test_forgetting_and_new_rules_reach_the_name(cli, logs):
    def work(session_id, user, name):
        events = session(session_id, "2026-03-01T09:00", user_id=user, project=f"/srv/{name}")
        return write_log(logs / f"{session_id}.jsonl", events)

    def names():
        parts = [read_part_file(cli.home, part) for part in stored_part_files(cli.home)]
        noted = pl.concat(parts)["attributes"].drop_nulls()
        return sorted(json.loads(each)["netlift.project_name"] for each in noted)

    work("s1", "ada", "aviary")
    work("s2", "bob", "Ada-onboarding")
    gone = work("s3", "bob", "ZX-4471")
    take(cli.path, logs)
    assert names() == ["Ada-onboarding", "ZX-4471", "aviary"]
    gone.unlink()

    add_tombstones(cli.home, find_sessions(cli.home, ["ada"], []), ["ada"])
    work("s4", "bob", "notes_for_ada")
    cli.configure("[privacy.patterns]\nbadge = 'ZX-\\d+'\n")
    request_revision(cli.home, applies_rules=True)
    stored_events(cli.home)
    *readable, hashed = names()
    assert readable == ["[FORGOTTEN]-onboarding", "notes_for_[FORGOTTEN]"]
    assert hashed.startswith("value_")
    for trace in ("aviary", "Ada-", "for_ada", "ZX-4471"):
        assert traces_of(trace, cli.path) == []


def test_segments_show_the_name_while_the_folder_stays_hashed(tmp_path):
    start, folder = "2026-03-01T09:00", "/home/ann/clients/shop"
    events = session("s1", start, project=folder, attributes={"plan": "pro"}) + session("s2", start)
    cli = built_home(tmp_path, events)
    named, unnamed = cli.sql("from segments order by session_id")
    assert (named["project_name"], unnamed["project_name"]) == ("shop", None)
    assert named["project"].startswith("project_")
    assert json.loads(named["attributes"]) == {"plan": "pro"}
    for path in cli.path.rglob("*.parquet"):
        assert "clients" not in str(pl.read_parquet(path).rows()), path
