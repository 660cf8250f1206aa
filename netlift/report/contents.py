"""Gathers all that the page shows. No per-session data is part of it."""

from collections.abc import Iterator
from datetime import date
from typing import Any

import polars as pl

from netlift.core.errors import NetliftError
from netlift.failures.episodes import CORRECTION
from netlift.failures.groups import KINDS, FailureGroup, find_failures
from netlift.failures.sittings import FAILED
from netlift.privacy.audit import count_surviving_secrets
from netlift.queries.alerts import regressions
from netlift.queries.change_notes import note_warnings, trend_marks
from netlift.queries.period import report_periods
from netlift.queries.status import Status
from netlift.queries.trials import trial_results
from netlift.report.filters import Filters
from netlift.warehouse.home import Home

_FAILURES_OF_A_KIND = 5


def page_context(
    home: Home, first: date | None, last: date | None, *, with_examples: bool
) -> dict[str, Any]:
    filters = Filters(report_periods(home, first, last))
    opening, found = filters.opening, regressions(home, last)
    warnings = [*opening.period.stored.warnings, *note_warnings(home)]
    names = [
        *opening.models,
        *(row["model"] for row in opening.costs.by_model),
        *(scope.task_type for scope in filters.task_scopes),
        *(alert["message"] for regression in found for alert in regression.alerts),
        *warnings,
    ]
    if _holds_secret(home, names):
        raise NetliftError("a model's or task type's name looks like a secret; no page was written")
    return {
        "config": home.config,
        "filters": filters,
        "is_simulated": home.is_simulated,
        "regressions": found,
        "warnings": warnings,
        "trials": trial_results(home),
        "marks": trend_marks(home.config),
        "intake": Status(home).intake,
        **_failures(home, opening.period.days, with_examples),
    }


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
        yield from (group.pattern, group.instruction, *group.models)
        for example in group.examples:
            yield from (example.text, example.command, example.fixed_by)


def _holds_secret(home: Home, texts: list[str | None]) -> bool:
    return count_surviving_secrets(pl.Series(texts, dtype=pl.String), home.config.privacy) > 0
