import json

import polars as pl
import pytest

from netlift.intake.project_names import project_names
from netlift.settings.privacy import PrivacySettings
from tests.homes import session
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
