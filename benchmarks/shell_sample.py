"""Draws real shell calls to label, and finds the labelled ones again.

python -m benchmarks.shell_sample TEAMS > unlabelled.jsonl

TEAMS holds the transcripts, as `../shared/teams/unpack.py --labelled` lays them out. What is
printed holds their text and no verdicts: keep it out of the repository.
"""

import argparse
import random
from pathlib import Path

import polars as pl

from netlift import read_logs
from netlift.metrics.actions import command_of_call, output_of_call

SESSIONS = Path("../shared/teams/tasks.jsonl")
TUNING_LABELS = Path("../shared/labels/shell.jsonl")
# Only pointers and verdicts, all model-labelled. No rule may be written from these calls.
LABELS = Path(__file__).with_name("shell_held_out.jsonl")
REPOSITORIES = ("EntityProcess/agentv", "blittle/pressy", "raman325/lock_code_manager")
POINTER = ("repo", "commit", "path", "call_id")
MAX_FAILED_CALLS = 80
ALARMING = "(?i)error|fail|traceback|not found|no such file|fatal|denied"


def read_calls(teams: Path, transcripts: pl.DataFrame) -> pl.DataFrame:
    """The shell calls in each `repo`, `commit` and `path`, as the pipeline's judge gets them."""
    files = transcripts.select("repo", "commit", "path").unique(maintain_order=True)
    return pl.concat(
        read_logs(teams / file["repo"] / file["path"])
        .filter("is_shell")
        .select(
            *(pl.lit(value).alias(name) for name, value in file.items()),
            "exit_code",
            "tool_status",
            call_id="event_id",
            command=command_of_call(),
            output=output_of_call(),
        )
        for file in files.iter_rows(named=True)
    )


def read_labelled(teams: Path) -> pl.DataFrame:
    """The labelled calls, with their text."""
    labels = pl.read_ndjson(LABELS)
    calls = labels.join(read_calls(teams, labels), on=POINTER, maintain_order="left")
    if len(calls) != len(labels):
        raise SystemExit(f"{teams} holds {len(calls)} of the {len(labels)} labelled calls")
    return calls


def draw(calls: pl.DataFrame) -> pl.DataFrame:
    """From each repository, four failed calls to one success with alarming words, at random."""
    tuned_on = pl.read_ndjson(TUNING_LABELS, infer_schema_length=None).select(_command_key())
    calls = (
        calls.sort(POINTER)
        .unique(["command", "output"], keep="first", maintain_order=True)
        .filter(~_command_key().is_in(tuned_on.to_series().implode()))
    )
    is_flagged = pl.col("tool_status").is_in(["error", "not_run", "interrupted", "timeout"])
    has_failed = ((pl.col("exit_code") != 0) | is_flagged).fill_null(False)
    is_alarming = ~has_failed & (pl.col("exit_code") == 0) & pl.col("output").str.contains(ALARMING)
    generator = random.Random(0)
    drawn = []
    for own in calls.partition_by("repo"):
        failed, alarming = own.filter(has_failed), own.filter(is_alarming)
        size = min(len(failed), MAX_FAILED_CALLS)
        for pool, count in ((failed, size), (alarming, round(size / 4))):
            drawn.append(pool[generator.sample(range(len(pool)), min(count, len(pool)))])
    return pl.concat(drawn)


def _command_key() -> pl.Expr:
    """What is left of a command in the tuning labels, which cut it and replace login names."""
    return pl.col("command").str.replace_all(r"/(?:Users|home)/[^/\s]+", "~").str.head(400)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("teams", type=Path)
    sessions = pl.read_ndjson(SESSIONS).filter(pl.col("repo").is_in(REPOSITORIES))
    print(draw(read_calls(parser.parse_args().teams, sessions)).write_ndjson(), end="")


if __name__ == "__main__":
    main()
