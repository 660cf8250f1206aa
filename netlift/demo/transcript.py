"""One session's events in the native log format, with a running clock and context size."""

from datetime import datetime, timedelta
from random import Random

from netlift.demo.phrases import Call

Event = dict[str, object]
TIME_LIMIT_MS = 120_000
TIMEOUT_EXIT_CODE = 124


class Transcript:
    def __init__(self, rng: Random, model: str, start: datetime, facts: Event) -> None:
        self.events: list[Event] = []
        self._rng = rng
        self._model = model
        self._now = start
        self._facts = facts
        self._session_id = f"{rng.getrandbits(64):016x}"
        self._context_tokens = self._between(2_000, 7_000)

    def user(self, text: str) -> None:
        self._context_tokens += len(text) // 4
        self._add(self._between(8_000, 180_000), {"role": "user", "text": text})

    def pause(self) -> None:
        """The user looks the work over, or turns to something else for a while."""
        self._now += timedelta(milliseconds=self._between(0, 480_000))

    def feedback(self, kind: str) -> None:
        self._add(self._between(2_000, 30_000), {"role": "feedback", "feedback": kind})

    def assistant(self, text: str) -> None:
        tokens = self._between(40, 700)
        usage = {"input_tokens": self._context_tokens, "output_tokens": tokens}
        self._act(400 + 14 * tokens, {"role": "assistant", "text": text, **usage})
        self._context_tokens += tokens

    def shell(self, call: Call) -> None:
        timed_out = call.exit_code == TIMEOUT_EXIT_CODE
        result = {"exit_code": call.exit_code, "stdout": call.stdout, "stderr": call.stderr}
        self._tool(TIME_LIMIT_MS if timed_out else 0, "shell", call.command, result)

    def file_tool(self, name: str, path: str) -> None:
        self._tool(0, name, path, {"stdout": f"{path}: {self._between(5, 400)} lines"})

    def _tool(self, least_ms: int, name: str, tool_input: str, result: Event) -> None:
        self._context_tokens += self._between(100, 1_500)
        call = {"role": "tool", "tool_name": name, "tool_input": tool_input, **result}
        self._act(least_ms + self._between(50, 4_000), call)

    def _act(self, duration_ms: int, fields: Event) -> None:
        self._add(duration_ms, {**fields, "model": self._model, "duration_ms": duration_ms})

    def _add(self, after_ms: int, fields: Event) -> None:
        self._now += timedelta(milliseconds=after_ms)
        event_id = f"{self._session_id}-{len(self.events)}"
        event = {"session_id": self._session_id, "event_id": event_id, "timestamp": self._now}
        self.events.append(event | fields | ({} if self.events else self._facts))

    def _between(self, low: int, high: int) -> int:
        return low + int(self._rng.random() * (high - low))
