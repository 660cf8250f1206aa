"""Gathers all that the page shows. No per-session data is part of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

import polars as pl

from netlift.alerts.table import EXPIRED, OPEN
from netlift.core.errors import NetliftError
from netlift.failures.groups import CORRECTION, KINDS, FailureGroup, Limits, find_failures
from netlift.failures.sittings import FAILED
from netlift.intake.summary import summarize_intake
from netlift.privacy.audit import count_surviving_secrets
from netlift.queries.alerts import latest_alerts
from netlift.report.board import Board
from netlift.report.estimates import Estimates, Scope
from netlift.report.heat_map import HeatMap
from netlift.report.totals import Totals, intake_funnel, marks
from netlift.report.wording import next_step
from netlift.settings.metrics import profile_weights
from netlift.warehouse.home import Home

_FAILURE_LIMITS = Limits(events=200_000, embedded=200)
_FAILURES_OF_A_KIND = 5


@dataclass(frozen=True)
class View:
    """One setting of the filters. Its key holds the place of each choice in its list."""

    key: str
    scope: Scope
    weights: dict[str, float]
    board: Board
    heat_key: str
    is_sampled: bool


def gather(
    home: Home, first: date | None, last: date | None, *, with_examples: bool
) -> dict[str, Any]:
    estimates = Estimates(home, first, last)
    totals = Totals(estimates)
    shown = pl.col("state").is_in([OPEN, EXPIRED])
    alerts = (
        latest_alerts(home, last).filter(shown).sort(pl.col("state") != OPEN, "alert_id").to_dicts()
    )
    messages = (alert["message"] for alert in alerts)
    if _holds_secret(home, [*totals.models, *estimates.task_types, *messages]):
        raise NetliftError("a model's or task type's name looks like a secret; no page was written")
    views, heat_maps = _views(estimates)
    board = views[0].board
    ranked = [row["model"] for group in board.groups for row in group]
    models = list(dict.fromkeys([*ranked, *totals.models]))
    start = totals.all["first_day"] or estimates.days[0]
    return {
        "first": start,
        "last": estimates.last,
        "estimates": estimates,
        "totals": totals,
        "views": views,
        "heat_maps": heat_maps,
        "models": models,
        "next_step": None if ranked else next_step(estimates.segments, home.config),
        "trends": totals.trends(models),
        "marks": marks(home.config, models, start, estimates.last),
        "task_funnel": totals.task_funnel(ranked),
        "intake_funnel": intake_funnel(summarize_intake(home)),
        "warnings": estimates.stored.warnings,
        "alerts": alerts,
        "is_provisional": any(
            estimates.plan.is_provisional(day)
            for day in estimates.days
            if day in estimates.plan.manifest.days
        ),
        **_failures(home, estimates.days, with_examples),
    }


def _views(estimates: Estimates) -> tuple[list[View], dict[str, tuple[HeatMap, bool]]]:
    config, views, heat_maps = estimates.config, [], {}
    for scope in estimates.scopes():
        heat_key = f"{estimates.task_types.index(scope.task_type)}-{int(scope.is_open_only)}"
        every_metric = estimates.every_metric(scope)
        heat_maps[heat_key] = HeatMap(every_metric.rows, config), every_metric.is_sampled
        for number, profile in enumerate(estimates.profiles):
            overall = estimates.overall(scope, profile) if number else every_metric
            board = Board(overall.rows, every_metric.rows, config)
            weights = profile_weights(config.metrics, profile)
            key = f"{heat_key}-{number}"
            views.append(View(key, scope, weights, board, heat_key, overall.is_sampled))
    return views, heat_maps


def _failures(home: Home, days: list[date], with_examples: bool) -> dict[str, Any]:
    # A group of corrections has no name but a person's words.
    kinds = KINDS if with_examples else FAILED
    found = find_failures(home, days, _FAILURE_LIMITS, kinds=kinds)
    shell = [group for group in found.groups if group.kind != CORRECTION][:_FAILURES_OF_A_KIND]
    said = [group for group in found.groups if group.kind == CORRECTION][:_FAILURES_OF_A_KIND]
    is_withheld = with_examples and _holds_secret(home, list(_log_texts([*shell, *said])))
    return {
        "shell_failures": shell,
        "corrections": [] if is_withheld else said,
        "failures_limited_to": found.limited_to,
        "with_examples": with_examples and not is_withheld,
        "are_examples_withheld": is_withheld,
    }


def _log_texts(groups: list[FailureGroup]) -> Iterator[str | None]:
    for group in groups:
        yield from (group.pattern, *group.models)
        for example in group.examples:
            yield from (example.text, example.command, example.fixed_by)


def _holds_secret(home: Home, texts: list[str | None]) -> bool:
    return count_surviving_secrets(pl.Series(texts, dtype=pl.String), home.config.privacy) > 0
