"""The tokens that the judge may use in a UTC day, over all commands and workers of a home."""

from datetime import UTC, date, datetime

from netlift.judge.prompt import INSTRUCTIONS
from netlift.warehouse.home import Home

_KEY = "warehouse/judge/tokens.json"
# On the high side for English prose, and about right for code and for Chinese.
_BYTES_PER_TOKEN = 3
_ANSWER_TOKENS = 20


def estimate_tokens(message: str) -> int:
    return (len(INSTRUCTIONS) + len(message.encode())) // _BYTES_PER_TOKEN + _ANSWER_TOKENS


class Budget:
    def __init__(self, home: Home) -> None:
        self._home, self._unsaved = home, 0
        self._saved = self._used_by_day().get(_today(), 0)

    @property
    def left(self) -> int:
        return max(self._home.config.judge.max_tokens_per_day - self._saved - self._unsaved, 0)

    def spend(self, tokens: int) -> None:
        """A negative amount returns what was set aside for a call and not used."""
        self._unsaved += tokens

    def save(self) -> None:
        """Records what was spent here, and learns what was spent elsewhere."""
        with self._home.store.lock("judge-tokens"):
            used, today = self._used_by_day(), _today()
            used[today] = max(used.get(today, 0) + self._unsaved, 0)
            self._home.write_record(_KEY, used)
        self._saved, self._unsaved = used[today], 0

    def _used_by_day(self) -> dict[date, int]:
        return self._home.read_record(_KEY, dict[date, int]) or {}


def _today() -> date:
    return datetime.now(UTC).date()
