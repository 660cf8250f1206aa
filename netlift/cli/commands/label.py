"""Label a random sample of sessions, to correct the ranking for the classifier's errors.

Label in the terminal, or --export a CSV file, fill in its `label` column and --import it. With
--judge, the model under [judge] in netlift.toml labels it.
"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from netlift.cli import options
from netlift.cli.output import say, show_frame, write_csv
from netlift.core.errors import InputError

if TYPE_CHECKING:
    import polars as pl

    from netlift.warehouse.home import Home

_GUIDE = """\
Label each turn by what it says about the agent's last work. The first that applies wins.
  1 correction  stop, undo or do it differently, however polite or partial
  2 failure     it does not work or is wrong, with no word on how to fix it
  3 confirm     accepts a result or thanks for it, even if a request follows
  4 proceed     a go-ahead or a choice, with no verdict on a result
  5 request     a next instruction, with no verdict
  6 other       a question, an answer or small talk"""
_SPEAKERS = {"earlier_prompt": "Earlier", "agent_said": "Agent", "user_said": "LABEL THIS"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_count(parser, "--sessions", 30, "sessions to draw for each model")
    parser.add_argument("--seed", type=int, default=0, help="another seed draws another sample")
    options.add_period(parser)
    way = parser.add_mutually_exclusive_group()
    way.add_argument("--export", type=Path, metavar="FILE", help="write the sample as CSV")
    way.add_argument(
        "--import", dest="sheet", type=Path, metavar="FILE", help="read a filled-in CSV file"
    )
    way.add_argument("--judge", action="store_true", help="have the LLM judge label the sample")


def run(args: argparse.Namespace) -> int:
    from netlift.cli.building import build_stale, run_lock
    from netlift.labelling.sample import draw_turns, label_counts
    from netlift.stages.labels import labels_fingerprint

    home = options.open_home(args)
    options.warn_of_missing_days(home, ["events", "user_turns"], args)
    if args.judge:
        return _judge(home, args)
    before = labels_fingerprint(home)
    if args.sheet:
        _import(home, args.sheet)
    else:
        stored = options.segments_in_period(home, args)
        turns = draw_turns(home, stored.frame, args.sessions, args.seed)
        if args.export:
            _export(turns, args.export)
        else:
            _ask(home, turns)
    show_frame(label_counts(home), "table")
    if labels_fingerprint(home) != before:
        with run_lock(home):
            build_stale(home)
    return 0


def _judge(home: Home, args: argparse.Namespace) -> int:
    from netlift.cli import building
    from netlift.core.formatting import count_of
    from netlift.labelling.by_judge import judge_sample
    from netlift.labelling.sample import label_counts

    stored = options.segments_in_period(home, args)
    with building.run_lock(home):
        sample = judge_sample(home, stored.frame, args.sessions, args.seed)
        turns, sessions = count_of(sample.turns, "turn"), count_of(sample.sessions, "session")
        say(f"A model, {home.config.judge.model}, labelled {turns} of {sessions}.")
        if sample.same_intent is not None and home.config.judge.classify == "off":
            say(
                f"It agrees with the classifier on {sample.same_intent:.0%} of intents, and on "
                f"{sample.same_pushback:.0%} as to pushback."
            )
        if sample.unlabelled:
            say(f"Left to the classifier, for no text or a refused answer: {sample.unlabelled}.")
        if sample.replaced:
            say(f"The labels of the earlier judge, {sample.replaced}, were dropped.")
        show_frame(label_counts(home), "table")
        building.build_stale(home)
        building.show_stored_leaderboard(home)
        _say_if_window_is_uncorrected(home)
        return building.exit_status(home)


def _say_if_window_is_uncorrected(home: Home) -> None:
    from netlift.queries.leaderboard import window_leaderboard

    window = window_leaderboard(home)
    if window and window.lacks_judged_sample:
        say(
            "The latest window holds too little of the sample to correct all of net_improvement. "
            f"Draw more from it: netlift label --judge --from {window.start}, with more --sessions "
            "if need be."
        )


def _export(turns: pl.DataFrame, path: Path) -> None:
    from netlift.labelling.sheet import SHEET_COLUMNS

    try:
        path.touch(mode=0o600, exist_ok=False)
    except FileExistsError:
        raise InputError(f"{path} exists and may hold labels. Name a new file.") from None
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    # The byte order mark tells Excel that this is UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as out:
        write_csv(turns.select(SHEET_COLUMNS), out)
    say(f"Wrote {turns.height} turns to {path}.\n{_GUIDE}")
    say(f"Fill in the `label` column, then run: netlift label --import {path}")


def _import(home: Home, path: Path) -> None:
    from netlift.labelling.sample import drawn_turns, save_labels
    from netlift.labelling.sheet import read_sheet

    turns = drawn_turns(home)
    labels = read_sheet(path, set(turns["turn"]))
    save_labels(home, turns, labels)
    say(f"Kept {len(labels)} labels. A session counts once all its turns have one.")


def _ask(home: Home, turns: pl.DataFrame) -> None:
    from netlift.labelling.sample import save_labels

    waiting = turns.filter(turns["label"].is_null()).to_dicts()
    if not waiting:
        say("Every turn of this sample has a label. Raise --sessions to draw more.")
        return
    say(f"{_GUIDE}\nEach answer is saved at once. Type b to go back, or q to stop.")
    index = 0
    while index < len(waiting):
        turn = waiting[index]
        say(f"\n--- {index + 1} of {len(waiting)} ---")
        for column, speaker in _SPEAKERS.items():
            say(f"{speaker}: " + (turn[column] or "(no text)").replace("\n", "\n    "))
        answer = _answer()
        if answer == "q":
            return
        if answer == "b":
            index = max(index - 1, 0)
        else:
            save_labels(home, turns, {turn["turn"]: answer})
            index += 1


def _answer() -> str:
    from netlift.labelling.sheet import parse_intent

    while True:
        say("1 correction, 2 failure, 3 confirm, 4 proceed, 5 request, 6 other, b back, q quit?")
        try:
            answer = input().strip().lower()
        except EOFError:
            return "q"
        if answer in ("b", "q"):
            return answer
        if intent := parse_intent(answer):
            return intent
