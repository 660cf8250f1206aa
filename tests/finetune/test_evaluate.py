import json

import pytest

from netlift.cli.main import main

# The rules decide these turns, so the figures can be worked out by hand.
ROWS = [
    {"text": "thanks", "intent": "confirm", "split": "test"},
    {"text": "still broken", "intent": "failure", "split": "test"},
    {"text": "undo that", "intent": "failure", "split": "test"},
    {"text": "continue", "intent": "correction", "split": "test"},
    {"text": "yes", "intent": "proceed", "split": "train"},
]


@pytest.fixture
def evaluate(tmp_path, capsys):
    def run(content, *options, name="labels.jsonl", encoding="utf-8"):
        (tmp_path / name).write_text(content, encoding=encoding)
        status = main(["evaluate", str(tmp_path / name), "--home", str(tmp_path), *options])
        return status, *capsys.readouterr()

    return run


def lines(rows):
    return "\n".join(json.dumps(row) for row in rows)


def test_figures_match_a_count_by_hand(evaluate):
    _, out, _ = evaluate(lines(ROWS), "--split", "test", "--format", "json")
    report = json.loads(out)["intent"]
    figures = {name: figure["value"] for name, figure in report["figures"].items()}
    assert figures["accuracy"] == 0.5
    assert figures["pushback_accuracy"] == 0.75
    assert figures["macro_f1"] == pytest.approx((1 + 2 / 3 + 0) / 3)
    assert figures["calibration_error"] == pytest.approx(0.99 - 0.75)
    assert report["confusion"]["failure"]["correction"] == 1
    assert report["classes"]["failure"]["recall"] == 0.5
    assert report["classes"]["request"]["f1"]["value"] is None


def test_a_perfect_score_on_few_rows_has_a_wide_interval(evaluate):
    _, out, _ = evaluate(lines(ROWS[:2]), "--format", "json")
    accuracy = json.loads(out)["intent"]["figures"]["accuracy"]
    assert accuracy["low"] <= 0.5 < accuracy["value"] == 1


def test_authors_who_differ_widen_the_interval(evaluate):
    rows = [
        {"text": "thanks", "intent": "confirm" if author % 2 else "other", "author": f"u{author}"}
        for author in range(12)
        for _ in range(50)
    ]
    by_author, by_row = (
        json.loads(evaluate(lines(each), "--format", "json")[1])["intent"]
        for each in (rows, [row | {"author": None} for row in rows])
    )
    assert (by_author["resampled"], by_row["resampled"]) == ("authors", "rows")
    assert by_author["figures"]["accuracy"]["low"] < 0.3
    assert by_row["figures"]["accuracy"]["low"] > 0.44


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_a_spreadsheet_export_is_scored_for_the_labels_it_has(evaluate, encoding):
    content = '\ufefftext,intent,reminder,tone\n"I told you,\nno mocks",Correction,TRUE,\n'
    status, out, _ = evaluate(content, name="labels.csv", encoding=encoding)
    assert status == 0
    assert "reminder" in out
    assert "label \\ predicted" in out
    assert "complaint" not in out


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no labelled rows"),
        ("private words", "line 1: not JSON"),
        ('{"intent": "other"}', "line 1: the row has no `text`"),
        ('{"text": "private words"}', "line 1: the row has no label"),
        ('\n{"text": "a", "intent": "private"}', "line 2: `intent` must be one of correction"),
    ],
)
def test_a_bad_file_is_explained_without_its_text(evaluate, content, message):
    status, _, err = evaluate(content)
    assert status == 2
    assert message in err
    assert "private" not in err.rpartition("labels.jsonl")[2]


def test_an_unknown_split_is_refused(evaluate):
    status, _, err = evaluate(lines(ROWS), "--split", "dev")
    assert (status, "no row has the split 'dev'" in err) == (2, True)
