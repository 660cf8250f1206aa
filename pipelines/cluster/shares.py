"""Splits days among runs. Windows read many days, so they are a second phase."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import dagster as dg
from dagster._core.definitions.unresolved_asset_job_definition import UnresolvedAssetJobDefinition

from assets.alerts import no_open_alert
from assets.common import asset_key
from assets.daily import DAYS_TAG, STALE, VERSION_TAG, pipeline_version
from netlift.settings.config import Config
from netlift.stages.plan import Plan
from netlift.stages.registry import STAGES


@dataclass(frozen=True)
class Phase:
    job_name: str
    description: str
    stages: tuple[str, ...]

    def stale_days(self, plan: Plan, *, with_blocked: bool) -> list[date]:
        def is_due(stage: str, day: date) -> bool:
            if plan.is_current(stage, day) or plan.waits_for(stage, day):
                return False
            return with_blocked or not plan.block(stage, day)

        return [day for day in plan.days if any(is_due(stage, day) for stage in self.stages)]

    def possible_days(self, plan: Plan) -> list[date]:
        return [day for day in plan.days if not plan.waits_for(self.stages[0], day)]


@dataclass(frozen=True)
class Share:
    """One run's part of a phase."""

    job_name: str
    partition_key: str | None
    tags: dict[str, str]


PHASES = (
    Phase(
        "share_of_days",
        "Building days",
        tuple(name for name, stage in STAGES.items() if not stage.window_over),
    ),
    Phase(
        "share_of_windows",
        "Building windows",
        tuple(name for name, stage in STAGES.items() if stage.window_over),
    ),
)
CLOSING = Share("closing", None, {})


def cluster_jobs() -> list[UnresolvedAssetJobDefinition]:
    def assets(stages: Sequence[str]) -> dg.AssetSelection:
        return dg.AssetSelection.assets(*map(asset_key, stages)) - on_all_days

    on_all_days = dg.AssetSelection.checks(no_open_alert)
    rest = dg.AssetSelection.all() - dg.AssetSelection.groups("intake") - assets(list(STAGES))
    return [
        *(
            dg.define_asset_job(p.job_name, assets(p.stages), description=f"{p.description}.")
            for p in PHASES
        ),
        dg.define_asset_job(CLOSING.job_name, rest, description="What follows all the shares."),
    ]


def split(
    phase: Phase, plan: Plan, days: Sequence[date], config: Config, *, is_forced: bool = False
) -> list[Share]:
    """Adjacent days stay together, since they read the same pieces and windows."""
    sizes = [plan.manifest.days[day].events if day in plan.manifest.days else 1 for day in days]
    parts: dict[int, list[date]] = {}
    before, total = 0, sum(sizes)
    for day, size in zip(days, sizes, strict=True):
        number = int((before + size / 2) / total * config.cluster.workers)
        parts.setdefault(number, []).append(day)
        before += size
    shares = []
    for part in parts.values():
        # A run ends where its own partition fails, so that is one with no failure behind it.
        own = max(part, key=lambda d: (not any(plan.block(s, d) for s in phase.stages), d))
        period = f"{'' if is_forced else f'{STALE} '}{part[0]}..{part[-1]}"
        tags = {DAYS_TAG: period, VERSION_TAG: pipeline_version(config)}
        shares.append(Share(phase.job_name, str(own), tags))
    return shares
