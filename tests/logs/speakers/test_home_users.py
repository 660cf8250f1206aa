import json

import pytest

from netlift.intake.home_users import home_user
from netlift.privacy.hashing import keyed_hash
from tests.homes import session, write_log


@pytest.mark.parametrize(
    ("folder", "user"),
    [
        ("/home/ann", "ann"),
        ("/Users/ann.lee/shop", "ann.lee"),
        ("/var/home/ann/shop", "ann"),
        ("C:\\Users\\Ann Lee\\shop", "Ann Lee"),
        ("/mnt/c/Users/ann/shop", "ann"),
        ("\\\\wsl.localhost\\Ubuntu\\home\\ann", "ann"),
        *((f"/home/{name}/shop", None) for name in ("root", "runner", "ubuntu", "vscode")),
        *((f"/Users/{name}/shop", None) for name in ("Shared", "[USER]", "REDACTED", "<user>")),
        ("/srv/site/home/ann", None),
        ("/home", None),
    ],
)
def test_a_home_folder_names_its_owner(folder, user):
    assert home_user(folder) == user


def users(cli):
    rows = cli.sql("select distinct session_id, user_id from events")
    return {row["session_id"]: row["user_id"] for row in rows}


def at_home(name, owner, **facts):
    return session(name, "2026-03-01T09:00", project=f"/home/{owner}/shop", **facts)


def test_a_home_folder_counts_last_and_splits_no_session(cli, logs):
    write_log(logs / "a.jsonl", at_home("s1", "ann", attributes={"plan": "pro"}))
    write_log(logs / "b.jsonl", at_home("s1", "bob"))
    write_log(logs / "c.jsonl", at_home("s2", "ann", user_id="kim"))
    cli("run", logs)
    ann, kim, lee = (keyed_hash(cli.home.key, "user", name) for name in ("ann", "kim", "lee"))
    assert users(cli) == {"s1": ann, "s2": kim}
    facts = cli.column("select distinct attributes from events order by session_id")
    assert [it and json.loads(it) for it in facts] == [{"plan": "pro"}, None]
    cli("run", logs, "--user", "lee")
    assert users(cli) == {"s1": lee, "s2": kim}
    assert cli.column("select count(*) from events") == [8]


def test_a_user_known_by_their_home_folder_stays_forgotten(cli, logs):
    write_log(logs / "a.jsonl", at_home("s1", "ann") + at_home("s2", "bob"))
    cli("run", logs)
    cli("forget", "--user", "ann")
    write_log(logs / "b.jsonl", at_home("s3", "ann"))
    cli("run")
    assert list(users(cli)) == ["s2"]
