"""What the stages share of a timeline is worked out once, and only for the same input."""

import polars as pl
import pytest

from netlift.core.frame_cache import FrameCache
from netlift.metrics import timeline
from netlift.metrics.build import build_tasks
from netlift.settings.config import Config
from tests.metrics.sessions import build, events_of, reply, user

SCRIPT = [user(), reply(), user("correction"), reply(), user("confirm")]


@pytest.fixture
def calls(monkeypatch):
    """An entry for each time that `turn_effects` ran."""
    seen, effects = [], timeline.turn_effects
    monkeypatch.setattr(timeline, "_EFFECTS", FrameCache(2**20))
    monkeypatch.setattr(timeline, "turn_effects", lambda *given: seen.append(1) or effects(*given))
    return seen


def test_tasks_and_segments_judge_the_turns_once(calls):
    build(*SCRIPT)
    assert len(calls) == 1


def test_other_labels_for_the_same_events_give_other_tasks(calls):
    tables = build(*SCRIPT)
    relabelled = tables.user_turns.with_columns(pl.col("intent").replace("correction", "proceed"))
    assert tables.tasks["state"].to_list() == ["recovered"]
    assert build_tasks(tables.events, relabelled, Config())["state"].to_list() == ["clean"]
    assert len(calls) == 2


def test_every_cell_counts_in_the_digest_and_null_is_not_zero():
    events = events_of(SCRIPT)
    is_last = pl.int_range(pl.len()) == pl.len() - 1
    changed = [
        events.with_columns(
            pl.when(is_last).then(pl.lit(value).cast(dtype)).otherwise(name).alias(name)
        )
        for name, dtype in events.schema.items()
        if events[name][-1] is None
        for value in (("", "a") if dtype == pl.String else (0, 1))
    ]
    assert len({timeline._digest(each) for each in (events, *changed)}) == len(changed) + 1 > 40
