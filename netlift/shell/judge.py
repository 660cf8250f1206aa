"""Gives each shell call a verdict, with its reason."""

from collections.abc import Sequence

import polars as pl

from netlift.settings.shell import ShellSettings
from netlift.shell.commands import read_command
from netlift.shell.matching import CallBatch
from netlift.shell.outputs import cleaned, shortened, stated_exit_code
from netlift.shell.risk import is_risky
from netlift.shell.rules import FullRule, ordered_rules

JUDGMENT_SCHEMA = pl.Schema(
    {"verdict": pl.String, "reason": pl.String, "has_run": pl.Boolean, "is_risky": pl.Boolean}
)
# Bounds the memory that parsed commands take.
_BATCH_CALLS = 20_000
_SUCCEEDED = FullRule(name="succeeded", verdict="ok")
_NO_SIGN_OF_FAILURE = FullRule(name="no_sign_of_failure", verdict="ok")


def judge_calls(calls: pl.DataFrame, settings: ShellSettings) -> pl.DataFrame:
    """Judges each row of `command`, `exit_code`, `output` and `tool_status`: JUDGMENT_SCHEMA."""
    calls = calls.select(
        pl.col("command", "output", "tool_status").cast(pl.String).fill_null(""),
        pl.col("exit_code").cast(pl.Int64),
    )
    if calls.is_empty():
        return pl.DataFrame(schema=JUDGMENT_SCHEMA)
    groups = (
        calls.with_row_index("rows")
        .group_by(calls.columns)
        .agg("rows")
        .sort("command")  # Equal commands share a batch, and are parsed once.
    )
    rules = ordered_rules(settings)
    judgments = pl.concat(
        _judge_batch(batch, rules, settings) for batch in groups.iter_slices(_BATCH_CALLS)
    )
    return judgments.with_columns(groups["rows"]).explode("rows").sort("rows").drop("rows")


def _judge_batch(
    calls: pl.DataFrame, rules: Sequence[FullRule], settings: ShellSettings
) -> pl.DataFrame:
    calls = calls.with_columns(shortened(pl.col("output"))).with_columns(
        pl.col("exit_code").fill_null(stated_exit_code(pl.col("output"))),
        cleaned(pl.col("output")),
    )
    texts = calls["command"].to_list()
    commands = {text: read_command(text) for text in set(texts)}
    risks = {
        text: is_risky(command.steps, settings.disposable_folders)
        for text, command in commands.items()
    }
    batch = CallBatch(calls, [commands[text] for text in texts])
    has_started = ~calls["tool_status"].is_in(["not_run", "unknown_tool"])
    deciding = map(_deciding_rule, batch.first_matches(rules), batch.passed.tolist())
    rows = [
        (rule.verdict, rule.name, started and rule.has_run, risks[text])
        for rule, started, text in zip(deciding, has_started, texts, strict=True)
    ]
    return pl.DataFrame(rows, schema=JUDGMENT_SCHEMA, orient="row")


def _deciding_rule(rule: FullRule | None, has_passed: bool) -> FullRule:
    if rule is None:
        return _SUCCEEDED if has_passed else _NO_SIGN_OF_FAILURE
    # An ordinary "no" on the way to exit 0 is part of a success.
    return _SUCCEEDED if has_passed and rule.name == "probe_answered_no" else rule
