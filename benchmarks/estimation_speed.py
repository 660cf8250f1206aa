"""The cost of estimation in CPU seconds, and its agreement with DoubleML."""

import argparse
import time
from collections.abc import Callable
from datetime import timedelta
from importlib.util import find_spec
from typing import TypeVar

import numpy as np
import polars as pl

import netlift
from benchmarks.estimation_worlds import simulate, with_every_metric
from netlift.causal.ranking import rank_all_scopes
from netlift.causal.units import Floats
from netlift.settings.config import Config

_Result = TypeVar("_Result")
_SESSIONS = 17_500
_COVARIATES = ["opener_characters", "opener_lines", "opener_paths", "opener_has_error", "task_type"]


def _timed(work: Callable[[], _Result]) -> tuple[_Result, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def _month() -> None:
    segments = with_every_metric(simulate("confounded", _SESSIONS, 0), 0)
    days = segments["day"].unique().sort().to_list()
    days += [days[-1] + timedelta(days=later) for later in (1, 2)]
    windows = (segments.filter(pl.col("day").is_between(d - timedelta(days=27), d)) for d in days)
    _, seconds = _timed(lambda: [rank_all_scopes(window, Config()) for window in windows])
    print(f"{len(days)} daily windows of up to {_SESSIONS:,} segments: {seconds:.0f} CPU s")


def _doubleml_gains(frame: pl.DataFrame) -> Floats:
    from doubleml import DoubleMLAPOS, DoubleMLData
    from sklearn.ensemble import HistGradientBoostingClassifier

    covariates = frame.select(_COVARIATES).to_dummies("task_type").cast(pl.Float64).to_numpy()
    arm = frame["model"].rank("dense").to_numpy() - 1
    data = DoubleMLData.from_arrays(covariates, frame["task_success"].to_numpy(), arm)
    learner = HistGradientBoostingClassifier(max_depth=3, random_state=0)
    # DoubleML draws its folds from NumPy's global generator.
    np.random.seed(0)
    fit = DoubleMLAPOS(data, learner, learner, np.unique(arm).tolist(), n_folds=5).fit()
    gains: Floats = fit.coef - fit.coef.mean()
    return gains


def _doubleml() -> None:
    if find_spec("doubleml") is None:
        print("DoubleML is not installed; it comes with the bench extra.")
        return
    gaps, errors, seconds = [], [], []
    for seed in range(4):
        frame = simulate("confounded", _SESSIONS, seed).segments
        ours, our_time = _timed(
            lambda: netlift.net_improvement(frame, "task_success", covariates=_COVARIATES)  # noqa: B023
        )
        theirs, their_time = _timed(lambda: _doubleml_gains(frame))  # noqa: B023
        gaps.append(ours.sort("model")["net_gain"].to_numpy() - theirs)
        errors.append(ours["net_gain_se"].to_numpy())
        seconds.append((our_time, their_time))
    # The first pass pays for imports.
    our_time, their_time = np.mean(seconds[1:], axis=0)
    print(
        f"DoubleML: gains differ by at most {100 * np.abs(gaps).max():.2f} points, against a "
        f"standard error of {100 * np.mean(errors):.2f}; {their_time:.2f} CPU s against "
        f"{our_time:.2f}, {their_time / our_time:.0f} times as long"
    )


def main() -> None:
    parts = {"month": _month, "doubleml": _doubleml}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    for name in parser.parse_args().parts:
        parts[name]()


if __name__ == "__main__":
    main()
