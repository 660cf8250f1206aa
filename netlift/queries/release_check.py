"""Open alerts, and the reasons why `netlift check` cannot pass."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

import polars as pl

from netlift.alerts.table import ALERTS, EXPIRED, IDLE, OPEN
from netlift.core.errors import InputError
from netlift.core.model_names import canonical_model
from netlift.queries.alerts import latest_alerts
from netlift.queries.gate_failures import failed_gates
from netlift.settings.alerts import MIN_BASELINE_DAYS
from netlift.stages.plan import Plan
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import partition_key, read_parquet


@dataclass(frozen=True)
class ReleaseCheck:
    day: date
    open: pl.DataFrame
    remarks: list[str]
    # Why the check cannot pass, even with no open alert.
    blockers: list[str]


def release_check(
    home: Home, last: date | None, model: str | None, causes: Sequence[str] | None
) -> ReleaseCheck:
    plan, settings = Plan(home), home.config.alerts
    days = [day for day in plan.days if day in plan.manifest.days and day <= (last or date.max)]
    if not days:
        period = f" up to {last}" if last else ""
        raise InputError(f"no day{period} is stored in {home.path}. Run: netlift run PATH")
    day = days[-1]
    window = [each for each in days if (day - each).days < settings.window_days]
    blockers = [
        f"Cannot tell. {failure.message}"
        for failure in failed_gates(home, plan)
        if failure.day is None or failure.day in window
    ]
    alerts = latest_alerts(home, day)
    remarks: list[str] = []
    if model:
        model = canonical_model(model, home.config.models)
        alerts = alerts.filter(pl.col("model").is_null() | (pl.col("model") == model))
    if causes:
        alerts = alerts.filter(pl.col("cause").is_in(causes))
    if _is_up_to_date(home, plan, day):
        built = [each for each in window if plan.is_current("segments", each)]
        remarks += _too_little_data(home, built, model, is_typo_possible=alerts.is_empty())
    else:
        blockers.append(f"Cannot tell. The alerts of {day} are not up to date; run netlift run.")
    remarks += alerts.filter(pl.col("state").is_in([EXPIRED, IDLE]))["message"].to_list()
    if last is None and day < datetime.now(UTC).date() - timedelta(settings.recent_days):
        remarks.append(f"No sitting has started since {day}.")
    return ReleaseCheck(day, alerts.filter(state=OPEN), remarks, blockers)


def _is_up_to_date(home: Home, plan: Plan, day: date) -> bool:
    """Whether the day's alerts are current, or stale only because it is no longer provisional."""
    last_event_at = plan.manifest.days[day].last_event_at
    return plan.is_current(ALERTS.name, day) or Plan(home, last_event_at).is_current(
        ALERTS.name, day
    )


def _too_little_data(
    home: Home, days: list[date], model: str | None, *, is_typo_possible: bool
) -> Iterator[str]:
    settings = home.config.alerts
    columns = ["day", "model", *settings.tallied_metrics]
    is_judged = pl.any_horizontal(pl.col(settings.tallied_metrics).is_not_null())
    daily = pl.concat(
        read_parquet(home.store, partition_key("segments", day), columns)
        .group_by("model")
        .agg(judged=is_judged.sum())
        for day in days
    ).drop_nulls("model")
    if model:
        if model not in daily["model"] and is_typo_possible:
            known = ", ".join(daily["model"].unique().sort())
            raise InputError(
                f"{model!r} did not run from {days[0]} to {days[-1]}. These did: {known}"
            )
        daily = daily.filter(model=model)
    totals = daily.group_by("model").agg(pl.col("judged").sum(), days=(pl.col("judged") > 0).sum())
    is_thin = (pl.col("judged") < 2 * settings.min_sessions) | (pl.col("days") <= MIN_BASELINE_DAYS)
    if thin := totals.filter(is_thin)["model"].sort().to_list():
        yield (
            f"Too little data to watch {', '.join(thin)}: it takes {2 * settings.min_sessions} "
            f"judged sessions on {MIN_BASELINE_DAYS + 1} days of the last {settings.window_days}."
        )
