"""Finds the people who used one model and then another, and their segments on each side."""

from dataclasses import dataclass
from datetime import timedelta
from itertools import combinations

import polars as pl

# Each side of a switch needs this many sessions in all, on this many days.
MIN_SESSIONS, MIN_DAYS = 10, 3
# Work this far from a person's switch says more about the seasons than about the switch.
MAX_DISTANCE = timedelta(weeks=8)
_MIN_SESSIONS_OF_A_PERSON = 2
# The share of a person's sessions with each model that must lie on that model's side.
_MIN_IN_ORDER = 0.8
_MAX_MODELS = 12
# Sessions with no user count as one person's.
_NOBODY = ""
TASK_COUNTS = ("tasks", "unjudged_tasks", "moved_on_tasks", "unconfirmed_tasks")
_TEXTS = ("user_id", "task_type", "task_kind", "harness")
_OPTIONAL = (*_TEXTS, "sampling_weight", "opener_characters")

_START, _IS_NEW = pl.col("started_at"), pl.col("is_new")


@dataclass(frozen=True)
class Switch:
    old: str
    new: str
    # The segments of those who switched, with `person`, `is_new` and `switched_at`.
    segments: pl.DataFrame
    # The people who used both models, but side by side or the other way round.
    others: int

    @property
    def has_users(self) -> bool:
        return bool((self.segments["person"] != _NOBODY).all())

    @property
    def is_large_enough(self) -> bool:
        return has_enough(self.segments)


def switch_segments(segments: pl.DataFrame, arms: pl.Series) -> pl.DataFrame:
    """The segments with what is compared as `arm`, and with the columns that may be absent."""
    absent = [pl.lit(None).alias(name) for name in _OPTIONAL if name not in segments.columns]
    absent += [pl.lit(None, pl.Int64).alias(n) for n in TASK_COUNTS if n not in segments.columns]
    return segments.with_columns(*absent, arm=arms.cast(pl.String)).with_columns(
        pl.col(_TEXTS).cast(pl.String),
        pl.col("sampling_weight").cast(pl.Float64).fill_nan(None).fill_null(1),
        pl.col("opener_characters").cast(pl.Float64, strict=False).fill_null(0),
    )


def has_enough(segments: pl.DataFrame) -> bool:
    """Whether each side has the sessions and the days for an interval."""
    sides = segments.group_by("is_new").agg(
        (pl.col("session_id").n_unique() >= MIN_SESSIONS)
        & (_START.dt.date().n_unique() >= MIN_DAYS)
    )
    return bool(sides["session_id"].sum() == 2)


def find_switch(segments: pl.DataFrame, a: str, b: str) -> Switch | None:
    """The switch between two values of the column `arm`, in either direction."""
    pair = segments.filter(pl.col("arm").is_in([a, b]))
    # A model that takes a session over is usually called to the rescue.
    first_arm = pl.col("arm").sort_by("started_at", "arm").first().over("session_id")
    pair = pair.filter(pl.col("arm") == first_arm)
    # Unless they are most of the data, sessions with no user would only blur the people.
    if pair["user_id"].null_count() < len(pair) / 2:
        pair = pair.drop_nulls("user_id")
    pair = pair.with_columns(person=pl.col("user_id").fill_null(_NOBODY))
    for old, new in ((a, b), (b, a)):
        sides = pair.with_columns(is_new=pl.col("arm") == new)
        people = _people_on_both(sides)
        moved = people.filter("has_switched")
        if 2 * moved["sessions"].sum() > people["sessions"].sum():
            kept = _on_their_side(sides.join(moved.select("person", "switched_at"), on="person"))
            return Switch(old, new, kept, len(people) - len(moved))
    return None


def find_switches(segments: pl.DataFrame) -> list[Switch]:
    """The switches that are large enough to compare, the latest first.

    Of those to the same model, the largest comes first and dates them all.
    """
    counts = segments.drop_nulls("arm").group_by("arm").agg(pl.col("session_id").n_unique())
    common = counts.filter(pl.col("session_id") >= MIN_SESSIONS).sort(
        "session_id", "arm", descending=True
    )
    pairs = combinations(common["arm"].head(_MAX_MODELS), 2)
    found = [s for pair in pairs if (s := find_switch(segments, *pair)) and s.is_large_enough]
    steps = {(switch.old, switch.new) for switch in found}
    direct = [
        switch
        for switch in found
        if not any({(switch.old, via), (via, switch.new)} <= steps for via in common["arm"])
    ]
    main = [switch for switch in direct if not any(_overshadows(it, switch) for it in direct)]
    main.sort(key=lambda switch: -len(switch.segments))
    times = {s.new: s.segments["switched_at"].dt.epoch().to_numpy().mean() for s in reversed(main)}
    return sorted(main, key=lambda switch: -times[switch.new])


def _overshadows(larger: Switch, switch: Switch) -> bool:
    """Whether the same people mainly came from, or went to, another model than in `switch`."""
    if (larger.old == switch.old) == (larger.new == switch.new):
        return False
    differing = _IS_NEW if larger.old == switch.old else ~_IS_NEW
    theirs = larger.segments.join(switch.segments, on="person", how="semi")
    return len(theirs.filter(differing)) > len(switch.segments.filter(differing))


def _people_on_both(sides: pl.DataFrame) -> pl.DataFrame:
    """For each person who used both: the time that best parts the two, and whether it does."""
    olds, news = (~_IS_NEW).sum(), _IS_NEW.sum()
    sessions = (
        sides.group_by("person", "session_id", "is_new")
        .agg(_START.min())
        .filter(pl.min_horizontal(olds, news).over("person") >= _MIN_SESSIONS_OF_A_PERSON)
        # At the same instant the new model comes first, so a replay never looks like a switch.
        .sort("person", "started_at", ~_IS_NEW)
    )
    old_before = (~_IS_NEW).cum_sum() / olds
    new_from_here = _IS_NEW.cum_sum(reverse=True) / news
    best = ((old_before + new_from_here) * _IS_NEW).arg_max()
    apart = _START.filter(_IS_NEW).mean() - _START.filter(~_IS_NEW).mean()
    return sessions.group_by("person").agg(
        sessions=pl.min_horizontal(olds, news),
        switched_at=_START.get(best),
        has_switched=(old_before.get(best) >= _MIN_IN_ORDER)
        & (new_from_here.get(best) >= _MIN_IN_ORDER)
        # Within a day, it is a second try at the same work.
        & (apart >= timedelta(days=1)),
    )


def _on_their_side(segments: pl.DataFrame) -> pl.DataFrame:
    """Leaves out early trials of the new model, late returns to the old, and distant work."""
    segments = segments.filter((_START >= pl.col("switched_at")) == _IS_NEW)  # noqa: SIM300
    last_old = _START.filter(~_IS_NEW).max().over("person")
    span = last_old - MAX_DISTANCE, pl.col("switched_at") + MAX_DISTANCE
    return segments.filter(_START.is_between(*span)).sort("person", "started_at", "session_id")
