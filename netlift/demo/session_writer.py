"""Turns a scenario into words and tool calls. No choice made here changes a true gain."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from itertools import count, islice
from random import Random

from netlift.demo import world
from netlift.demo.dialogue import Dialogue, Task
from netlift.demo.leaks import draw_leak
from netlift.demo.phrases import CALLS, PHRASES, Call
from netlift.demo.scenarios import Ending, Scenarios, count_attempts
from netlift.demo.transcript import Event, Transcript
from netlift.demo.world import Ints, Situations, Users

LEAK_RATE = 0.03
PROJECTS = ("storefront", "billing", "warehouse", "helpdesk", "forecasts")
SOUND_VERDICTS = ("ok",) * 40 + ("benign",) * 4 + ("check_failed",) * 5 + ("timeout",)


class SessionWriter:
    def __init__(self, rng: Random, users: Users, distinct_follow_ups: bool) -> None:
        self.secrets: list[str] = []
        self._rng = rng
        self._users = users
        self._ticket_numbers = count(1) if distinct_follow_ups else None

    def sessions(
        self, day: date, situations: Situations, models: Ints, scenarios: Scenarios
    ) -> Iterator[list[Event]]:
        attempts = count_attempts(scenarios.ending, scenarios.pushbacks).tolist()
        for row, user in enumerate(situations.user.tolist()):
            task_type = world.TASK_TYPES[situations.task_type[row]]
            size = int(situations.size[row])
            facts: Event = {
                "user_id": f"user-{user:03d}",
                "project": PROJECTS[user % len(PROJECTS)],
                "task_type": task_type,
                "attributes": {"size": world.SIZES[size]},
            }
            minutes = int(60 * (self._users.start_hour[user] + self._rng.uniform(0, 9)))
            start = datetime.combine(day, time(), UTC) + timedelta(minutes=minutes)
            log = Transcript(self._rng, world.MODELS[models[row]], start, facts)
            tasks = self._tasks(scenarios, row, attempts[row])
            log.user(self._opening(task_type, size, tasks[0].attempts[0]))
            Dialogue(self._rng, log, task_type, size, self._ticket_numbers).write(tasks)
            yield log.events

    def _tasks(self, scenarios: Scenarios, row: int, attempts: list[int]) -> list[Task]:
        attempts = [number for number in attempts if number]
        calls = iter(self._deal_calls(scenarios, row, sum(attempts)))
        asides = self._rng.choices(range(len(attempts)), k=scenarios.asides[row])
        return [
            Task(
                Ending(scenarios.ending[row, task]),
                scenarios.is_correction[row, task, : scenarios.pushbacks[row, task]].tolist(),
                list(islice(calls, number)),
                asides.count(task),
            )
            for task, number in enumerate(attempts)
        ]

    def _opening(self, task_type: str, size: int, first_calls: list[Call]) -> str:
        rng = self._rng
        details = rng.sample(PHRASES.details, 2 * size + rng.randrange(2))
        opening = [rng.choice(PHRASES.openers[task_type]), *details]
        if rng.random() < LEAK_RATE:
            opening += self._plant_leak(first_calls)
        return ("\n- " if len(details) > 3 else "\n").join(opening)

    def _plant_leak(self, calls: list[Call]) -> list[str]:
        """Makes a shell call print a secret, or returns a sentence in which the user pastes it."""
        secret, call = draw_leak(self._rng)
        self.secrets.append(secret)
        # The leak takes the place of a call that worked, so the counts of the scenario still hold.
        if calls and calls[0] in CALLS["ok"]:
            calls[0] = call
            return []
        return [f"From my own setup, if it helps: {call.stdout}"]

    def _deal_calls(self, scenarios: Scenarios, row: int, total: int) -> list[list[Call]]:
        """The session's shell calls, dealt among its attempts. A fix follows its error."""
        rng = self._rng
        verdicts = rng.choices(SOUND_VERDICTS, k=scenarios.sound_calls[row])
        verdicts += ["environment"] * int(scenarios.environment_errors[row])
        runs = [[rng.choice(CALLS[verdict])] for verdict in verdicts]
        errors = rng.choices(CALLS["model_error"], k=scenarios.model_errors[row])
        for number, error in enumerate(errors):
            is_fixed = number < scenarios.fixed_errors[row]
            runs.append([error, Call(error.fix)] if is_fixed else [error])
        rng.shuffle(runs)
        attempts: list[list[Call]] = [[] for _ in range(total)]
        for run in runs:
            rng.choice(attempts).extend(run)
        return attempts
