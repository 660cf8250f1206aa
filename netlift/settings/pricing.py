"""The [pricing] section of netlift.toml, and all the settings that a cost follows from."""

import re
from collections.abc import Mapping
from functools import cache

from netlift.settings.models import ModelSettings, Prices
from netlift.settings.section import Section

LIST_CURRENCY = "USD"


class PricingSettings(Section, frozen=True):
    # That of the prices under [models].
    currency: str | None = None
    list_prices: bool = True

    def __post_init__(self) -> None:
        if self.currency is not None and not re.fullmatch("[A-Za-z]{3}", self.currency):
            raise ValueError('currency is a code of three letters, such as "USD" or "EUR"')


class Pricing(Section, frozen=True):
    own: dict[str, Prices]
    # The release of genai-prices; None where list prices are turned off.
    list_version: str | None
    adds_list_prices: bool


def currency_of(settings: PricingSettings, models: Mapping[str, ModelSettings]) -> str | None:
    """The currency of every cost; None where the user's own prices name none."""
    if settings.currency:
        return settings.currency.upper()
    return None if any(model.prices for model in models.values()) else LIST_CURRENCY


def pricing_of(settings: PricingSettings, models: Mapping[str, ModelSettings]) -> Pricing:
    return Pricing(
        own={name: model.prices for name, model in sorted(models.items()) if model.prices},
        list_version=_list_version() if settings.list_prices else None,
        adds_list_prices=currency_of(settings, models) == LIST_CURRENCY,
    )


@cache
def _list_version() -> str:
    from importlib.metadata import version  # Slow to load, and people wait on a launch.

    return version("genai-prices")
