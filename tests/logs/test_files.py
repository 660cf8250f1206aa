import os
from pathlib import Path

import pytest

from netlift import InputError, read_logs
from netlift.core.event_columns import EVENT_COLUMNS
from netlift.logs import parsing
from netlift.logs.files import HOME_MARKER, list_files
from tests.logs.samples import Claude, Codex, jsonl, prompt


@pytest.mark.skipif(os.name == "nt", reason="needs links and pipes")
def test_walk_is_sorted_and_skips_what_is_no_input(save, tmp_path):
    for name in ("b", "a/c", ".git/x", "node_modules/x", f"home/{HOME_MARKER}", "home/x"):
        save("text", name)
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe")
    found = [Path(file.path).relative_to(tmp_path).as_posix() for file in list_files(str(tmp_path))]
    assert found == ["a/c", "b"]


def test_session_spread_over_a_folder_is_one_log_that_changes_with_its_parts(save, tmp_path):
    save("{}", "run/base_state.json")
    save("{}", "run/events/event-0.json")
    [before] = list_files(str(tmp_path))
    save("{}", "run/events/event-1.json")
    [after] = list_files(str(tmp_path))
    assert (len(after.parts), after.size) == (2, 6)
    assert before.fingerprint != after.fingerprint


def test_mixed_folder_is_read_whatever_the_names(save, tmp_path):
    save(Claude().user("a").assistant("b", model="vendor/Claude-X").rows, "one.csv")
    save(Codex().user("c").rows, "two.txt")
    save([prompt("d"), prompt("e", task_type="chore")], "three")
    save("some notes", "notes.jsonl")
    events = read_logs(tmp_path)
    assert events.columns == list(EVENT_COLUMNS)
    assert events.select("text", "harness", "model", "task_type").sort("text").rows() == [
        ("a", "claude-code", None, None),
        ("b", "claude-code", "claude-x", None),
        ("c", "codex", None, None),
        ("d", None, None, "chore"),
        ("e", None, None, "chore"),
    ]


def test_losses_are_told(save):
    with pytest.warns(UserWarning, match=r"left out 1 record \(role is not one of"):
        read_logs(save([prompt("a"), prompt("b", role="x")]))


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "it is empty"), (jsonl([prompt("a", propensity=7)]), "propensity is not above 0")],
)
def test_path_without_a_usable_log_names_the_cause(save, content, cause):
    with pytest.raises(InputError, match=f"no usable log.*{cause}"):
        read_logs(save([prompt("fine")], "good"), save(content))


def test_missing_path_and_empty_folder(tmp_path):
    with pytest.raises(InputError, match="no such file or folder"):
        read_logs(tmp_path / "absent")
    with pytest.raises(InputError, match="holds no files"):
        read_logs(tmp_path)


def test_file_refused_in_mid_read_leaves_no_events(save, tmp_path, monkeypatch):
    monkeypatch.setattr(parsing, "BATCH_ROWS", 1)
    save([prompt("kept")], "a")
    save([prompt("x", 0), prompt("y", 1), prompt("z", timestamp="01/02/2026")], "b")
    with pytest.warns(UserWarning, match="1 file .*ambiguous"):
        assert read_logs(tmp_path)["text"].to_list() == ["kept"]


def test_a_tilde_is_the_users_folder_as_on_the_command_line(save, tmp_path, monkeypatch):
    save([prompt("a")], "logs/a")
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    assert read_logs("~/logs").height == 1
