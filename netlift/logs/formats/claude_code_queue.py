"""Prompts typed while Claude Code worked, which some versions log only as queue operations."""

from datetime import datetime

from netlift.logs.event import Event, withdrawal


class Queue:
    """Tracks queued prompts, and removes from `events` those recalled or logged again."""

    def __init__(self, events: list[Event]) -> None:
        self._events = events
        self._waiting: list[Event] = []
        self._delivered = 0  # how many of the waiting the model has surely seen
        self._removed = 0
        self._dropped: list[Event] = []
        self._before_history: list[Event] = []

    def add(self, prompt: Event) -> None:
        self._waiting.append(prompt)

    def on_remove(self) -> None:
        self._removed = len(self._waiting)

    def on_reply(self, *, is_last: bool) -> None:
        self._delivered = len(self._waiting) if is_last else max(self._delivered, self._removed)

    def on_recall(self) -> None:
        """Drops the prompts that the person took back into the editor."""
        self._drop(self._waiting[max(self._removed, self._delivered) :])

    def on_prompt(self, text: str, time: datetime | None) -> None:
        repeated = [prompt for prompt in self._waiting if prompt.text == text][-1:]
        lines = f"\n{text}\n"
        repeated = repeated or [it for it in self._waiting if f"\n{it.text}\n" in lines]
        if repeated:
            self._drop(repeated)
        elif time and any(it.timestamp and it.timestamp > time for it in self._waiting[:1]):
            # A fork queues its first prompt, and only then writes the history that it copies.
            self._before_history = [*self._waiting]
        else:
            self._waiting, self._delivered, self._removed = [], 0, 0

    def on_injected(self, text: str) -> None:
        """Withdraws the queued copy of a text that proves not to have been typed here."""
        for prompt in reversed(self._waiting):
            if prompt.text == text and prompt.role == "user":
                prompt.role = "system"
                return

    def finish(self) -> None:
        # The rest may yet be written as rows of their own, under other ids.
        self._drop(self._waiting[self._delivered :])
        if dropped := set(map(id, self._dropped)):
            self._events[:] = [event for event in self._events if id(event) not in dropped]
            self._events += [withdrawal(it) for it in self._before_history if id(it) in dropped]

    def _drop(self, prompts: list[Event]) -> None:
        self._dropped += prompts
        dropped = set(map(id, prompts))
        is_kept = [id(prompt) not in dropped for prompt in self._waiting]
        self._delivered = sum(is_kept[: self._delivered])
        self._removed = sum(is_kept[: self._removed])
        self._waiting = [prompt for prompt in self._waiting if id(prompt) not in dropped]
