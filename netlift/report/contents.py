"""Gathers all that the page shows. No per-session data is part of it."""

from collections.abc import Collection, Iterator
from datetime import date
from typing import Any

import polars as pl

from netlift.core.errors import NetliftError
from netlift.core.model_names import canonical_model
from netlift.failures.episodes import CORRECTION
from netlift.failures.groups import KINDS, FailureGroup, find_failures
from netlift.failures.sittings import FAILED
from netlift.privacy.audit import count_surviving_secrets
from netlift.queries.alerts import unresolved_alerts
from netlift.queries.experiments import suggest_experiment
from netlift.queries.period import Estimates
from netlift.queries.status import Status
from netlift.queries.switch_summary import SwitchSummary
from netlift.queries.switches import offered_switches
from netlift.queries.totals import Totals
from netlift.report.heat_map import HeatMap
from netlift.report.view import View
from netlift.report.wording import next_step
from netlift.settings.config import Config
from netlift.settings.metrics import metrics_for
from netlift.settings.report import Change
from netlift.warehouse.home import Home

_FAILURES_OF_A_KIND = 5


def page_context(
    home: Home, first: date | None, last: date | None, *, with_examples: bool
) -> dict[str, Any]:
    estimates = Estimates(home, first, last)
    totals = Totals(estimates)
    alerts = unresolved_alerts(home, last).to_dicts()
    messages = (alert["message"] for alert in alerts)
    if _holds_secret(home, [*totals.models, *estimates.task_types, *messages]):
        raise NetliftError("a model's or task type's name looks like a secret; no page was written")
    views, heat_maps = _views(estimates)
    ranked = [row["model"] for group in views["0-0-0"].groups for row in group.rows]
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
        "next_step": None if ranked else next_step(suggest_experiment(estimates.stored)),
        "switches": _switches(estimates, views["0-0-0"]),
        "trends": totals.trends(models),
        "marks": _marks(home.config, models, start, estimates.last),
        "judged_and_ranked": totals.judged_tasks(ranked),
        "intake": Status(home).intake,
        "alerts": alerts,
        **_failures(home, estimates.days, with_examples),
    }


def _views(estimates: Estimates) -> tuple[dict[str, View], dict[str, tuple[HeatMap, bool]]]:
    """Keyed by the place of each filter's choice in its list: tasks, open weights, profile."""
    config, views, heat_maps = estimates.config, {}, {}
    for scope in estimates.scopes():
        key = f"{estimates.place_of(scope)}-{int(scope.is_open_only)}"
        every_metric = estimates.every_metric(scope)
        heat_maps[key] = HeatMap(every_metric.rows, config), every_metric.is_sampled
        for number, profile in enumerate(estimates.profiles):
            overall = estimates.overall(scope, profile) if number else every_metric
            views[f"{key}-{number}"] = View(scope, profile, overall, every_metric, config)
    return views, heat_maps


def _switches(estimates: Estimates, view: View) -> list[SwitchSummary]:
    config = estimates.config
    shown = [
        m for m in metrics_for(config.metrics) if m.name in view.weights or m.is_ratio_of_totals
    ]
    ranked = [row for group in view.groups for row in group.rows]
    offered = offered_switches(estimates.segments, config, ranked, shown)
    return [SwitchSummary(rows.to_dicts()) for rows in offered]


def _marks(config: Config, models: Collection[str], first: date, last: date) -> list[Change]:
    """The releases and change notes that fall within the period."""
    releases = (
        Change(model.released, "Released", name)
        for name, model in config.models.items()
        if model.released
    )
    changes = (
        Change(each.day, each.note, each.model and canonical_model(each.model, config.models))
        for each in config.report.changes
    )
    marks = sorted((*releases, *changes), key=lambda mark: mark.day)
    return [mark for mark in marks if first <= mark.day <= last and mark.model in (None, *models)]


def _failures(home: Home, days: list[date], with_examples: bool) -> dict[str, Any]:
    # A group of corrections has no name but a person's words.
    kinds = KINDS if with_examples else FAILED
    found = find_failures(home, days, kinds=kinds, max_events=200_000, max_embedded=200)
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
