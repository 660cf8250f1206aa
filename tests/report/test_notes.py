import html
import re

import polars as pl
import pytest

from netlift.causal.notes import Note, NoteCode
from netlift.queries.segments import StoredSegments, stored_segments
from tests.report.building import FIRST_DAY, built_home, traffic

COMMANDS = [
    ("leaderboard", "--metric", "task_success"),
    ("leaderboard", "--metric", "timeout_rate"),
    ("compare", "closed", "open-2"),
]


def views(cli, page):
    cli("report", "--no-examples", "--from", FIRST_DAY, "--out", page)
    main = page.read_text(encoding="utf-8").partition("<main>")[2].partition("</main>")[0]
    texts = [html.unescape(main), *(cli(*command).out for command in COMMANDS)]
    return [" ".join(text.split()) for text in texts]


@pytest.mark.parametrize("is_labelled", [False, True])
def test_rewording_every_note_changes_nothing_else_in_any_view(
    team, tmp_path, monkeypatch, is_labelled
):
    if is_labelled:
        labelled = stored_segments(team.home).frame.head(200).with_columns(task_success=1.0)
        monkeypatch.setattr(StoredSegments, "labelled", labelled)
    before = views(team, tmp_path / "page.html")
    assert ("netlift label" in before[1]) != is_labelled
    worded, originals = NoteCode.note, {}

    def reworded(code, *values):
        text = worded(code, *values)["text"]
        number = originals.setdefault(text, len(originals))
        words = "other words" if is_labelled else "classifier error"
        return Note(code=code.name, text=f"Note {number}. It has {words}")

    monkeypatch.setattr(NoteCode, "note", reworded)
    after = views(team, tmp_path / "page.html")
    assert all("Note " in view for view in (after[0], *after[2:]))
    texts, pattern = list(originals), r"Note (\d+)\. It has \w+ \w+"
    assert [re.sub(pattern, lambda found: texts[int(found[1])], view) for view in after] == before


def test_results_stored_before_notes_had_codes_are_still_read(own_team):
    board = own_team("leaderboard").out
    for path in (own_team.path / "warehouse" / "net_improvement").glob("*.parquet"):
        pl.read_parquet(path).drop("notes").write_parquet(path)
    own_team("report")
    assert board.split()[0] in (own_team.path / "report.html").read_text(encoding="utf-8")
    assert own_team("leaderboard").out == board
    assert own_team.column("select count(note) from net_improvement")[0] > 0
    assert "No alert is open" in own_team("check").out


def test_sql_hides_the_codes_of_notes_but_not_a_signal_of_that_name(tmp_path):
    signal = '[metrics.signals.notes]\non = "shell_calls"\nmatch.pattern = "old/"\n'
    signal += "higher_is_better = false"
    cli = built_home(tmp_path, traffic({"solo": {"coding": 0.7}}, sessions=20, days=2), signal)
    assert cli.column("select count(notes) from segments") == [20]
    first, second = (cli.path / "warehouse" / "net_improvement").glob("*.parquet")
    public = pl.read_parquet(first).drop("notes").columns
    assert list(cli.sql("from net_improvement")[0]) == public
    for path in (first, second):
        pl.read_parquet(path).drop("notes").write_parquet(path)
        assert cli.column("describe net_improvement") == public
    first.unlink(), second.unlink()
    assert cli.column("describe net_improvement") == public
    assert cli.sql("from net_improvement") == []
