"""Fits netlift/metrics/task_model.toml to the model-labelled turns of task_turns.jsonl.

python training/fit_task_model.py CLONES

CLONES holds a clone of each repository that the labels point at, as OWNER/NAME. Needs the `bench`
extra.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import polars as pl
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from netlift import read_logs
from netlift.intent.classifier import Classifier
from netlift.metrics.build import build_user_turns
from netlift.metrics.task_model import EFFECTS, TaskModel
from netlift.metrics.timeline import Timeline
from netlift.metrics.turn_effects import effect_by_rule, labelled_turns
from netlift.metrics.turn_features import features_of
from netlift.settings.intent import IntentSettings

LABELS = Path(__file__).with_name("task_turns.jsonl")
WEIGHTS = Path(__file__).parents[1] / "netlift/metrics/task_model.toml"
EFFECT_OF_LABEL = {
    "new": "opens",
    "pushback": "pushback",
    "give_up": "pushback",
    "accept": "accepts",
    "wrap_up": "accepts",
    "continue": "continues",
    "housekeeping": "continues",
}
# These were chosen on the seven repositories of ../shared/teams that are not set aside.
REGULARIZATION = 0.03
OFFSETS = {"opens": 0.7, "pushback": 0.3, "accepts": 0.5, "continues": 0.0}
# A feature must be common to several teams, which also keeps any one person's words out.
MIN_REPOSITORIES = 4


def read_transcripts(clones: Path) -> pl.DataFrame:
    """The events of the labelled sessions, each as one sitting."""
    sessions = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "transcript.jsonl")
        for row in pl.read_ndjson(LABELS).iter_rows(named=True):
            show = ["git", "-C", clones / row["repo"], "show", f"{row['commit']}:{row['path']}"]
            path.write_bytes(subprocess.check_output(show))
            events = read_logs(path).sort("timestamp", maintain_order=True)
            sessions.append(events.with_row_index("position"))
    return pl.concat(sessions).with_columns(
        day=pl.col("timestamp").min().over("session_id").dt.date(),
        event_id=pl.int_range(pl.len()).cast(pl.String),
        sitting_id="session_id",
        is_undated=False,
    )


def examples(events: pl.DataFrame, user_turns: pl.DataFrame) -> pl.DataFrame:
    """The `repo`, `features` and `effect` of each labelled turn that the model would decide."""
    labels = (
        pl.read_ndjson(LABELS)
        .explode("times", "labels")
        .select(
            "repo",
            "session_id",
            timestamp=pl.col("times").str.to_datetime(time_zone="UTC"),
            effect=pl.col("labels").replace_strict(EFFECT_OF_LABEL),
        )
        .unique(("session_id", "timestamp"), keep="none", maintain_order=True)
    )
    with Timeline(events) as timeline:
        turns = labelled_turns(timeline.events, user_turns).filter("has_words", "is_coding")
    return (
        turns.with_columns(features_of(turns))
        .filter(effect_by_rule().is_null(), pl.col("all_steps") > 0)
        .join(events.select("event_id", "session_id", "timestamp"), on="event_id")
        .join(labels, on=("session_id", "timestamp"))
        .sort("event_number")
        .select("repo", "features", "effect")
    )


def fit(rows: pl.DataFrame) -> TaskModel:
    spread = rows.explode("features").group_by("features").agg(pl.n_unique("repo"))
    names = spread.filter(pl.col("repo") >= MIN_REPOSITORIES)["features"].sort().to_list()
    present = CountVectorizer(analyzer=list, vocabulary=names).transform(rows["features"].to_list())
    classes = rows["effect"].cast(pl.Enum(EFFECTS)).to_physical()
    fitted = LogisticRegression(C=REGULARIZATION, max_iter=1000).fit(present, classes)
    intercepts = fitted.intercept_ + [OFFSETS[effect] for effect in EFFECTS]
    weights = fitted.coef_.T.round(3).tolist()
    return TaskModel(intercepts.round(3).tolist(), dict(zip(names, weights, strict=True)))


def as_toml(model: TaskModel) -> str:
    lines = [
        f"# Made by training/fit_task_model.py. Each list is: {', '.join(EFFECTS)}.",
        f"intercepts = {model.intercepts}",
        "",
        "[weights]",
        *(f"{json.dumps(name, ensure_ascii=False)} = {row}" for name, row in model.weights.items()),
    ]
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    events = read_transcripts(parser.parse_args().clones)
    rows = examples(events, build_user_turns(events, Classifier(IntentSettings())))
    model = fit(rows)
    WEIGHTS.write_text(as_toml(model), encoding="utf-8")
    print(f"{rows.height} turns, {len(model.weights)} features")


if __name__ == "__main__":
    main()
