"""The messages of a Gemini CLI recording, and which of them only write its history again.

Compressing or restoring a chat records the turns that it keeps under new ids and times. Such a
copy of a reply names no model, and follows the copy of its prompt at once.
"""

from datetime import timedelta

from netlift.logs.ids import stable_id
from netlift.logs.json_values import as_name, objects
from netlift.logs.log_input import Record
from netlift.logs.values import parse_time, text_of

FINISHED = ("success", "error", "cancelled")
_LONGEST_PAUSE = timedelta(seconds=2)


class History:
    """Messages by id, in the order first written. What was rewound still happened, so it stays."""

    def __init__(self) -> None:
        self.messages: dict[str, Record] = {}
        # The messages that a rewrite has restated.
        self.restated: set[str] = set()
        # How many messages there were at each rewrite.
        self._rewrites: set[int] = set()

    def add(self, item: Record, *, is_restated: bool = False) -> None:
        key = as_name(item.get("id")) or stable_id(item.get("timestamp"), len(self.messages))
        earlier = self.messages.get(key)
        if earlier is None or not is_restated:
            self.messages[key] = (earlier or {}) | item
            return
        # A rewrite holds what the model is now shown, which may be masked, merged or cut.
        self.restated.add(key)
        ended = {
            as_name(call.get("id")): call
            for call in objects(earlier.get("toolCalls"))
            if call.get("status") in FINISHED and call.get("id")
        }
        calls = [ended.get(as_name(it.get("id")), it) for it in objects(item.get("toolCalls"))]
        known = {name: value for name, value in earlier.items() if value is not None}
        self.messages[key] = item | known | ({"toolCalls": calls} if calls else {})

    def end_rewrite(self) -> None:
        self._rewrites.add(len(self.messages))

    def copies(self) -> set[str]:
        items = list(self.messages.values())
        first_told: dict[str, int] = {}
        is_repeat = [
            first_told.setdefault(text_of(item.get("content")), number) < number
            for number, item in enumerate(items)
        ]
        rewritten = max(self._rewrites, default=0)
        is_copy = [
            _is_made_up(item) and (number < rewritten or is_repeat[number])
            for number, item in enumerate(items)
        ]
        # The kept turns may end in a prompt. One typed afterwards comes after the rewrite.
        for last in (end - 1 for end in self._rewrites if end > 1):
            if is_repeat[last] and is_copy[last - 1] and items[last]["type"] == "user":
                is_copy[last] = _follows_at_once(items[last - 1], items[last])
        for number in reversed(range(len(items) - 1)):
            if is_copy[number + 1] and items[number]["type"] == "user":
                is_copy[number] |= _follows_at_once(items[number], items[number + 1])
        return {key for key, flag in zip(self.messages, is_copy, strict=True) if flag}


def _is_made_up(item: Record) -> bool:
    """Whether a message in the model's role came from no call of the model."""
    has_call = item.get("model") or item.get("tokens") or item.get("toolCalls")
    return item["type"] == "gemini" and isinstance(item.get("content"), list) and not has_call


def _follows_at_once(earlier: Record, later: Record) -> bool:
    start, end = parse_time(earlier.get("timestamp")), parse_time(later.get("timestamp"))
    return bool(start and end and abs(end - start) <= _LONGEST_PAUSE)
