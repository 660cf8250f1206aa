"""One alert on one day, and its message."""

from dataclasses import dataclass
from datetime import date

from netlift.alerts import table
from netlift.core.fingerprints import digest

_PREFIXES = {
    table.OPEN: "",
    table.RECOVERED: "Recovered: ",
    table.EXPIRED: "Not recovered, and now the baseline, as no good day is left in the window: ",
    table.IDLE: "No longer in use: ",
    table.SUPERSEDED: "Explained by another alert: ",
}


@dataclass(frozen=True)
class Alert:
    state: str
    kind: str
    metric: str
    model: str | None
    cause: str
    onset: date
    opened_on: date
    before: float
    after: float
    p_value: float
    has_rivals: bool

    def row(self, day: date, floor: float) -> dict[str, object]:
        message = f"{_PREFIXES[self.state]}{self._finding(floor)} {self._reason()}"
        return {**vars(self), "day": day, "alert_id": self._id, "message": message}

    @property
    def _id(self) -> str:
        is_mix = self.cause == table.TASK_MIX
        return f"{self.onset}-{digest(self.kind, self.metric, self.model, is_mix)[:8]}"

    def _finding(self, floor: float) -> str:
        if self.kind == table.NEGATIVE_GAIN:
            return (
                f"{self.model}'s gain on {self.metric} turned negative around {self.onset}, from "
                f"{100 * self.before:+.1f} to {100 * self.after:+.1f} points among the same rivals."
            )
        whose = f"{self.model}'s {self.metric}" if self.model else f"{self.metric} of all models"
        verb = "fell" if self.after < self.before else "rose"
        through = f" below {floor:.0%}," if self.kind == table.LOW_STEERABILITY else ""
        mix = "" if self.cause == table.TASK_MIX else ", at a fixed task mix"
        levels = f"from {self.before:.1%} to {self.after:.1%}"
        return f"{whose} {verb}{through} {levels} around {self.onset}{mix}."

    def _reason(self) -> str:
        if self.cause == table.TASK_MIX:
            return "Cause: a shift in the task mix; on like tasks, little or nothing changed."
        if self.cause == table.ENVIRONMENT:
            return "Cause: the environment, such as a tool or prompt; the models moved together."
        if self.kind == table.NEGATIVE_GAIN:
            return "Cause: the model; it got worse, or its rivals got better."
        if self.has_rivals:
            return "Cause: the model; its rivals show no such change."
        return "Cause: the model, or its environment; no rival ran enough to tell them apart."
