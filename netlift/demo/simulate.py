"""Writes simulated agent logs in which each model's true effect is known."""

import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import chain
from pathlib import Path
from random import Random

import msgspec
import numpy as np

from netlift.core.errors import InputError
from netlift.demo import world
from netlift.demo.scenarios import draw_scenarios
from netlift.demo.session_writer import SessionWriter
from netlift.demo.transcript import Event
from netlift.demo.truth import true_gains

BATCH_SESSIONS = 5_000
DUPLICATE_RATE = 0.005
# Questions and go-aheads a session. The second brings a session to about five follow-ups.
ASIDE_RATE = 0.8
BENCHMARK_ASIDE_RATE = 2.6


@dataclass(frozen=True)
class Truth:
    """What the logs really hold. The files have `events + duplicates + damaged` lines."""

    gains: dict[str, dict[str, float]]  # By metric, then model, as fractions.
    secrets: tuple[str, ...]
    sessions: int
    events: int
    duplicates: int
    damaged: int = 0


def simulate(
    folder: Path,
    *,
    sessions: int,
    seed: int = 0,
    days: int = 14,
    last_day: date,
    distinct_follow_ups: bool = False,
) -> Truth:
    """Writes a file for each of `days` days into `folder`, and the first day's a second time.

    Files of the same names are replaced; others are left alone. With `distinct_follow_ups` no two
    follow-ups read alike, so that no cache can flatter a benchmark.
    """
    for name, value, least in (("sessions", sessions, 1), ("days", days, 1), ("seed", seed, 0)):
        if value < least:
            raise InputError(f"{name} must be at least {least}, not {value}.")
    users = world.draw_users(np.random.default_rng(seed))
    aside_rate = BENCHMARK_ASIDE_RATE if distinct_follow_ups else ASIDE_RATE
    # Seeded by the date too, so that runs for different days share no session id.
    rng = np.random.default_rng([seed, last_day.toordinal()])
    text_rng = Random(int(rng.integers(2**63)))
    writer = SessionWriter(text_rng, users, distinct_follow_ups)

    def sessions_of(day: date, count: int) -> Iterator[list[Event]]:
        for done in range(0, count, BATCH_SESSIONS):
            situations = world.draw_situations(rng, users, min(BATCH_SESSIONS, count - done))
            models = world.route(rng, situations)
            scenarios = draw_scenarios(rng, users, situations, models, aside_rate)
            yield from writer.sessions(day, situations, models, scenarios)

    folder.mkdir(parents=True, exist_ok=True)
    lines: Counter[str] = Counter()
    for number in range(min(days, sessions)):
        day = last_day - timedelta(days=min(days, sessions) - 1 - number)
        path = folder / f"agent-{day}.jsonl"
        events = chain.from_iterable(sessions_of(day, len(range(number, sessions, days))))
        # The first file stays whole, since damage in it would be counted again in its copy.
        written = _write_file(path, events, text_rng, is_damaged=number % 4 == 1)
        lines += written
        if number == 0:
            shutil.copyfile(path, folder / f"agent-{day}-exported-again.jsonl")
            lines["duplicates"] += written.total()
    return Truth(
        gains=true_gains(users, aside_rate, seed),
        secrets=tuple(writer.secrets),
        sessions=sessions,
        **lines,
    )


def _write_file(
    path: Path, events: Iterable[Event], rng: Random, *, is_damaged: bool
) -> Counter[str]:
    """Writes events as a careless exporter would, and counts the lines by kind."""
    lines: Counter[str] = Counter()
    with path.open("wb") as file:
        for event in events:
            line = msgspec.json.encode(event) + b"\n"
            if is_damaged and lines["events"] == 1:
                # A write that broke off and was tried again, so no event is lost.
                file.write(line[: len(line) // 2] + b"\n")
                lines["damaged"] += 1
            file.write(line)
            lines["events"] += 1
            if rng.random() < DUPLICATE_RATE:
                file.write(line)
                lines["duplicates"] += 1
    return lines
