"""Which files are claimed, and what a record of the wrong shape costs."""

import json

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from netlift.logs.errors import NotALog
from netlift.logs.files import list_files
from netlift.logs.parsing import parse_file
from netlift.settings.logs import LogSettings
from tests.logs.formats.builders import every_format, otlp, span, user
from tests.logs.samples import parse
from tests.logs.test_public_logs import counts

FORMATS = every_format()
ODD_VALUES = st.sampled_from(
    [None, True, -1, 1e308, 10**30, "", "x", "{", '"[1]"', [], [None], [[]], [{}], {}, {"a": []}]
)


def places(value, path=()):
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, key)
            yield from places(inner, (*path, key))


def format_of(path):
    return next(parse_file(list_files(str(path))[0], LogSettings())).format


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_claims_its_own(save, name):
    assert format_of(save(FORMATS[name])) == name


@pytest.mark.parametrize("name", FORMATS)
@seed(6)
@settings(max_examples=60, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_damaged_records_never_lose_the_file(save, name, data):
    damaged = json.loads(json.dumps(FORMATS[name]))
    faults = data.draw(st.integers(1, 3))
    for _ in range(faults):
        *path, last = data.draw(st.sampled_from(list(places(damaged))))
        holder = damaged
        for key in path:
            holder = holder[key]
        holder[last] = json.loads(json.dumps(data.draw(ODD_VALUES)))
    whole = parse(save(FORMATS[name])).events
    log = parse(save(FORMATS[name] + damaged))
    # Where a later copy of a record updates the earlier, each fault may blank one event.
    assert log.events.height >= whole.height - faults
    assert not any("nightly" in reason for reason in log.reasons)


def test_a_bad_message_is_rejected_alone(save):
    log = parse(save([{"messages": [user("a"), 7, {"role": "narrator"}, user("b")]}, {"x": 1}]))
    assert log.column("text") == ["a", "b"]
    assert log.reasons == {
        "record is not a JSON object": 1,
        "message has no known role": 1,
        "record holds no messages": 1,
    }


@pytest.mark.parametrize(
    "document",
    [
        {"name": "app", "version": "1.0.0", "scripts": {"test": "jest"}},
        {"compilerOptions": {"strict": True}},
        {"cells": [{"cell_type": "code", "source": ["1"]}], "nbformat": 4},
        {"messages": [{"id": "greeting", "text": "Hello"}]},
        {"messages": [{"type": "user", "text": "Lunch?", "from": "kim"}]},
        {"data": [{"id": 1, "type": "SPAN"}], "meta": {}},
        {"name": "kim", "role": "user"},
        {"thread": "a", "role": "user", "content": "wants a column mapping"},
        otlp(span("GET /", 0, {"http.request.method": "GET"})),
    ],
)
def test_unrelated_json_is_not_claimed(save, document):
    with pytest.raises(NotALog):
        parse(save([document]))


def test_counts_match_the_published_ones(shared):
    published = json.loads((shared / "logs" / "expected.json").read_text())
    wanted = {k: it for k, it in published.items() if it["format"] not in ("claude-code", "codex")}
    assert wanted
    for name, expected in wanted.items():
        log = parse(shared / "logs" / name)
        found = counts(log.events)
        found["format"] = format_of(shared / "logs" / name).replace("mini-swe-agent", "chat")
        assert {key: found[key] for key in expected} == expected, name
        assert not log.rejects, name
