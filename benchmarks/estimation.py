"""The simulation study of the estimators. Prints the tables of docs/simulations.md."""

import argparse
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from benchmarks.estimation_worlds import WORLDS, World, leaving_silently, misclassified, simulate
from netlift.causal.ranking import rank_segments
from netlift.settings.config import Config
from netlift.settings.estimation import METHODS, UNCERTAINTIES

LARGE, SMALL = 17_500, 300
_Table = Iterator[dict[str, str]]
_COVERS = pl.col("truth").is_between(pl.col("net_gain_low"), pl.col("net_gain_high"))


def ranked(world: World, segments: pl.DataFrame | None = None, **scope: Any) -> pl.DataFrame:
    """Result rows beside the true gain among the models that were ranked together."""
    data = world.segments if segments is None else segments
    rows = rank_segments(data, Config(), metrics=["task_success"], **scope)
    truth = pl.col("model").replace_strict(world.true_gains, return_dtype=pl.Float64)
    return rows.with_columns(truth=truth - truth.mean().over("comparison_group"))


def scores(repeats: Iterable[pl.DataFrame]) -> dict[str, float]:
    rows = pl.concat(repeats)
    estimated = rows.drop_nulls("rank").with_columns(error=pl.col("net_gain") - pl.col("truth"))
    biases = estimated.group_by("model").agg(pl.col("error").mean())["error"].to_numpy()
    return {
        "bias": float(np.abs(biases).max()),
        "coverage": estimated.select(_COVERS.mean()).item(),
        "margin": estimated.select((pl.col("net_gain_high") - pl.col("net_gain")).mean()).item(),
        "ranked": len(estimated) / len(rows),
    }


def _cells(repeats: Iterable[pl.DataFrame]) -> dict[str, str]:
    score = scores(repeats)
    return {
        "worst bias, points": f"{100 * score['bias']:.2f}",
        "coverage": f"{score['coverage']:.1%}",
        "margin, points": f"±{100 * score['margin']:.1f}",
        "ranked": f"{score['ranked']:.1%}",
    }


def _worlds(worlds: Iterable[str], sessions: int, seeds: range) -> _Table:
    for world in worlds:
        yield {"world": world} | _cells(ranked(simulate(world, sessions, seed)) for seed in seeds)


def _separation(seeds: range) -> _Table:
    gains, apart = np.array([0.051, 0.009, -0.02, -0.04]), []
    for seed in seeds:
        rows = ranked(simulate("randomized", LARGE, seed, gains=gains)).sort("model")
        apart.append(rows["rank_worst"][0] == 1)
    yield {"gains": "+5.1, +0.9, -2.0, -4.0", "+5.1 alone can rank first": f"{np.mean(apart):.1%}"}


def _silence(seeds: range) -> _Table:
    warned: dict[str, list[bool]] = {}
    for seed in seeds:
        world = simulate("no_effect", LARGE, seed)
        for name, chances in (("40% on one, else 10%", (0.1,) * 3 + (0.4,)), ("20%", (0.2,) * 4)):
            notes = ranked(world, leaving_silently(world, chances, seed))["note"]
            warned.setdefault(name, []).append(notes.str.contains("coverage differs").any())
    for name, hits in warned.items():
        yield {"failures that go unjudged": name, "warned": f"{np.mean(hits):.1%}"}


def _labels(seeds: range) -> _Table:
    for count in (0, 30, 150):
        worlds = ((seed, simulate("confounded", LARGE, seed)) for seed in seeds)
        cases = ((world, *misclassified(world, count, seed)) for seed, world in worlds)
        repeats = (ranked(world, segments, labelled=labels) for world, segments, labels in cases)
        yield {"labelled sessions a model": str(count)} | _cells(repeats)


def _methods(seeds: range) -> _Table:
    for method in METHODS[1:]:
        repeats = (ranked(simulate("confounded", LARGE, seed), method=method) for seed in seeds)
        yield {"method": method} | _cells(repeats)


def _uncertainty(seeds: range) -> _Table:
    for uncertainty in UNCERTAINTIES:
        repeats = [ranked(simulate("no_effect", 2000, s), uncertainty=uncertainty) for s in seeds]
        alarms = np.mean([(rows["p_value"] < 0.05).any() for rows in repeats])
        coverage = _cells(repeats)["coverage"]
        yield {"uncertainty": uncertainty, "coverage": coverage, "any p < 0.05": f"{alarms:.1%}"}


def _daily_looks(seeds: range) -> _Table:
    looks = []
    for seed in seeds:
        world = simulate("no_effect", 2800, seed)
        for day in world.segments["day"].unique():
            rows = ranked(world, world.segments.filter(pl.col("day") <= day))
            looks.append(rows.drop_nulls("rank").with_columns(seed=seed))
    for name in ("net_gain", "anytime"):
        misses = (pl.col(f"{name}_low") > 0) | (pl.col(f"{name}_high") < 0)
        ever = pl.concat(looks).group_by("seed", "model").agg(ever=misses.any())["ever"].to_numpy()
        yield {"interval": name, "ever misses in 28 daily looks": f"{ever.mean():.1%}"}


# Each table, and the share of the repeats that it gets.
_TABLES: dict[str, tuple[Callable[[range], _Table], float]] = {
    **{world: (partial(_worlds, [world], LARGE), 1) for world in WORLDS},
    "small": (partial(_worlds, WORLDS, SMALL), 1),
    "separation": (_separation, 0.4),
    "silence": (_silence, 0.2),
    "labels": (_labels, 0.3),
    "methods": (_methods, 0.1),
    "uncertainty": (_uncertainty, 0.4),
    "looks": (_daily_looks, 0.1),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=_TABLES, default=list(_TABLES))
    parser.add_argument("--repeats", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=10_000)
    args = parser.parse_args()
    for name in args.tables:
        table, share = _TABLES[name]
        repeats = max(round(share * args.repeats), 2)
        print(f"\n{name}, {repeats} repeats\n")
        for index, row in enumerate(table(range(args.first_seed, args.first_seed + repeats))):
            for cells in (row, ["---"] * len(row), row.values())[0 if index == 0 else 2 :]:
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
