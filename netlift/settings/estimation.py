"""The [estimation] section of netlift.toml."""

from typing import Annotated

import msgspec

from netlift.settings.section import Count, Section

METHODS = ("auto", "aipw", "ipw", "stratified", "matching", "raw")
UNCERTAINTIES = ("analytic", "bootstrap", "permutation")


class EstimationSettings(Section, frozen=True):
    min_sessions: Annotated[int, msgspec.Meta(ge=10)] = 20
    seed: Count = 0
    half_life_days: Annotated[float, msgspec.Meta(gt=0)] | None = None
    ignored_covariates: tuple[str, ...] = ()
