"""Task F1 on the sessions of training/task_turns.jsonl, cross-validated over their owners.

python -m benchmarks.task_accuracy CLONES

Each fold fits the task model anew, but not the intent model. Needs the `bench` extra.
"""

import argparse
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from unittest.mock import patch

import polars as pl
from sklearn.model_selection import GroupKFold

from netlift.intent.classifier import Classifier
from netlift.metrics import turn_effects
from netlift.metrics.build import build_tasks, build_user_turns
from netlift.settings.config import Config
from training.fit_task_model import LABELS, examples, fit, read_transcripts

_FOLDS = 5


def labelled_tasks(labels: Sequence[str]) -> dict[int, str]:
    """The state of each task of a session, by the number of the turn that opens it."""
    starts = [turn for turn, label in enumerate(labels) if label == "new"]
    ends = [*starts[1:], len(labels)] if starts else []
    return {
        start: _state(labels[start:end], has_next=end < len(labels))
        for start, end in zip(starts, ends, strict=True)
    }


def _state(labels: Sequence[str], *, has_next: bool) -> str:
    verdicts = [label for label in labels if label not in ("continue", "housekeeping")]
    if verdicts[-1] == "give_up":
        return "abandoned"
    is_settled = has_next or verdicts[-1] in ("accept", "wrap_up")
    if "pushback" in verdicts or "give_up" in verdicts:
        return "recovered" if is_settled else "unconfirmed"
    return "clean" if is_settled else "unjudged"


def _counts(sessions: pl.DataFrame, tasks: pl.DataFrame) -> Counter[str]:
    """Tasks labelled, found, opened at the right turn, and right in their ending too."""
    counts = Counter(found=tasks.height)
    for session_id, times, labels in sessions.select("session_id", "times", "labels").rows():
        moments, truth = list(map(datetime.fromisoformat, times)), labelled_tasks(labels)
        counts["labelled"] += len(truth)
        own = tasks.filter(session_id=session_id).sort("started_at")
        for started_at, state in own.select("started_at", "state").rows():
            wanted = truth.pop(max(0, bisect_right(moments, started_at) - 1), None)
            counts["opened"] += wanted is not None
            # Both are accepted after pushback.
            counts["right"] += wanted == state.replace("moved_on", "recovered")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    events, config = read_transcripts(parser.parse_args().clones), Config()
    user_turns = build_user_turns(events, Classifier(config.intent))
    rows, sessions, counts = examples(events, user_turns), pl.read_ndjson(LABELS), Counter[str]()
    owners = sessions["repo"].str.split("/").list.first()
    for _, places in GroupKFold(_FOLDS).split(sessions, groups=owners):
        unseen = sessions[places]
        model = fit(rows.join(unseen, on="repo", how="anti"))
        own = events.join(unseen, on="session_id", how="semi", maintain_order="left")
        with patch.object(turn_effects, "shipped_model", return_value=model):
            counts += _counts(unseen, build_tasks(own, user_turns, config))
    size = (counts["found"] + counts["labelled"]) / 2
    print(
        f"{counts['labelled']:,} labelled tasks: task F1 {counts['right'] / size:.3f}, "
        f"where tasks open {counts['opened'] / size:.3f}, "
        f"how they end {counts['right'] / counts['opened']:.3f}"
    )


if __name__ == "__main__":
    main()
