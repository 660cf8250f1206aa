"""Turns a scenario into words and tool calls. No choice made here changes a true gain."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from random import Random

from netlift.demo import world
from netlift.demo.leaks import draw_leak
from netlift.demo.phrases import CALLS, PHRASES, Call
from netlift.demo.scenarios import Ending, Scenarios
from netlift.demo.transcript import Event, Transcript
from netlift.demo.world import Ints, Situations, Users

LEAK_RATE = 0.03
PROJECTS = ("storefront", "billing", "warehouse", "helpdesk", "forecasts")
FILES = ("README.md", "src/orders.py", "src/invoice.py", "reports/summary.md", "data/stock.csv")
SOUND_VERDICTS = ("ok",) * 40 + ("benign",) * 4 + ("check_failed",) * 5 + ("timeout",)


@dataclass(frozen=True)
class Task:
    ending: int | None  # None: the user never gives a verdict.
    corrections: list[bool]  # One entry a round of pushback.
    is_thumbs_up: bool = False


class SessionWriter:
    def __init__(self, rng: Random, users: Users, distinct_follow_ups: bool) -> None:
        self.secrets: list[str] = []
        self._rng = rng
        self._users = users
        self._distinct_follow_ups = distinct_follow_ups
        self._follow_ups = 0

    def sessions(
        self, day: date, situations: Situations, models: Ints, scenarios: Scenarios
    ) -> Iterator[list[Event]]:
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
            self._session(log, task_type, size, scenarios, row)
            yield log.events

    def _session(
        self, log: Transcript, task_type: str, size: int, scenarios: Scenarios, row: int
    ) -> None:
        rng, tasks = self._rng, _tasks(scenarios, row)
        attempts = self._deal_calls(
            scenarios, row, sum(1 + len(task.corrections) for task in tasks)
        )
        details = rng.sample(PHRASES.details, 2 * size + rng.randrange(2))
        opening = [rng.choice(PHRASES.openers[task_type]), *details]
        if rng.random() < LEAK_RATE:
            opening += self._plant_leak(attempts[0])
        log.user(("\n- " if len(details) > 3 else " ").join(opening))

        aside_tasks = rng.choices(range(len(tasks)), k=scenarios.asides[row])
        for number, task in enumerate(tasks):
            if number:
                self._follow_up(log, PHRASES.next_requests[task_type])
            for _ in range(aside_tasks.count(number)):
                self._aside(log)
            self._task(log, task, size, attempts)

    def _plant_leak(self, calls: list[Call]) -> list[str]:
        """Makes a shell call print a secret, or returns a sentence in which the user pastes it."""
        secret, call = draw_leak(self._rng)
        self.secrets.append(secret)
        # The leak takes the place of a call that worked, so the counts of the scenario still hold.
        if calls and calls[0] in CALLS["ok"]:
            calls[0] = call
            return []
        return [f"From my own setup, if it helps: {call.stdout}"]

    def _deal_calls(self, scenarios: Scenarios, row: int, count: int) -> list[list[Call]]:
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
        attempts: list[list[Call]] = [[] for _ in range(count)]
        for run in runs:
            rng.choice(attempts).extend(run)
        return attempts

    def _aside(self, log: Transcript) -> None:
        prompt, reaction = self._rng.choice([("plan", "proceed"), ("survey", "question")])
        self._say(log, prompt)
        self._follow_up(log, PHRASES.reactions[reaction])

    def _task(self, log: Transcript, task: Task, size: int, attempts: list[list[Call]]) -> None:
        """Writes a task, each of whose attempts takes its shell calls off `attempts`."""
        for number, is_correction in enumerate(task.corrections, start=1):
            self._attempt(log, size, attempts.pop(0))
            is_final = task.ending == Ending.GAVE_UP and number == len(task.corrections)
            self._push_back(log, is_correction, is_repeat=number > 1, is_final=is_final)
        self._attempt(log, size, attempts.pop(0))
        if task.is_thumbs_up:
            log.feedback("up")
        elif task.ending == Ending.CONFIRMED:
            pool = "praise" if self._rng.random() < 0.3 else "confirm"
            self._follow_up(log, PHRASES.reactions[pool])
            self._say(log, "sign_off")

    def _attempt(self, log: Transcript, size: int, calls: list[Call]) -> None:
        for path in self._rng.sample(FILES, self._rng.randrange(2 + size)):
            log.file_tool(self._rng.choice(("read_file", "edit_file")), path)
        for call in calls:
            log.shell(call)
        self._say(log, "delivery")

    def _push_back(
        self, log: Transcript, is_correction: bool, *, is_repeat: bool, is_final: bool
    ) -> None:
        if is_final and self._rng.random() < 0.25:
            log.feedback("down")
        elif is_correction and self._rng.random() < 0.15:
            log.feedback("interrupt")
        if is_repeat and self._rng.random() < 0.6:
            pool = "reminder" if is_correction else "complaint"
        else:
            pool = "correction" if is_correction else "failure"
        self._follow_up(log, PHRASES.reactions[pool])

    def _say(self, log: Transcript, pool: str) -> None:
        log.assistant(self._rng.choice(PHRASES.agent[pool]))

    def _follow_up(self, log: Transcript, pool: tuple[str, ...]) -> None:
        text = self._rng.choice(pool)
        self._follow_ups += 1
        log.user(f"{text} (ticket {self._follow_ups})" if self._distinct_follow_ups else text)


def _tasks(scenarios: Scenarios, row: int) -> list[Task]:
    tasks = [
        Task(
            ending,
            scenarios.is_correction[row, number, : scenarios.pushbacks[row, number]].tolist(),
            bool(scenarios.is_thumbs_up[row, number]),
        )
        for number, ending in enumerate(scenarios.ending[row].tolist())
        if ending != Ending.NOT_REACHED
    ]
    return [*tasks, Task(None, [])] if scenarios.has_silent_task[row] else tasks
