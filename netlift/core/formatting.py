"""Estimates as a person reads them: rates as percentages, and gains in points."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

# Control characters, and the marks that would make the rest of a line read backwards.
UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


@dataclass(frozen=True)
class Figures:
    """Formats the levels and gains of a metric with this unit."""

    unit: str = "rate"
    currency: str | None = None

    @property
    def gain_unit(self) -> str:
        return {"rate": "points", "currency": self.currency or "in cost"}.get(self.unit, self.unit)

    def level(self, value: float | None) -> str:
        if value is None:
            return "-"
        if self.unit == "currency" and self.currency:
            return money(abs(value), self.currency)
        return f"{value:.1%}" if self.unit == "rate" else self.size(value)

    def size(self, value: float) -> str:
        if self.unit == "rate":
            return f"{abs(100 * value):.{1 if abs(value) >= 0.0005 or not value else 2}f}"
        return f"{abs(value):,.0f}" if abs(value) >= 100 else f"{abs(value):.3g}"

    def gain(self, value: float | None) -> str:
        return "-" if value is None else f"{'-' if value < 0 else '+'}{self.size(value)}"

    def levels(self, low: float | None, high: float | None) -> str:
        return "-" if low is None else f"{self.level(low)} to {self.level(high)}"

    def gains(self, low: float | None, high: float | None) -> str:
        return "-" if low is None else f"{self.gain(low)} to {self.gain(high)}"


def money(amount: float | None, currency: str | None) -> str:
    """To the cent, or to two significant digits if less. The currency may be unnamed."""
    if amount is None:
        return "-"
    digits = 1 - math.floor(math.log10(amount)) if 0 < amount < 0.01 else 2
    number = f"{amount:,.{digits}f}"
    return f"${number}" if currency == "USD" else f"{number} {currency or ''}".rstrip()


def p_text(p: float | None) -> str:
    return "-" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def rough_count(count: float) -> str:
    """The count to two significant digits."""
    return f"{float(f'{count:.2g}'):,.0f}"


def count_of(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def list_days(days: Sequence[date]) -> str:
    if len(days) <= 3:
        return ", ".join(map(str, days))
    return f"{len(days)} days, {days[0]} to {days[-1]}"
