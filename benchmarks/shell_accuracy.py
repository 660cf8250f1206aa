"""Scores the shell judge on labelled real calls, beside a naive baseline.

python -m benchmarks.shell_accuracy [--held-out TEAMS]

Without TEAMS, which `shell_sample` describes, it scores the calls that the rules were tuned on.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from benchmarks.shell_sample import TUNING_LABELS, read_labelled
from netlift import judge_shell
from netlift.core.verdicts import VERDICTS
from netlift.settings.shell import ShellSettings
from netlift.shell.judge import judge_calls

RESAMPLES = 4000
Verdicts = NDArray[np.str_]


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


def print_scores(title: str, calls: pl.DataFrame, judged: Verdicts, cluster: str) -> None:
    truth = calls["verdict"].to_numpy().astype(str)
    by_call = intervals(truth, judged, np.arange(len(truth)))
    by_cluster = intervals(truth, judged, calls[cluster].rank("dense").to_numpy())
    print(f"\n{title:<24}score  by call       by {cluster}")
    for at, (name, value) in enumerate(scores(truth, judged).items()):
        print(f"{name:<24}{value:.3f}  {by_call[at]}  {by_cluster[at]}")


def print_confusion(truth: Verdicts, judged: Verdicts) -> None:
    print("\nlabel \\ judged" + "".join(f"{verdict:>14}" for verdict in VERDICTS))
    for label in VERDICTS:
        counts = (np.sum((truth == label) & (judged == verdict)) for verdict in VERDICTS)
        print(f"{label:<14}" + "".join(f"{count:>14}" for count in counts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--held-out", type=Path, metavar="TEAMS")
    teams = parser.parse_args().held_out
    if teams:
        # Three repositories are too few to resample, so their transcripts are the clusters.
        calls, cluster = read_labelled(teams).rename({"path": "transcript"}), "transcript"
        judgments = judge_calls(calls, ShellSettings())
    else:
        calls, cluster = pl.read_ndjson(TUNING_LABELS, infer_schema_length=None), "repo"
        judgments = judge_shell(calls)
    judged = judgments["verdict"].to_numpy().astype(str)
    print(f"{'held out' if teams else 'tuned on'}: {len(calls)} calls", end=", ")
    print(f"{calls[cluster].n_unique()} clusters")
    print_scores("netlift", calls, judged, cluster)
    print_scores("naive baseline", calls, naive_verdicts(calls), cluster)
    if teams:
        clear = calls.filter("is_clear")
        print_scores(f"{len(clear)} clear calls", clear, judged[calls["is_clear"]], cluster)
        print()
        rights = calls.select("repo", is_right=calls["verdict"] == judgments["verdict"])
        for (repo,), own in rights.group_by("repo", maintain_order=True):
            print(f"{repo}: {own['is_right'].sum()} of {len(own)} right")
    print_confusion(calls["verdict"].to_numpy().astype(str), judged)


if __name__ == "__main__":
    main()
