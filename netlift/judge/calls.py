"""Calls to the judge, several at once and within the budget."""

from collections import deque
from collections.abc import Iterator, Mapping
from functools import cached_property
from queue import SimpleQueue
from threading import Thread

from netlift.core.errors import NetliftError
from netlift.judge.budget import Budget, estimate_tokens
from netlift.judge.transports import CallFailed, Reply, Transport, open_transport
from netlift.settings.judge import JudgeSettings

# One text that always fails must not hold up the rest, nor a dead server be tried for each.
_MAX_FAILURES_IN_A_ROW = 3


class Caller:
    def __init__(self, settings: JudgeSettings, budget: Budget) -> None:
        self._settings, self._budget, self._failures = settings, budget, 0
        # Once set, why no further call is made.
        self.stopped: NetliftError | None = None

    @cached_property
    def _transport(self) -> Transport:
        return open_transport(self._settings)

    def replies(self, messages: Mapping[str, str]) -> Iterator[tuple[str, Reply]]:
        """Each key with its reply, as they come. Raises at the end if any reply is missing."""
        waiting, running = deque(messages), 0
        ended: SimpleQueue[tuple[str, Reply | Exception]] = SimpleQueue()
        failure: Exception | None = None
        while True:
            while waiting and running < self._settings.concurrency and not self.stopped:
                estimate = estimate_tokens(messages[waiting[0]])
                if estimate > self._budget.left:
                    # The calls under way may use less than was set aside for them.
                    self.stopped = None if running else self._budget_spent()
                    break
                key = waiting.popleft()
                arguments = (self._transport, key, messages[key], ended)
                self._budget.spend(estimate)
                # A daemon, so that Ctrl-C does not wait for a slow server.
                Thread(target=_call, args=arguments, daemon=True).start()
                running += 1
            if not running:
                break
            key, result = ended.get()
            running -= 1
            estimate = estimate_tokens(messages[key])
            if isinstance(result, Reply):
                self._failures = 0
                self._budget.spend(0 if result.tokens is None else result.tokens - estimate)
                yield key, result
            else:
                failure, self._failures = result, self._failures + 1
                self._note_failure(result, estimate)
        if error := (self.stopped if waiting else None) or failure:
            raise error

    def _note_failure(self, error: Exception, estimate: int) -> None:
        if not isinstance(error, CallFailed):
            raise error
        if not error.may_be_billed:
            self._budget.spend(-estimate)
        if self._failures >= _MAX_FAILURES_IN_A_ROW:
            self.stopped = error

    def _budget_spent(self) -> NetliftError:
        return NetliftError(
            f"the judge's budget of {self._settings.max_tokens_per_day:,} tokens a day is spent. "
            "Raise judge.max_tokens_per_day, or go on after midnight UTC."
        )


def _call(
    transport: Transport, key: str, message: str, ended: SimpleQueue[tuple[str, Reply | Exception]]
) -> None:
    try:
        ended.put((key, transport.ask(message)))
    except Exception as error:
        ended.put((key, error))
