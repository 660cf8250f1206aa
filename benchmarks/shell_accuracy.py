"""Scores the shell judge on labelled real calls, beside a naive baseline.

python -m benchmarks.shell_accuracy [--split held-out|development] [LABELS]
"""

import argparse
import hashlib
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from netlift import judge_shell
from netlift.core.verdicts import VERDICTS

LABELS = Path("../shared/labels/shell.jsonl")
RESAMPLES = 4000
Verdicts = NDArray[np.str_]


def is_held_out(repository: str) -> bool:
    """Three eighths of all names. No rule may be written from these repositories' calls."""
    return hashlib.sha256(repository.encode()).digest()[0] < 96


def read_split(path: Path, held_out: bool) -> pl.DataFrame:
    calls = pl.read_ndjson(path, infer_schema_length=None)
    return calls.filter(pl.Series([is_held_out(name) == held_out for name in calls["repo"]]))


def naive_verdicts(calls: pl.DataFrame) -> Verdicts:
    """A non-zero exit or the word "error" is the model's, minus missing packages and network."""
    output = pl.col("output")
    has_failed = pl.col("exit_code").ne_missing(0) | output.str.contains("(?i)error")
    outside = "(?i)command not found|no module named|cannot find module|resolve host|connection"
    verdict = (
        pl.when(~has_failed)
        .then(pl.lit("ok"))
        .when(output.str.contains(outside))
        .then(pl.lit("environment"))
        .otherwise(pl.lit("model_error"))
    )
    return np.array(calls.select(verdict).to_series().to_list())


def scores(truth: Verdicts, judged: Verdicts) -> dict[str, float]:
    is_error, is_blamed = truth == "model_error", judged == "model_error"
    hits = np.sum(is_error & is_blamed)
    return {
        "accuracy": float(np.mean(truth == judged)),
        "model_error precision": float(hits / max(is_blamed.sum(), 1)),
        "model_error recall": float(hits / max(is_error.sum(), 1)),
        "model_error F1": float(2 * hits / max(is_error.sum() + is_blamed.sum(), 1)),
    }


def intervals(truth: Verdicts, judged: Verdicts, groups: NDArray[np.int64]) -> list[str]:
    """95% percentile intervals, from resampling whole groups."""
    members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    draws = np.random.default_rng(0).integers(len(members), size=(RESAMPLES, len(members)))
    samples = (np.concatenate([members[group] for group in draw]) for draw in draws)
    values = [list(scores(truth[rows], judged[rows]).values()) for rows in samples]
    return [f"{low:.2f} to {high:.2f}" for low, high in np.quantile(values, [0.025, 0.975], 0).T]


def print_scores(title: str, truth: Verdicts, judged: Verdicts, repositories: Verdicts) -> None:
    by_call = intervals(truth, judged, np.arange(len(truth)))
    by_repository = intervals(truth, judged, np.unique(repositories, return_inverse=True)[1])
    print(f"\n{title:<24}score  by call       by repository")
    for at, (name, value) in enumerate(scores(truth, judged).items()):
        print(f"{name:<24}{value:.3f}  {by_call[at]}  {by_repository[at]}")


def print_confusion(truth: Verdicts, judged: Verdicts) -> None:
    print("\nlabel \\ judged" + "".join(f"{verdict:>14}" for verdict in VERDICTS))
    for label in VERDICTS:
        counts = (np.sum((truth == label) & (judged == verdict)) for verdict in VERDICTS)
        print(f"{label:<14}" + "".join(f"{count:>14}" for count in counts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", nargs="?", type=Path, default=LABELS)
    parser.add_argument("--split", choices=("held-out", "development"), default="held-out")
    args = parser.parse_args()
    calls = read_split(args.labels, held_out=args.split == "held-out")
    truth, repositories = (np.array(calls[name].to_list()) for name in ("verdict", "repo"))
    judged = np.array(judge_shell(calls)["verdict"].to_list())
    print(f"{args.split}: {len(calls)} calls from {len(set(repositories))} repositories")
    print_scores("netlift", truth, judged, repositories)
    print_scores("naive baseline", truth, naive_verdicts(calls), repositories)
    print_confusion(truth, judged)


if __name__ == "__main__":
    main()
