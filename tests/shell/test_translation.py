"""What bash 5.2, fish 3.6 and Debian 12's tools print in English, French and German.

Each row of other_wordings.jsonl is a command written for this test, with the first lines that it
printed under LANG=C, fr_FR.UTF-8 and de_DE.UTF-8.
"""

import json
from pathlib import Path

import pytest

from netlift import judge_shell

LINES = Path(__file__).with_name("other_wordings.jsonl").read_text("utf-8").splitlines()
ROWS = [json.loads(line) for line in LINES]


@pytest.fixture(scope="module")
def reasons():
    calls = [row | {"output": output} for row in ROWS for output in row["outputs"]]
    judged = iter(judge_shell(calls)["reason"])
    return [[next(judged) for _ in row["outputs"]] for row in ROWS]


@pytest.mark.parametrize(
    "at", range(len(ROWS)), ids=[f"{row['shell']}: {row['command']}" for row in ROWS]
)
def test_every_wording_has_the_same_reason(reasons, at):
    assert set(reasons[at]) == {ROWS[at]["reason"]}


@pytest.mark.parametrize(
    "output",
    [
        "Fehler: Datei oder Verzeichnis nicht gefunden",
        "bash: ligne 1: lintel\xa0: commande introuvable",
        "fish: Unknown command: lintel",
    ],
)
def test_printed_file_is_no_failure_in_any_wording(output):
    call = {"command": "cat ci.log | tail", "exit_code": 0, "output": output}
    assert judge_shell([call])["verdict"].item() == "ok"
