"""How a study is run."""

from dataclasses import dataclass

from netlift.core.errors import InputError
from netlift.settings.estimation import METHODS, UNCERTAINTIES, EstimationSettings


@dataclass(frozen=True)
class Options:
    method: str = "auto"
    uncertainty: str = "analytic"
    seed: int = 0
    min_sessions: int = EstimationSettings().min_sessions
    half_life_days: float | None = None
    # The arms to rank; None for all.
    among: frozenset[str] | None = None
    # The arms of recorded draws. Their trial is preferred, however small a share of the traffic.
    drawn: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        for what, value, known in (
            ("method", self.method, METHODS),
            ("uncertainty", self.uncertainty, UNCERTAINTIES),
        ):
            if value not in known:
                raise InputError(f"There is no {what} {value!r}. Choose from {', '.join(known)}.")
