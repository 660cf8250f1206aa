"""How often a winner is named, in worlds where there is none and where there is one."""

import argparse
import runpy
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np

import netlift
from benchmarks.choice_worlds import EQUAL, GAIN, MISLEADING, World

_CASES = Path(__file__).parents[2] / "shared/cases/team_worlds.py"


def winners(world: World, seeds: Iterable[int]) -> tuple[Counter[str], Counter[str]]:
    """How often each model is first at p < 0.05, and how often each kind of evidence is given."""
    won, evidence = Counter[str](), Counter[str]()
    for seed in seeds:
        rows = netlift.rank_segments(world(np.random.default_rng(seed)), "task_success")
        best = rows.row(0, named=True)
        evidence[best["evidence"]] += 1
        won[best["model"]] += best["rank"] is not None and best["p_value"] < 0.05
    return won, evidence


def _shared_worlds() -> tuple[dict[str, World], dict[str, World]]:
    if not _CASES.exists():
        print(f"{_CASES} is absent, so its worlds are left out.")
        return {}, {}
    cases = runpy.run_path(str(_CASES))

    def as_segments(name: str, kind: str) -> World:
        return lambda random: cases["segments"](cases[kind][name](random), random)

    equal, gain = (
        {name: as_segments(name, kind) for name in cases[kind]}
        for kind in ("NO_DIFFERENCE", "REAL_GAIN")
    )
    return equal, gain


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("worlds", nargs="*", help="all by default")
    parser.add_argument("--repeats", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=50_000)
    args = parser.parse_args()
    equal, gain = _shared_worlds()
    worlds = equal | gain | EQUAL | GAIN | MISLEADING
    if unknown := set(args.worlds) - set(worlds):
        parser.error(f"there is no world {min(unknown)!r}; choose from {', '.join(worlds)}")
    print("| world | what is counted | share of repeats | evidence |\n| --- | --- | --- | --- |")
    for name in args.worlds or worlds:
        won, evidence = winners(
            worlds[name], range(args.first_seed, args.first_seed + args.repeats)
        )
        is_equal = name not in gain | GAIN
        count = won.total() if is_equal else won["b"] + won["big"]
        kinds = ", ".join(f"{kind} {n / args.repeats:.0%}" for kind, n in evidence.most_common())
        counted = "false winner" if is_equal else "gain found"
        print(f"| `{name}` | {counted} | {count / args.repeats:.1%} | {kinds} |", flush=True)


if __name__ == "__main__":
    main()
