"""What a simulated user and agent say and do after the opening request."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from netlift.demo.phrases import PHRASES, Call
from netlift.demo.scenarios import Ending
from netlift.demo.transcript import Transcript

FILES = ("README.md", "src/orders.py", "src/invoice.py", "reports/summary.md", "data/stock.csv")


@dataclass(frozen=True)
class Task:
    ending: Ending
    corrections: list[bool]  # One entry a round of pushback.
    attempts: list[list[Call]]  # The shell calls of each.
    asides: int


class Dialogue:
    def __init__(
        self,
        rng: Random,
        log: Transcript,
        task_type: str,
        size: int,
        ticket_numbers: Iterator[int] | None,
    ) -> None:
        self._rng = rng
        self._log = log
        self._task_type = task_type
        self._size = size
        self._ticket_numbers = ticket_numbers
        coding = PHRASES.coding_reactions if task_type == "coding" else {}
        self._reactions = PHRASES.reactions | coding

    def write(self, tasks: list[Task]) -> None:
        requests = self._rng.sample(PHRASES.next_requests[self._task_type], len(tasks) - 1)
        self._task(tasks[0])
        for request, task in zip(requests, tasks[1:], strict=True):
            self._log.pause()
            self._type(request)
            self._task(task)

    def _task(self, task: Task) -> None:
        has_plan = task.asides > 0 and self._rng.random() < 0.5
        if has_plan:
            self._say("plan")
            self._react("proceed")
        self._attempt(task.attempts[0])
        for _ in range(task.asides - has_plan):
            self._react("question")
            self._say("answer")
        for number, is_correction in enumerate(task.corrections, start=1):
            self._push_back(is_correction, is_repeat=number > 1)
            if number < len(task.attempts):
                self._attempt(task.attempts[number])
        self._end(task.ending)

    def _attempt(self, calls: list[Call]) -> None:
        paths = self._rng.sample(FILES, 1 + self._rng.randrange(2 + self._size))
        for path in paths[1:]:
            self._log.file_tool("read_file", path)
        if self._task_type != "chat":
            self._log.file_tool("edit_file", paths[0])
        for call in calls:
            self._log.shell(call)
        self._say("delivery")

    def _push_back(self, is_correction: bool, *, is_repeat: bool) -> None:
        if is_correction and self._rng.random() < 0.15:
            self._log.feedback("interrupt")
        if is_repeat and self._rng.random() < 0.6:
            self._react("reminder" if is_correction else "complaint")
        else:
            self._react("correction" if is_correction else "failure")

    def _end(self, ending: Ending) -> None:
        """Writes the endings that leave something of their own in the log."""
        if ending == Ending.WRAP_UP:
            text, command = self._rng.choice(list(PHRASES.wrap_ups.items()))
            self._type(text)
            self._log.shell(Call(command))
            self._say("wrapped_up")
        elif ending == Ending.THANKS:
            self._react("praise" if self._rng.random() < 0.3 else "confirm")
            self._say("sign_off")
        elif ending == Ending.THUMBS_UP:
            self._log.feedback("up")
        elif ending == Ending.GAVE_UP:
            if self._rng.random() < 0.25:
                self._log.feedback("down")
            self._react("give_up")
            self._say("apology")

    def _say(self, pool: str) -> None:
        self._log.assistant(self._rng.choice(PHRASES.agent[pool]))

    def _react(self, pool: str) -> None:
        self._type(self._rng.choice(self._reactions[pool]))

    def _type(self, text: str) -> None:
        tickets = self._ticket_numbers
        self._log.user(f"{text} (ticket {next(tickets)})" if tickets else text)
