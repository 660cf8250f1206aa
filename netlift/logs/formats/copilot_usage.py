"""Copilot CLI logs input tokens only as totals, when it shuts down. This shares them out."""

from netlift.logs.event import Event
from netlift.logs.formats.common.usage import Usage


class Spending:
    def __init__(self) -> None:
        # The first event of each reply since the last shutdown.
        self.replies: list[Event] = []
        self._totals: dict[str, Usage] = {}

    def settle(self, totals: dict[str, Usage]) -> dict[str, Usage]:
        """Shares each model's new tokens evenly among its replies. Returns those with no reply."""
        unclaimed = {}
        for model, total in totals.items():
            replies = [reply for reply in self.replies if reply.model_raw == model]
            logged = sum(reply.output_tokens or 0 for reply in replies)
            new = _since(total, self._totals.get(model, Usage()), logged)
            if replies:
                _share(new._replace(output=max((new.output or 0) - logged, 0)), replies)
            else:
                unclaimed[model] = new
        self._totals |= totals
        self.replies = []
        return unclaimed


def _since(total: Usage, earlier: Usage, logged_output: int) -> Usage:
    """What is new in a total. Some versions count on after a resume, and others start again."""
    new = [(now or 0) - (then or 0) for now, then in zip(total, earlier, strict=True)]
    has_restarted = logged_output and abs((total.output or 0) - logged_output) < abs(
        new[1] - logged_output
    )
    return total if min(new) < 0 or has_restarted else Usage(*new)


def _share(usage: Usage, replies: list[Event]) -> None:
    cached, written = usage.cached or 0, usage.written or 0
    counts = ((usage.input or 0) - cached - written, cached, written, usage.output or 0)
    for number, reply in enumerate(replies):
        fresh, cached, written, output = ((count + number) // len(replies) for count in counts)
        reply.input_tokens = fresh + cached + written
        reply.cached_tokens, reply.cache_write_tokens = cached, written
        reply.output_tokens = (reply.output_tokens or 0) + output
