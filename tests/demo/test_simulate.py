import json
import re
from collections import Counter, defaultdict
from datetime import date
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from netlift.core.errors import InputError
from netlift.demo import world
from netlift.demo.phrases import CALLS, PHRASES
from netlift.demo.simulate import ASIDE_RATE, simulate
from netlift.demo.truth import true_gains

LAST_DAY = date(2026, 3, 14)
POOLS = [
    *PHRASES.reactions.items(),
    *PHRASES.coding_reactions.items(),
    ("wrap_up", PHRASES.wrap_ups),
]
POOL_OF = {text: pool for pool, texts in POOLS for text in texts}
VERDICT_OF = {call.command: name for name, calls in CALLS.items() for call in calls}
CORRECTIONS = {"correction", "reminder"}
PUSHBACK = CORRECTIONS | {"failure", "complaint", "down", "interrupt", "give_up"}
ACCEPTANCES = {"confirm": "thanks", "praise": "thanks", "up": "thumb", "wrap_up": "wrap_up"}
CREDIT = {
    "unjudged": 1,
    "clean": 1,
    "recovered": 1,
    "moved_on": 0.5,
    "unconfirmed": 0.5,
    "abandoned": 0,
}


def read_sessions(folder):
    sessions, lines = defaultdict(dict), Counter()
    for path in sorted(folder.iterdir()):
        for line in path.read_text().splitlines():
            try:
                event = json.loads(line)
            except json.JSONDecodeError:
                lines["damaged"] += 1
                continue
            events = sessions[event["session_id"]]
            lines["duplicates" if event["event_id"] in events else "events"] += 1
            events[event["event_id"]] = event
    return [list(events.values()) for events in sessions.values()], lines


def follow_ups(sessions):
    return [e["text"] for events in sessions for e in events[1:] if e["role"] == "user"]


def tasks_of(reactions, is_answered):
    """The state and the ending of each task."""
    starts = [index for index, reaction in enumerate(reactions) if reaction == "request"]
    for start, end in pairwise([*starts, None]):
        has_pushback, last = not PUSHBACK.isdisjoint(reactions[start:end]), reactions[start:end][-1]
        if last in ACCEPTANCES:
            yield "recovered" if has_pushback else "clean", ACCEPTANCES[last]
        elif end:
            yield "moved_on" if has_pushback else "clean", "request"
        elif last == "give_up" or not is_answered:
            yield "abandoned", "given_up"
        else:
            yield "unconfirmed" if has_pushback else "unjudged", "silence"


def score(events):
    """A session's metrics from its text alone, as a perfect classifier would find them."""
    reactions = [
        e.get("feedback") or POOL_OF.get(e["text"], "request")
        for e in events
        if e["role"] in ("user", "feedback")
    ]
    states, endings = zip(*tasks_of(reactions, events[-1]["role"] != "user"), strict=True)
    verdicts = [reaction for reaction in reactions if reaction != "question"]
    uptake = [
        after not in PUSHBACK for before, after in pairwise(verdicts) if before in CORRECTIONS
    ]
    calls = Counter(VERDICT_OF.get(e["tool_input"], "ok") for e in events if "exit_code" in e)
    counted = calls.total() - calls["environment"]
    turns = sum(e["role"] == "user" for e in events)
    return {
        "model": events[1]["model"],
        "size": events[0]["attributes"]["size"],
        "task_type": events[0]["task_type"],
        "states": list(states),
        "endings": list(endings),
        "turns": turns,
        "steps": sum(e["role"] == "tool" for e in events),
        "first_pass": sum(state in ("clean", "unjudged") for state in states) / len(states),
        "task_success": sum(map(CREDIT.get, states)) / len(states),
        "steerability": 1 - sum(r in CORRECTIONS for r in reactions) / turns,
        "correction_uptake": sum(uptake) / len(uptake) if uptake else None,
        "shell_reliability": 1 - calls["model_error"] / counted if counted else None,
    }


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    truth = simulate(folder, sessions=20_000, last_day=LAST_DAY)
    return truth, *read_sessions(folder)


@pytest.fixture(scope="module")
def scores(run):
    return pl.DataFrame([score(events) for events in run[1]], infer_schema_length=None)


def test_the_counts_are_those_of_the_files(run):
    truth, sessions, lines = run
    assert len(sessions) == truth.sessions == 20_000
    assert lines == {"events": truth.events, "duplicates": truth.duplicates, "damaged": 4}
    assert truth.damaged == 4
    assert 20 < truth.events / truth.sessions < 28
    days = {events[0]["timestamp"][:10] for events in sessions}
    assert (len(days), max(days)) == (14, "2026-03-14")


@pytest.mark.parametrize(
    ("metric", "tolerance"),
    [
        ("task_success", 0.015),
        ("first_pass", 0.015),
        ("steerability", 0.007),
        ("shell_reliability", 0.007),
        ("correction_uptake", 0.035),
    ],
)
def test_adjusting_the_written_logs_finds_the_truth(run, scores, metric, tolerance):
    strata = ["size", "task_type"]
    # Steerability is a ratio of totals, so there a session weighs as much as it has turns.
    weight = pl.col("turns") if metric == "steerability" else pl.lit(1)
    levels = (
        scores.with_columns(weight=weight, stratum_size=pl.len().over(strata))
        .drop_nulls(metric)
        .with_columns(pl.col("weight") * pl.col("stratum_size") / pl.len().over("model", *strata))
        .group_by("model")
        .agg(pl.col(metric).dot("weight") / pl.sum("weight"))
    )
    gains = levels.with_columns(pl.col(metric) - pl.col(metric).mean())
    assert dict(gains.rows()) == pytest.approx(run[0].gains[metric], abs=tolerance)


def test_raw_rates_put_the_worst_model_above_the_best(run, scores):
    gains = run[0].gains["task_success"]
    assert list(gains.values()) == pytest.approx([-0.06, -0.02, 0.02, 0.06], abs=0.005)
    raw = dict(scores.group_by("model").agg(pl.col("task_success").mean()).rows())
    assert raw[min(gains, key=gains.get)] > raw[max(gains, key=gains.get)] + 0.01


def test_every_state_occurs(scores):
    assert set(scores["states"].explode()) == set(CREDIT)


def test_tasks_end_mostly_in_a_request_a_commit_or_silence(scores):
    shares = dict(scores["endings"].explode().value_counts(normalize=True).rows())
    assert min(shares["request"], shares["wrap_up"], shares["silence"]) > 0.25
    assert shares["thanks"] + shares["thumb"] < 0.1
    assert shares["given_up"] < 0.02


def test_sessions_end_as_labelled_real_ones_do(scores, shared):
    lines = (shared / "teams" / "tasks.jsonl").read_text().splitlines()
    real = pl.Series([task["ending"] for line in lines for task in json.loads(line)["tasks"]])
    endings = scores["endings"].explode()
    assert len(endings) / scores.height == pytest.approx(len(real) / len(lines), abs=0.3)
    silent = real.str.starts_with("unknown").mean()
    assert (endings == "silence").mean() == pytest.approx(silent, abs=0.04)
    assert (endings == "given_up").mean() == pytest.approx((real == "given_up").mean(), abs=0.01)


def test_the_number_of_tasks_barely_depends_on_the_model(scores):
    tasks = scores.group_by("model").agg(pl.col("states").list.len().mean())["states"]
    assert tasks.max() - tasks.min() < 0.08


def test_large_tasks_take_more_steps(scores):
    steps = dict(scores.group_by("size").agg(pl.col("steps").mean()).rows())
    assert steps["small"] < steps["medium"] < steps["large"]


def test_there_is_little_to_classify(run):
    pairs = set()
    for events in run[1]:
        tail = None
        for event in events[1:]:
            if event["role"] == "assistant":
                tail = event["text"]
            elif event["role"] == "user":
                pairs.add((tail, event["text"]))
    assert 100 < len(pairs) < 1_500


def test_the_truth_barely_depends_on_its_seed():
    users = world.draw_users(np.random.default_rng(0))
    first, second = (true_gains(users, ASIDE_RATE, seed) for seed in (1, 2))
    for metric, gains in first.items():
        tolerance = 0.006 if metric == "correction_uptake" else 0.002
        assert gains == pytest.approx(second[metric], abs=tolerance)


def test_the_seed_settles_every_byte_and_the_secrets_are_in_the_logs(tmp_path):
    def written(name, seed):
        truth = simulate(tmp_path / name, sessions=300, seed=seed, last_day=LAST_DAY)
        return truth, "".join(path.read_text() for path in sorted((tmp_path / name).iterdir()))

    truth, text = written("first", 3)
    assert written("again", 3) == (truth, text)
    assert truth.secrets
    assert all(secret in text for secret in truth.secrets)
    assert not set(written("other", 4)[0].secrets) & set(truth.secrets)


def test_benchmark_follow_ups_are_all_distinct(tmp_path):
    simulate(tmp_path, sessions=1_000, days=1, last_day=LAST_DAY, distinct_follow_ups=True)
    texts = follow_ups(read_sessions(tmp_path)[0])
    assert len(set(texts)) == len(texts) == pytest.approx(5_000, rel=0.08)


@pytest.mark.parametrize(("name", "value"), [("sessions", 0), ("days", 0), ("seed", -1)])
def test_an_impossible_argument_is_named(tmp_path, name, value):
    with pytest.raises(InputError, match=name):
        simulate(tmp_path, last_day=LAST_DAY, **{"sessions": 5, name: value})


def phrases_found_in(paths):
    def normalised(text):
        return " ".join(re.findall(r"\w+", text.casefold()))

    rows = [json.loads(line) for path in paths for line in path.read_bytes().splitlines() if line]
    assert len(rows) > 1_000
    corpus = "\n".join(f" {normalised(row['text'])} " for row in rows)
    pools = [*(texts for _, texts in POOLS), *PHRASES.next_requests.values()]
    pools += [*PHRASES.openers.values(), PHRASES.details]
    phrases = (normalised(text) for pool in pools for text in pool)
    # Everybody types "commit and push" or "ok go".
    return [phrase for phrase in phrases if len(phrase.split()) > 3 and f" {phrase} " in corpus]


def test_no_phrase_is_in_the_training_corpus():
    corpus = Path(__file__).parents[2] / "training" / "corpus"
    assert phrases_found_in(corpus.rglob("*.jsonl")) == []


def test_no_phrase_is_among_the_real_turns(shared):
    labels = shared / "labels"
    assert phrases_found_in([labels / "turns.jsonl", labels / "openers.jsonl"]) == []
