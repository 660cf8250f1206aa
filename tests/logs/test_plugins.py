import re
import sys
from pathlib import Path

import pytest

import netlift
from netlift.logs.errors import UnreadableLog
from netlift.logs.registry import known_formats
from tests.logs.samples import parse

MANUAL = Path(__file__).parents[2] / "docs" / "log-formats.md"
TEMPLATE = """
from netlift import Event, LogFormat
def read(log):
    for record in log.records():
        yield {}
FORMAT = LogFormat("acme", lambda record: "acme" in record, read)
"""


@pytest.fixture
def install(save, tmp_path, monkeypatch):
    """Installs a package whose entry point is the `FORMAT` of the given source."""

    def install(source):
        save(source, "site/acme_logs.py")
        save("Name: acme\nVersion: 1\n", "site/acme-1.dist-info/METADATA")
        entry = "[netlift.log_formats]\nacme = acme_logs:FORMAT\n"
        save(entry, "site/acme-1.dist-info/entry_points.txt")
        monkeypatch.syspath_prepend(tmp_path / "site")
        known_formats.cache_clear()

    yield install
    sys.modules.pop("acme_logs", None)
    known_formats.cache_clear()


def test_the_manuals_example_works(install, save):
    blocks = re.findall(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    install(next(block for block in blocks if "LogFormat" in block))
    turn = {"acme_chat": "c1", "question": "why?", "answer": "because", "engine": "m"}
    parsed = parse(save([turn, turn, {"acme_chat": "c1"}]))
    assert parsed.column("role") == ["user", "assistant"] * 2
    assert (parsed.events["event_id"].n_unique(), parsed.records) == (4, 2)


def test_session_id_is_derived_from_the_opening_and_survives_appends(install, save):
    install(TEMPLATE.format('Event(record["acme"], text=record.get("text"))'))
    opening = [{"acme": "user", "text": "hi"}, {"acme": "assistant"}]
    logs = (opening, opening * 2, [{"acme": "user", "text": "other"}, opening[1]])
    short, longer, other = (set(parse(save(log)).column("session_id")) for log in logs)
    assert short == longer != other
    assert re.fullmatch("[0-9a-f]{32}", *short)


def test_events_that_break_the_contract_become_rejects(install, save):
    install(TEMPLATE.format('Event("tool", "s", **record["acme"])'))
    fields = [{"exit_code": 1}, {"exit_code": "x"}, {"input_tokens": -1}, {"stdout": 5}]
    parsed = parse(save([{"acme": it} for it in fields]))
    assert (parsed.column("exit_code"), len(parsed.rejects)) == ([1], 3)


def test_reader_that_fails_does_not_quote_the_log(install, save):
    install(TEMPLATE.format('Event("user", turn_index=int(record["acme"]))'))
    with pytest.raises(UnreadableLog, match="acme reader failed near line 1") as caught:
        parse(save([{"acme": "private words"}]))
    assert "private" not in caught.value.reason


def test_broken_package_is_named(install, save):
    install("FORMAT = 3")
    with pytest.raises(netlift.InputError, match="log format `acme`"):
        netlift.read_logs(save([{"acme": 1}]))
