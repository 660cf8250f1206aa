"""Works out which days are stale, at which stage and why, by comparing fingerprints."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import cache, cached_property

import msgspec

from netlift.core.fingerprints import digest
from netlift.intake.assignments import assigned_days
from netlift.intake.manifest import SITTING_GAP, load_manifest
from netlift.stages.day_write import DayNote
from netlift.stages.labels import labels_fingerprint
from netlift.stages.registry import STAGES, stage_versions
from netlift.stages.stage import Stage, Window
from netlift.warehouse.footers import published_fingerprints
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import Block, blocks


@dataclass(frozen=True)
class PendingDay:
    """A day that is not up to date, at the first stage that holds it up."""

    day: date
    stage: str
    reason: str
    is_blocked: bool


class Plan:
    """The state of every day at one moment. Make another after anything is published."""

    def __init__(self, home: Home, now: datetime | None = None) -> None:
        self.manifest = load_manifest(home)
        self._active = sorted(self.manifest.days)
        self.config = home.config
        self._now = now or datetime.now(UTC)
        self._versions_without_prices = stage_versions(home.config.without_prices())
        self._labels = labels_fingerprint(home)
        self._assigned = assigned_days(home)
        self._published = {
            name: {day: DayNote.parse(text) if text else None for day, text in notes.items()}
            for name, notes in published_fingerprints(home, STAGES).items()
        }
        self._pricing = home.config.all_prices
        self._blocks = {name: blocks(home, name) for name in STAGES}
        # Each window asks these of all its days.
        self.expected, self.is_current = cache(self._expected), cache(self._is_current)

    @cached_property
    def versions(self) -> dict[str, str]:
        """Each stage's version, with the prices of all models."""
        return stage_versions(self.config)

    @property
    def days(self) -> list[date]:
        """Days on which a sitting started, or which still hold rows. No other day costs work."""
        days = set(self.manifest.days).union(*self._published.values(), *self._blocks.values())
        return sorted(filter(self.is_in_range, days))

    @property
    def days_out_of_range(self) -> list[date]:
        return [day for day in self.manifest.days if not self.is_in_range(day)]

    def _expected(self, name: str, day: date, with_prices: bool = True) -> str | None:
        """The fingerprint of an up-to-date partition; None if the day should hold no rows."""
        if day not in self.manifest.days:
            return None
        version = self._version(name, day) if with_prices else self._versions_without_prices[name]
        with_prices &= STAGES[name].reads_costs
        inputs = [self.expected(upstream, day, with_prices) for upstream in STAGES[name].upstream]
        if STAGES[name].reads_labels and self._labels:
            inputs.append(self._labels)
        if STAGES[name].reads_assignments and day in self._assigned:
            inputs.append(self._assigned[day])
        source = digest(inputs or self.manifest.days[day].digest, self.window(STAGES[name], day))
        return f"{version}-{source}"

    def _version(self, name: str, day: date) -> str:
        """A stage's version, with the prices of only those models that the day's events name."""
        version = self._versions_without_prices[name]
        if "all_prices" not in STAGES[name].settings(self.config):
            return version
        events = self._published["events"].get(day)
        own = {m: each for m, each in self._pricing.own.items() if events and events.names(m)}
        return digest(version, msgspec.structs.replace(self._pricing, own=own))

    def _is_current(self, name: str, day: date) -> bool:
        published = self._published[name].get(day, DayNote(""))
        return (
            published is not None
            and published.fingerprint == (self.expected(name, day) or "")
            and day not in self._blocks[name]
            and self.waits_for(name, day) is None
        )

    def may_have_other_prices(self, day: date) -> bool:
        """Whether its tasks were built under other settings, though its events are up to date."""
        published = self._published["tasks"].get(day)
        is_outdated = published and not published.fingerprint.startswith(
            self._version("tasks", day)
        )
        return bool(is_outdated) and self.is_current("events", day)

    def stale_days(self, name: str, *, with_blocked: bool) -> list[date]:
        """The days that are not up to date at a stage, those that wait for another included."""
        stale = (day for day in self.days if not self.is_current(name, day))
        return [day for day in stale if with_blocked or not self.block(name, day)]

    def waits_for(self, name: str, day: date) -> str | None:
        """The first upstream stage that is not up to date on that day."""
        return next((up for up in STAGES[name].upstream if not self.is_current(up, day)), None)

    def block(self, name: str, day: date) -> Block | None:
        """The last failure, unless the day's input, code or settings have changed since."""
        block = self._blocks[name].get(day)
        return block if block and block.fingerprint == self.expected(name, day) else None

    def is_blocked(self, day: date) -> bool:
        return any(self.block(name, day) for name in STAGES)

    def window(self, stage: Stage, day: date) -> Window | None:
        if stage.window_over is None:
            return None
        start = day - timedelta(days=stage.window_days(self.config) - 1)
        active = self._active[bisect_left(self._active, start) : bisect_right(self._active, day)]
        ready = [d for d in active if self.is_in_range(d) and self.is_current(stage.window_over, d)]
        return Window(
            start=start,
            days=ready,
            fingerprint=digest(
                [self.expected(stage.window_over, d, stage.reads_costs) for d in ready]
            ),
            missing=sorted({*active} - {*ready}),
            is_provisional=any(map(self.is_provisional, active)),
        )

    def is_provisional(self, day: date) -> bool:
        """Whether a sitting may yet start on that day, or go on."""
        may_go_on = self.manifest.days[day].last_event_at + SITTING_GAP > self._now
        return may_go_on or day >= self._now.date()

    def pending(self) -> list[PendingDay]:
        found = (self._pending_day(day) for day in self.days)
        return [pending for pending in found if pending]

    def _pending_day(self, day: date) -> PendingDay | None:
        behind = [name for name in STAGES if not self.is_current(name, day)]
        if not behind:
            return None
        # A stage that can be built comes before a blocked one on another branch of the graph.
        ready = [name for name in behind if self.waits_for(name, day) is None]
        name = next((name for name in ready if not self.block(name, day)), ready[0])
        if block := self.block(name, day):
            return PendingDay(day, name, "; ".join(block.failures), is_blocked=True)
        return PendingDay(day, name, self._why_stale(name, day), is_blocked=False)

    def _why_stale(self, name: str, day: date) -> str:
        if self.expected(name, day) is None:
            return "its sittings have moved or were erased"
        if day not in self._published[name]:
            return "not built yet"
        published = self._published[name][day]
        if published is None:
            return "the stored file is damaged"
        if not published.fingerprint.startswith(self._version(name, day)):
            return "the code, configuration or classifier changed"
        return "its input changed"

    def is_in_range(self, day: date) -> bool:
        return self.config.pipeline.first_day <= day <= self._now.date()
