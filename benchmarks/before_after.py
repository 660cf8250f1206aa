"""How often `before_after` covers the truth, sees a change that is not there, and finds a trend.

python -m benchmarks.before_after [--repeats N] [--seed S]
"""

import argparse
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import polars as pl
from scipy.signal import lfilter

import netlift
from netlift.causal.inference import ALPHA
from netlift.causal.switch_estimates import MIN_TREND_DAYS
from netlift.causal.switch_notes import SwitchNote
from netlift.causal.units import Floats

GAIN = 0.08
# Cost per success, before and after.
PRICES = np.array([2.0, 2.6])
_START = datetime(2026, 3, 2, tzinfo=UTC)
_TREND_WARNINGS = [
    SwitchNote.TREND_POSSIBLE.value,
    SwitchNote.TREND_UNCHECKED.value.format(MIN_TREND_DAYS),
]


@dataclass(frozen=True)
class Team:
    """Effects are on the chance of success, as standard deviations unless they say otherwise."""

    people: int = 4
    sessions: int = 300
    days: int = 40
    # The luck of a day for all, and of one person's day.
    day_effect: float = 0.07
    # The correlation of one day's luck with the next day's.
    streak: float = 0.0
    # How people differ in what the switch does for them. One person's own change is the truth.
    person_effect: float = 0.06
    # People switch up to this many days from the middle.
    stagger: int = 2
    # The rise in a week, on both sides of the switch.
    trend: float = 0.0
    # Each person switches the day after their own worst day within the stagger.
    flees_bad_days: bool = False


TEAMS = {
    "1 person": Team(people=1, sessions=150),
    "1 person, 10 days": Team(people=1, sessions=60, days=10, stagger=0),
    "2 people": Team(people=2),
    "4 people": Team(),
    "4 people, no day or person effects": Team(day_effect=0, person_effect=0),
    "3 busy people who differ widely": Team(people=3, sessions=1500, person_effect=0.12),
    "30 people": Team(people=30, sessions=1500),
    "30 people, staggered": Team(people=30, sessions=1500, stagger=12),
    "30 people, luck in streaks": Team(people=30, sessions=1500, streak=0.6),
    "30 people, each after a bad day": Team(
        people=30, sessions=1500, stagger=5, flees_bad_days=True
    ),
}
TRENDS = {
    "4 people, 2 points a week": Team(trend=0.02),
    "4 people, 5 points a week": Team(trend=0.05),
    "30 people, 2 points a week": Team(people=30, sessions=1500, trend=0.02),
    "30 people, 5 points a week": Team(people=30, sessions=1500, trend=0.05),
}


def simulate(team: Team, seed: int, repeat: int = 0, gain: float = GAIN) -> pl.DataFrame:
    """Sessions on `old` and then on `new`. Hard tasks grow from 30% to 60% at the switch."""
    random = np.random.default_rng([seed, repeat, team.people, team.sessions])
    count, activity = team.sessions, random.lognormal(0, 0.6, team.people)
    person = random.choice(team.people, count, p=activity / activity.sum())
    day = random.integers(team.days, size=count)
    of_success, of_cost = (_luck_of_days(team, random) for _ in range(2))
    choices = team.days // 2 + np.arange(-team.stagger, team.stagger + 1)
    moves_on = random.choice(choices, team.people)
    if team.flees_bad_days:
        moves_on = choices[of_success[:, choices - 1].argmin(1)]
    side = (day >= moves_on[person]).astype(int)
    is_hard = random.random(count) < 0.3 + 0.3 * side

    def luck(of_days: Floats) -> Floats:
        changes = random.normal(0, team.person_effect * (team.people > 1), team.people)
        effects: Floats = of_days[person, day] + changes[person] * (side - 0.5)
        return effects

    usual = 0.55 + random.uniform(-0.1, 0.1, team.people)[person] - 0.2 * is_hard + gain * side
    chance = usual + luck(of_success) + team.trend * (day - team.days / 2) / 7
    success = 1.0 * (random.random(count) < chance)
    cost = usual * PRICES[side] * (1 + 2 * luck(of_cost)).clip(0) * random.lognormal(-0.5, 1, count)
    return pl.DataFrame(
        {
            "session_id": np.arange(count).astype(str),
            "user_id": person.astype(str),
            "model": np.array(["old", "new"])[side],
            "started_at": (day + random.uniform(0.3, 0.8, count)) * 86_400,
            "task_type": np.where(is_hard, "debugging", "coding"),
            "task_success": success,
            "cost_to_success_numerator": cost,
            "cost_to_success_denominator": success,
        }
    ).with_columns(started_at=pl.lit(_START) + pl.duration(seconds=pl.col("started_at").cast(int)))


def _luck_of_days(team: Team, random: np.random.Generator) -> Floats:
    """A row for each person, and a column for each day."""
    noise = random.normal(0, team.day_effect, team.days + 20) * np.sqrt(1 - team.streak**2)
    shared = lfilter([1], [1, -team.streak], noise)[20:]
    luck: Floats = shared + random.normal(0, team.day_effect, (team.people, team.days))
    return luck


def measure(team: Team, repeats: int, seed: int, gain: float = GAIN) -> dict[str, float]:
    """Shares of the repeats that got an answer, but for `answered` and `margin`."""
    rows = pl.concat(
        netlift.before_after(simulate(team, seed, repeat, gain), "new", "old")
        for repeat in range(repeats)
    ).drop_nulls("difference")
    overall, cost = rows.filter(metric="overall"), rows.filter(metric="cost_to_success")
    low, high = pl.col("difference_low"), pl.col("difference_high")
    is_clear, has_trend = pl.col("p_value") < ALPHA, pl.col("trend_p_value").fill_null(1) < ALPHA
    is_warned = has_trend | pl.col("note").str.contains_any(_TREND_WARNINGS)
    figures = overall.select(
        answered=pl.len() / repeats,
        covered=((low <= gain) & (high >= gain)).mean(),
        cost_covered=cost.select(pl.lit(np.diff(PRICES)[0]).is_between(low, high).mean()).item(),
        margin=((high - low) / 2).median(),
        clear=is_clear.mean(),
        clear_unwarned=(is_clear & ~is_warned).mean(),
        trend_found=has_trend.mean(),
    )
    return figures.row(0, named=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=400)
    parser.add_argument("--seed", type=int, default=7)
    args = parser.parse_args()
    print(
        "| team | answered | gain covered | cost covered | margin, points | gain found "
        "| false change | false trend |"
    )
    for name, team in TEAMS.items():
        real = measure(team, args.repeats, args.seed)
        # Another seed, or a false change would only repeat a miss of the gain.
        none = measure(team, args.repeats, args.seed + 1, gain=0)
        print(
            f"| {name} | {real['answered']:.0%} | {real['covered']:.1%} "
            f"| {real['cost_covered']:.1%} | {100 * real['margin']:.0f} | {real['clear']:.0%} "
            f"| {none['clear']:.1%} | {none['trend_found']:.1%} |",
            flush=True,
        )
    print("\n| steady trend, equal models | change | trend found | change, and no warning |")
    for name, team in TRENDS.items():
        found = measure(team, args.repeats, args.seed, gain=0)
        print(
            f"| {name} | {found['clear']:.0%} | {found['trend_found']:.0%} "
            f"| {found['clear_unwarned']:.1%} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
