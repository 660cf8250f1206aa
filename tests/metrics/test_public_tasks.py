"""The samples under "Tasks and turns" in the shared cases, read by the real classifier."""

import pytest

import netlift
from netlift.intent.classifier import Classifier
from netlift.settings.intent import IntentSettings
from tests.metrics.sessions import SCHEMA, START, build_from

# Each task's state and pushbacks.
SAMPLES = {
    "commit-this-is-not-acceptance": [("recovered", 1)],
    "fixed-then-log-ends": [("unconfirmed", 1)],
    "slash-command-not-a-request": [("clean", 0), ("clean", 0), ("unconfirmed", 1)],
    "commit-skill-on-small-model": [("recovered", 2)],
    "plan-handoff": [("clean", 0)],
    "plan-question-is-failure": [("unjudged", 0)],
}


@pytest.mark.parametrize("name", SAMPLES)
def test_sample(shared, name):
    [path] = (shared / "cases").glob(f"*/{name}*")
    events = netlift.read_logs(path).sort("timestamp", maintain_order=True)
    events = events.with_row_index("position").with_columns(
        day=START.date(), sitting_id="harness", sitting_number=1, is_undated=False
    )
    tables = build_from(events.cast(SCHEMA), classifier=Classifier(IntentSettings()))
    assert tables.tasks.select("state", "pushbacks").rows() == SAMPLES[name]
    assert tables.segments.height == 1
