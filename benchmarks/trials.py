"""How often a trial that is looked at every day names a winner, rightly and wrongly.

The stopping rule is applied to all of a trial's looks at once. Each look that it would stop at is
then put to `Trial`, with its checks, until one gives the verdict.
"""

import argparse
import math
import time
from dataclasses import replace

import numpy as np

from benchmarks.trial_worlds import Run, World
from netlift.causal.sequential import decide
from netlift.causal.trial import Verdict
from netlift.causal.trial_plan import USER_DAYS, Planner, TrialPlan
from netlift.settings.config import Config

_GAP, _ALLOWANCE = 0.1, 1.25
_EQUAL = (
    World("session", 1, sessions_a_day=8),
    World("day", 6),
    World("user", 12),
    World("user", 60),
)
_UNEQUAL = (World("session", 6), World("day", 6), World("user", 40))
# So many trials share one promise, which is made from a month of logs of their own.
_TRIALS_A_PROMISE = 20
# A trial whose verdict has been withheld so many times is given up, as its advice says.
_PATIENCE = 3


def named_winner(run: Run, units: float = math.inf) -> str | None:
    """The first arm to be named, by the time that so many units are in."""
    means, withheld = run.daily_means(), 0
    winners = decide(means, run.world.min_gain, Config().estimation.min_sessions).winner
    has_news = np.diff(means.sessions.sum(1), prepend=0) > 0
    for look in np.flatnonzero((winners >= 0) & (means.units.sum(1) <= units) & has_news):
        trial = run.trial(int(look))
        if trial.conclusion is Verdict.WINNER:
            return trial.leader
        withheld += trial.conclusion is Verdict.WITHHELD
        if run.world.steered and withheld == _PATIENCE:
            break
    return None


def promise(world: World, seed: int) -> TrialPlan:
    history = Run(replace(world, gap=0), USER_DAYS, seed).trial(USER_DAYS).history
    return Planner(history, Config(), "first_pass", (0.5, 0.5), world.min_gain).plan(
        world.unit, _GAP
    )


def finds_gap(world: World, promised: int, seed: int) -> bool:
    units, world = int(_ALLOWANCE * promised), replace(world, gap=_GAP)
    if world.unit == "user":
        return named_winner(Run(replace(world, people=units), USER_DAYS, seed)) == "a"
    a_day = world.people * (world.sessions_a_day if world.unit == "session" else 1)
    return named_winner(Run(world, int(3 * units / a_day) + 7, seed), units) == "a"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    seeds = range(args.seed * 10**6, args.seed * 10**6 + args.trials)
    print("Equal arms, with a look on each of 365 days (182 by user): ever names a winner")
    for world in _EQUAL:
        days = 182 if world.unit == "user" else 365
        share = np.mean([named_winner(Run(world, days, seed)) is not None for seed in seeds])
        print(f"  by {world.unit:8}{world.people:3} people  {share:6.1%}", flush=True)
    print(f"A gap of {100 * _GAP:.0f} points: found by {_ALLOWANCE} times the promised size")
    for world in _UNEQUAL:
        plans = [promise(world, seed + args.trials) for seed in seeds[::_TRIALS_A_PROMISE]]
        sizes = np.repeat([plan.units for plan in plans], _TRIALS_A_PROMISE)
        share = np.mean([finds_gap(world, *each) for each in zip(sizes, seeds, strict=False)])
        print(f"  by {world.unit:8}{np.median(sizes):5.0f} promised  {share:6.1%}", flush=True)
    plans = [promise(World("user", 12), seed) for seed in seeds[::_TRIALS_A_PROMISE]]
    print(f"Teams of 12 told that they are too few: {np.mean([bool(p.people) for p in plans]):.0%}")
    print("Equal arms, and a fifth of tasks chosen to suit: names a winner within 182 days")
    for visibility in (2, 1, 0):
        world = World("session", 6, steered=0.2, visibility=visibility)
        few = seeds[: max(args.trials // 10, 1)]
        share = np.mean([named_winner(Run(world, 182, seed)) is not None for seed in few])
        print(f"  hard requests longer by {visibility} deviations  {share:6.1%}", flush=True)
    print(f"{time.process_time():.0f} CPU seconds")


if __name__ == "__main__":
    main()
