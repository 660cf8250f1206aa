"""How often the intervals of `before_after` cover the truth, and its trend check fires.

python -m benchmarks.before_after [--repeats N] [--seed S]
"""

import argparse
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import polars as pl
from scipy.signal import lfilter

import netlift
from netlift.causal.units import Floats

GAIN = 0.08
# Cost per success, before and after.
PRICES = np.array([2.0, 2.6])
_START = datetime(2026, 3, 2, tzinfo=UTC)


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
}
TRENDS = {
    "4 people, 5 points a week": Team(trend=0.05),
    "4 people, 10 points a week": Team(trend=0.1),
    "30 people, 5 points a week": Team(people=30, sessions=1500, trend=0.05),
    "30 people, 10 points a week": Team(people=30, sessions=1500, trend=0.1),
}


def simulate(team: Team, seed: int, repeat: int = 0, gain: float = GAIN) -> pl.DataFrame:
    """Sessions on `old` and then on `new`. Hard tasks grow from 30% to 60% at the switch."""
    random = np.random.default_rng([seed, repeat, team.people, team.sessions])
    count, activity = team.sessions, random.lognormal(0, 0.6, team.people)
    person = random.choice(team.people, count, p=activity / activity.sum())
    day = random.integers(team.days, size=count)
    moves_on = team.days // 2 + random.integers(-team.stagger, team.stagger + 1, team.people)
    side = (day >= moves_on[person]).astype(int)
    is_hard = random.random(count) < 0.3 + 0.3 * side

    def luck() -> Floats:
        noise = random.normal(0, team.day_effect, team.days + 20) * np.sqrt(1 - team.streak**2)
        shared = lfilter([1], [1, -team.streak], noise)[20:]
        own = random.normal(0, team.day_effect, (team.people, team.days))
        changes = random.normal(0, team.person_effect * (team.people > 1), team.people)
        effects: Floats = shared[day] + own[person, day] + changes[person] * (side - 0.5)
        return effects

    usual = 0.55 + random.uniform(-0.1, 0.1, team.people)[person] - 0.2 * is_hard + gain * side
    chance = usual + luck() + team.trend * (day - team.days / 2) / 7
    success = 1.0 * (random.random(count) < chance)
    cost = usual * PRICES[side] * (1 + 2 * luck()).clip(0) * random.lognormal(-0.5, 1, count)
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


def measure(team: Team, repeats: int, seed: int) -> dict[str, float]:
    """Shares of the repeats that got an answer, but for `answered` and `margin`."""
    rows = pl.concat(
        netlift.before_after(simulate(team, seed, repeat), "new", "old")
        for repeat in range(repeats)
    ).drop_nulls("difference")
    overall, cost = rows.filter(metric="overall"), rows.filter(metric="cost_to_success")
    low, high = pl.col("difference_low"), pl.col("difference_high")
    figures = overall.select(
        answered=pl.len() / repeats,
        covered=((low <= GAIN) & (high >= GAIN)).mean(),
        cost_covered=cost.select(pl.lit(np.diff(PRICES)[0]).is_between(low, high).mean()).item(),
        margin=((high - low) / 2).median(),
        trend_found=(pl.col("trend_p_value") < 0.05).fill_null(False).mean(),
    )
    return figures.row(0, named=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=400)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    print("| team | answered | change covered | cost covered | margin, points | trend found |")
    for name, team in TEAMS.items():
        found = measure(team, args.repeats, args.seed)
        print(
            f"| {name} | {found['answered']:.0%} | {found['covered']:.1%} "
            f"| {found['cost_covered']:.1%} | {100 * found['margin']:.0f} "
            f"| {found['trend_found']:.1%} |",
            flush=True,
        )
    print("\n| earlier trend | trend found |")
    for name, team in TRENDS.items():
        print(
            f"| {name} | {measure(team, args.repeats, args.seed)['trend_found']:.0%} |", flush=True
        )


if __name__ == "__main__":
    main()
