"""A stage reads only the settings and tables that it declares, and its version follows them."""

from dataclasses import replace
from datetime import timedelta

import pytest

from netlift.intake.manifest import Manifest
from netlift.intent.version import ADAPTER_FILE
from netlift.settings.config import parse_config
from netlift.stages.registry import STAGES
from netlift.stages.stage import DayContext, Window
from tests.pipeline.versions import CHUNKED, DAY, changed, versions

PRICED = "[models.a]\nprices = { input = 1, output = 2 }\n"
JUDGE = "[judge]\nmodel = 'a'\ncommand = ['a']\n"
JUDGING = f"{JUDGE}classify = 'unsure'\n"
CAPPED = "[metrics]\nmax_sessions_per_day = 9\n"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("", "metrics.moved_on_credit = 1", {"tasks", "net_improvement"}),
        ("", "metrics.long_context_tokens = 1", {"segments"}),
        ("", "metrics.profiles.default.first_pass = 1", {"net_improvement"}),
        ("", "metrics.sampling_seed = 1", set()),
        ("", CAPPED, CHUNKED),
        (CAPPED, f"{CAPPED}sampling_seed = 1", CHUNKED),
        ("", "intent.min_confidence = 0.9", {"user_turns", "tasks", "segments"}),
        ("", JUDGE, set()),
        (JUDGE, JUDGING, {"user_turns", "segments"}),
        (JUDGING, f"{JUDGING}unsure_below = 0.6", {"user_turns", "segments"}),
        (JUDGING, JUDGING.replace("['a']", "['b']"), {"user_turns", "segments"}),
        (JUDGING, f"{JUDGING}max_tokens_per_day = 1\nconcurrency = 9", set()),
        ("", "shell.disposable_folders = ['out']", {"shell_calls"}),
        ("", "estimation.seed = 1", {"net_improvement"}),
        ("", "alerts.min_drop = 0.5", {"alerts"}),
        ("", "alerts.send_to = ['$HOOK']\npipeline.readers = 1", set()),
        (PRICED, PRICED.replace("1", "3"), {"tasks"}),
        (PRICED, f"{PRICED}aliases = ['b']", {"events"}),
        (PRICED, f"{PRICED}family = 'b'", set()),
        (f"{PRICED}[models.b]\n", f"[models.b]\n{PRICED}", set()),
        ("", PRICED, {"tasks"}),
        ("", "pricing.currency = 'usd'", set()),
        ("", "pricing.currency = 'EUR'", {"tasks"}),
        ("", "pricing.list_prices = false", {"tasks"}),
        ("", "models.a.released = 2026-03-01", set()),
        ("", "report.changes = [{day = 2026-03-01, note = 'New prompt'}]", set()),
        ("", "[models.'vendor/a']", {"events"}),
        ("[models.'vendor/a']\n", "[models.'vendor/a']\n[models.a]", {"events"}),
        ("[models.'x/a']\n[models.'y/a']", "[models.'y/a']\n[models.'x/a']", {"events"}),
    ],
)
def test_a_setting_changes_the_versions_of_the_stages_that_read_it(before, after, expected):
    assert changed(versions(parse_config(before)), versions(parse_config(after))) == expected


def test_other_weights_in_the_same_folder_change_the_versions(tmp_path):
    config, found = parse_config(f"intent.model = '{tmp_path}'"), []
    for weights in ("first", "second"):
        (tmp_path / ADAPTER_FILE).write_text(weights)
        found.append(versions(config))
    assert changed(*found) == {"user_turns", "tasks", "segments"}


def test_a_stage_cannot_read_a_setting_that_it_does_not_declare(cli):
    config = DayContext(STAGES["tasks"], cli.home, Manifest(), DAY, None).config
    assert config.metrics.moved_on_credit == 0.5
    for section, name in ((config, "shell"), (config.metrics, "long_context_tokens")):
        with pytest.raises(AttributeError, match=name):
            getattr(section, name)


def test_a_stage_cannot_read_a_table_or_day_that_it_does_not_declare(cli):
    earlier = DAY - timedelta(days=1)
    window = Window(earlier, [earlier, DAY], "", missing=[], is_provisional=False)
    stage = replace(STAGES["alerts"], upstream=("segments", "tasks"))
    context = DayContext(stage, cli.home, Manifest(), DAY, window)
    assert context.partition("segments", earlier) != context.partition("segments")
    for read in (
        lambda: context.partition("events"),
        lambda: context.partition("tasks", earlier),
        lambda: context.partition("segments", DAY + timedelta(days=1)),
        lambda: context.partition("user_turns"),
        context.session_index,
    ):
        with pytest.raises(LookupError, match="does not declare"):
            read()
