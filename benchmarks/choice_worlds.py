"""Simulated teams that come to use models `a` and `b` in different ways, as rows of segments.

In `EQUAL` worlds the models are equally good. In `GAIN` worlds `b` is better. In `MISLEADING`
worlds they are equal, and the logs show too little of why one of them does better.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from scipy.special import expit

from netlift.causal.units import Floats, Ints, Mask

Random = np.random.Generator
World = Callable[[Random], pl.DataFrame]
DAYS = 28
_FIRST_DAY = 20_600
_HOUR = 1 / 24


@dataclass
class Team:
    """Sessions in order of time. `ease` is the logit of success before any model has a say."""

    random: Random
    user: Ints
    time: Floats
    ease: Floats
    tempers: Floats

    @classmethod
    def of(cls, random: Random, users: int = 40, sessions: int = 1600, opens: float = 8) -> "Team":
        activity, tempers = random.lognormal(0, 0.6, users), random.normal(0, 0.6, users)
        user = random.choice(users, sessions, p=activity / activity.sum())
        hours = opens + random.uniform(0, 10, sessions)
        time = np.sort(random.integers(DAYS, size=sessions) + hours * _HOUR)
        return cls(random, user, time, 0.4 + tempers[user], tempers)

    @property
    def day(self) -> Ints:
        return np.asarray(self.time - self.time[0] + 2 * _HOUR, np.int64)

    def toss(self, chance: Floats | float = 0.5) -> Mask:
        return self.random.random(len(self.user)) < chance

    def luck(self, group: Ints, spread: float) -> Floats:
        return self.random.normal(0, spread, int(group.max()) + 1)[group]

    def toss_by(self, group: Ints, chance: float = 0.5) -> Mask:
        return (self.random.random(int(group.max()) + 1) < chance)[group]

    def place_in(self, group: Ints) -> Ints:
        """How many of its group's sessions came before each one."""
        return (
            pl.DataFrame({"group": group})
            .select(pl.int_range(pl.len()).over("group"))
            .to_series()
            .to_numpy()
        )

    def served(self, is_b: Mask, shift: Floats | float = 0, **logged: Any) -> pl.DataFrame:
        facts = {
            "session_id": np.arange(len(is_b)),
            "model": np.where(is_b, "b", "a"),
            "started_at": ((_FIRST_DAY + self.time) * 86_400_000).astype(np.int64),
            "user_id": self.user,
            "opener_characters": self.random.lognormal(5, 1, len(is_b)).round(),
            "task_success": self.toss(expit(self.ease + shift)),
        }
        return pl.DataFrame(facts | logged).cast({"started_at": pl.Datetime("ms", "UTC")})


def favourites(random: Random, gain: float = 0, loyalty: float = 0.85, **size: Any) -> pl.DataFrame:
    """People who are hard to please mostly pick b."""
    team = Team.of(random, **size)
    is_b = (team.tempers < np.median(team.tempers))[team.user] == team.toss(loyalty)
    return team.served(is_b, gain * is_b)


def a_model_a_person(
    random: Random, gain: float = 0, users: int = 80, **logged: Any
) -> pl.DataFrame:
    team = Team.of(random, users, 2400)
    is_b = (random.permutation(users) % 2 == 1)[team.user]
    return team.served(is_b, gain * is_b, **logged)


def rollout(random: Random, gain: float = 0, users: int = 60) -> pl.DataFrame:
    """People move to b one by one, the hard to please first, while all work gets easier."""
    team = Team.of(random, users, 3000)
    is_b = team.time > (DAYS / 2 + 7 * team.tempers + random.normal(0, 5, users))[team.user]
    return team.served(is_b, gain * is_b + team.time / DAYS - 0.5)


def some_stay(random: Random, gain: float = 0) -> pl.DataFrame:
    """On one day all move to b but the most content third, while all work gets easier."""
    team = Team.of(random, 60, 3000)
    moves = team.tempers < np.quantile(team.tempers, 2 / 3)
    is_b = moves[team.user] & (team.time > DAYS / 2)
    return team.served(is_b, gain * is_b + team.time / DAYS - 0.5)


def newcomers(random: Random) -> pl.DataFrame:
    """People join one by one, get better for 12 days, and move to b at some time in those."""
    team = Team.of(random, 60, 2400)
    tenure = team.time - random.uniform(-10, 20, 60)[team.user]
    is_b = tenure > random.uniform(3, 12, 60)[team.user]
    return team.served(is_b, np.minimum(tenure, 12) / 10 - 0.8).filter(tenure > 0)


def usage_limits(random: Random) -> pl.DataFrame:
    """b takes over after a person's first few sessions of the day, and later work goes worse."""
    team = Team.of(random, 12)
    days = team.user * (DAYS + 1) + team.day
    place = team.place_in(days)
    is_b = place >= random.integers(2, 7, days.max() + 1)[days]
    return team.served(is_b, -0.12 * np.minimum(place, 10))


def own_hard_work(random: Random, column: str = "project") -> pl.DataFrame:
    """Each person finds other kinds of work hard, and takes b to those."""
    team = Team.of(random, 20)
    kind = random.integers(4, size=len(team.user))
    is_hard = team.toss_by(team.user * 4 + kind, 0.4)
    return team.served(team.toss(np.where(is_hard, 0.85, 0.2)), -1.0 * is_hard, **{column: kind})


def own_bad_hours(random: Random) -> pl.DataFrame:
    """For two hours, or about three sessions, one person's work is hard and they reach for b."""
    team = Team.of(random, 6, 2400)
    is_bad = team.toss_by(team.user * 1000 + (team.time * 12).astype(np.int64), 0.3)
    return team.served(team.toss(np.where(is_bad, 0.85, 0.15)), -1.2 * is_bad)


def moves_after_a_bad_run(random: Random) -> pl.DataFrame:
    """Each person moves to b for good after three failures in a row."""
    team = Team.of(random, 60)
    success, failures = team.toss(expit(team.ease)), np.zeros(60)
    is_b = np.zeros(len(success), bool)
    for row, user in enumerate(team.user):
        is_b[row] = failures[user] >= 3
        if not is_b[row]:
            failures[user] = 0 if success[row] else failures[user] + 1
    return team.served(is_b, task_success=success)


def outages(
    random: Random,
    count: int = 25,
    hours: float = 1.7,
    gain: float = 0,
    sessions: int = 3000,
    **logged: Any,
) -> pl.DataFrame:
    """From any minute on, work goes badly for a while, and the router falls back to b."""
    team = Team.of(random, sessions=sessions)
    since = team.time[:, None] - random.choice(team.time, count)
    is_down = ((since > 0) & (since < random.uniform(0.5, 1.5, count) * hours * _HOUR)).any(1)
    is_b = team.toss(np.where(is_down, 0.9, 0.4 if logged else 0.2))
    return team.served(is_b, gain * is_b - 1.5 * is_down, **logged)


def bad_days(random: Random, users: int = 12, of_team: bool = False) -> pl.DataFrame:
    """On a bad day, one's own or the team's, people reach for b."""
    team = Team.of(random, users)
    is_bad = team.toss_by(team.day if of_team else team.user * (DAYS + 1) + team.day, 0.3)
    return team.served(team.toss(np.where(is_bad, 0.8, 0.15)), -1.2 * is_bad)


def a_model_a_persons_day(random: Random, gain: float = 0, users: int = 4) -> pl.DataFrame:
    team = Team.of(random, users)
    days = team.user * (DAYS + 1) + team.day
    is_b = team.toss_by(days)
    return team.served(is_b, gain * is_b + team.luck(days, 0.6))


def turns(
    random: Random,
    hours: float = 24,
    gain: float = 0,
    users: int = 40,
    opens: float = 8,
    **logged: Any,
) -> pl.DataFrame:
    """The whole team has one model at a time, by chance, and each period has its own luck."""
    team = Team.of(random, users, 1600 if users > 1 else 400, opens)
    period = ((team.time - opens * _HOUR) * 24 // hours).astype(np.int64)
    is_b = (random.permutation(period.max() + 1) % 2 == 1)[period]
    return team.served(is_b, gain * is_b + team.luck(period, 0.3), **logged)


def long_turns(random: Random) -> pl.DataFrame:
    """The team changes model every three days, and its luck drifts over days."""
    team = Team.of(random)
    drift = np.convolve(random.normal(0, 0.25, DAYS + 5), np.ones(4), "valid")
    return team.served(team.day // 3 % 2 == 1, drift[team.day])


def fridays(random: Random) -> pl.DataFrame:
    """b is tried on one day of the week, whose work is lighter."""
    team = Team.of(random)
    return team.served(team.day % 7 == 1, 0.7 * (team.day % 7 == 1))


def a_model_a_project(
    random: Random, gain: float = 0, loyalty: float = 1, **logged: Any
) -> pl.DataFrame:
    """Projects differ. Where b is only favoured, it is by the hard ones."""
    team = Team.of(random)
    project = random.integers(100, size=len(team.user))
    luck = team.luck(project, 0.6)
    is_b = team.toss_by(project) if loyalty == 1 else (luck < 0) == team.toss(loyalty)
    return team.served(is_b, gain * is_b + luck, project=project, **logged)


def overridden(random: Random, share: float = 0.15, by_length: bool = False) -> pl.DataFrame:
    """Now and then the draw is overridden: by who the person is, or by how long the request is."""
    team = Team.of(random)
    hardness = random.normal(size=len(team.user))
    wants_b = hardness > 0 if by_length else (team.tempers < np.median(team.tempers))[team.user]
    is_b = np.where(team.toss(share), wants_b, team.toss())
    return team.served(is_b, -hardness, propensity=0.5, opener_characters=np.exp(5 + hardness))


def second_attempts(
    random: Random,
    gain: float = 0,
    hours: float = 0.5,
    own_share: float = 0.3,
    tickets: bool = False,
    **logged: Any,
) -> pl.DataFrame:
    """b has a share of first attempts, and is also called in where a has failed."""
    team = Team.of(random)
    team.ease += random.normal(0, 1.3, len(team.user))
    is_b = team.toss(own_share)
    first = team.served(is_b, gain * is_b, task_id=np.arange(len(is_b)), **logged)
    again = team.served(np.ones(len(is_b), bool), gain, task_id=np.arange(len(is_b)), **logged)
    again = again.filter(~is_b & ~first["task_success"].to_numpy()).with_columns(
        pl.col("session_id") + len(first),
        pl.col("started_at") + pl.duration(minutes=int(60 * hours)),
    )
    return pl.concat([first, again]).drop([] if tickets else "task_id")


def plan_then_build(random: Random) -> pl.DataFrame:
    """Every ticket's short first part goes to a, and its harder second part to b."""
    team = Team.of(random, sessions=800)
    tickets, length = np.arange(800), random.lognormal(5, 0.5, 800).round()
    plans = team.served(tickets < 0, task_id=tickets, opener_characters=length)
    builds = team.served(tickets >= 0, -0.8, task_id=tickets, opener_characters=1.5 * length)
    later = pl.col("session_id") + 800, pl.col("started_at") + pl.duration(hours=2)
    return pl.concat([plans, builds.with_columns(later)])


def replay(random: Random, gain: float = 0) -> pl.DataFrame:
    """300 tasks go to a, and a month later to b."""
    team = Team.of(random, 1, 300)
    team.ease += random.normal(0, 1.5, 300)
    facts: dict[str, Any] = {
        "task_id": np.arange(300),
        "opener_characters": random.integers(50, 900, 300),
    }
    later = team.served(np.ones(300, bool), gain, **facts).with_columns(
        pl.col("session_id") + 300, pl.col("started_at") + pl.duration(days=30)
    )
    return pl.concat([team.served(np.zeros(300, bool), **facts), later])


def tries_until_solved(random: Random) -> pl.DataFrame:
    """In a replay, a has one try at each task, and b has up to three."""
    team, tasks = Team.of(random, 1, 300), np.arange(300)
    team.ease += random.normal(0, 1.3, 300)
    tries, is_open = [], np.ones(300, bool)
    for number in range(4):
        frame = team.served(np.full(300, number > 0), task_id=tasks, opener_characters=100)
        later = pl.col("started_at") + pl.duration(minutes=number)
        tries.append(frame.filter(is_open).with_columns(pl.col("session_id") + 300 * number, later))
        is_open = is_open & ~(frame["task_success"].to_numpy() & (number > 0))
    return pl.concat(tries)


def lost_failures(random: Random) -> pl.DataFrame:
    """In a trial, half of b's failures leave no log."""
    team = Team.of(random)
    is_b = team.toss()
    frame = team.served(is_b, propensity=0.5)
    return frame.filter(frame["task_success"].to_numpy() | ~(is_b & team.toss()))


def own_harness(random: Random, gain: float = 0.6) -> pl.DataFrame:
    """People toss a coin between two agents, and no propensity is logged."""
    team = Team.of(random)
    is_b = team.toss()
    return team.served(is_b, gain * is_b, harness=np.where(is_b, "codex", "claude-code"))


def routed_by_tier(random: Random) -> pl.DataFrame:
    """An attribute fixes the model, and marks the hard work."""
    team = Team.of(random)
    is_hard = team.toss()
    tiers = [json.dumps({"tier": "hard" if each else "easy"}) for each in is_hard]
    return team.served(is_hard, -1.0 * is_hard, attributes=tiers)


def typed_verdicts(
    random: Random,
    tasks: tuple[int, int] = (2, 2),
    thanks: tuple[float, float] = (0.5, 0.5),
    unread: tuple[float, float] = (0, 0),
    gain: float = 0,
) -> pl.DataFrame:
    """A trial judged by what people type. For a and b: the tasks a session holds, how often a
    result is confirmed in words, and how often the last one gets no look at all."""
    team = Team.of(random)
    is_b = team.toss()
    count, thanked = np.take(tasks, is_b), np.take(thanks, is_b)
    credit, silent, moved_on = np.zeros((3, len(is_b)))
    for task in range(max(tasks)):
        is_read = (task < count) & ~((task == count - 1) & team.toss(np.take(unread, is_b)))
        is_wrong, is_thanked = (
            is_read & ~team.toss(expit(team.ease + gain * is_b)),
            team.toss(thanked),
        )
        is_lost = is_wrong & team.toss(0.4)
        is_silent = (task == count - 1) & (~is_read | ~is_wrong & ~is_thanked)
        is_half = is_wrong & ~is_lost & ~is_thanked
        credit += (is_read & ~is_silent & ~is_lost) - is_half / 2
        silent, moved_on = silent + is_silent, moved_on + is_half
    success = credit / np.where(count > silent, count - silent, np.nan)
    counts = {"tasks": count, "unjudged_tasks": silent, "moved_on_tasks": moved_on}
    return team.served(is_b, propensity=0.5, task_success=success, **counts)


EQUAL: dict[str, World] = {
    "favourites": favourites,
    "favourites_of_5_people": partial(favourites, users=5),
    "favourites_of_600_people": partial(favourites, users=600),
    "firm_favourites": partial(favourites, loyalty=0.98),
    "a_model_a_person": a_model_a_person,
    "a_model_each_for_8_people": partial(a_model_a_person, users=8),
    "rollout": rollout,
    "rollout_to_600_people": partial(rollout, users=600),
    "some_stay": some_stay,
    "usage_limits": usage_limits,
    "own_hard_projects": own_hard_work,
    "own_hard_task_types": partial(own_hard_work, column="task_type"),
    "moves_after_a_bad_run": moves_after_a_bad_run,
    "outages": outages,
    "long_outages": partial(outages, count=5, hours=6),
    "outages_in_a_trial": partial(outages, propensity=0.5),
    "own_bad_days": bad_days,
    "own_bad_days_of_3_people": partial(bad_days, users=3),
    "bad_days_of_the_team": partial(bad_days, of_team=True),
    "a_model_a_persons_day": a_model_a_persons_day,
    "days_across_midnight": partial(turns, opens=17),
    "days_drawn": partial(turns, propensity=0.5),
    "turns_of_3_hours": partial(turns, hours=3),
    "turns_of_3_days": long_turns,
    "one_person_by_the_day": partial(turns, users=1),
    "fridays": fridays,
    "a_model_a_project": a_model_a_project,
    "hard_projects_favour_b": partial(a_model_a_project, loyalty=0.8),
    "a_few_overrides": overridden,
    "overrides_by_length": partial(overridden, share=0.5, by_length=True),
    "retries_among_first_attempts": second_attempts,
    "retries_in_a_trial": partial(second_attempts, own_share=0.5, propensity=0.5),
    "tickets_retried_next_day": partial(second_attempts, hours=24, tickets=True),
    "plan_then_build": plan_then_build,
    "replay": replay,
    "tries_until_solved": tries_until_solved,
    "routed_by_tier": routed_by_tier,
    "longer_sessions": partial(typed_verdicts, tasks=(1, 3), thanks=(0, 0)),
    "more_thanks": partial(typed_verdicts, thanks=(0.1, 0.8)),
    "more_left_unread": partial(typed_verdicts, tasks=(1, 1), thanks=(1, 1), unread=(0, 0.5)),
}
MISLEADING: dict[str, World] = {
    "own_bad_hours": own_bad_hours,
    "outages_in_light_traffic": partial(outages, sessions=400),
    "newcomers": newcomers,
    "lost_failures": lost_failures,
}
GAIN: dict[str, World] = {
    "favourites_gain": partial(favourites, gain=0.7),
    "people_drawn_gain": partial(a_model_a_person, gain=0.7, propensity=0.5),
    "a_model_a_person_gain": partial(a_model_a_person, gain=0.7),
    "rollout_gain": partial(rollout, gain=0.7),
    "some_stay_gain": partial(some_stay, gain=0.7),
    "outages_gain": partial(outages, gain=0.7),
    "a_model_a_persons_day_gain": partial(a_model_a_persons_day, gain=0.7),
    "days_across_midnight_gain": partial(turns, opens=17, gain=0.7),
    "days_drawn_gain": partial(turns, gain=0.7, propensity=0.5),
    "turns_of_3_hours_gain": partial(turns, hours=3, gain=0.7),
    "one_person_by_the_day_gain": partial(turns, users=1, gain=1.2),
    "projects_drawn_gain": partial(a_model_a_project, gain=0.7, propensity=0.5),
    "retries_gain": partial(second_attempts, gain=0.7),
    "replay_gain": partial(replay, gain=0.7),
    "own_harness_gain": own_harness,
    "longer_sessions_gain": partial(typed_verdicts, tasks=(1, 3), gain=0.9),
    "typed_verdicts_gain": partial(typed_verdicts, gain=0.9),
}
