"""The prices of a model's tokens: the user's own, or the list that ships with genai-prices."""

import re
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from netlift.core.model_names import canonical_model
from netlift.settings.models import Prices

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice

# Run on the user's own machine, or given away: the maker's price does not apply.
_NOT_BILLED = re.compile(
    r"^(?:ollama|lm[_-]?studio|llama[._-]?cpp|(?:hosted_)?vllm)\w*[/:]|:free\b"
)


class Rate(NamedTuple):
    """Prices per million tokens, for a call whose prompt has at least `from_tokens`."""

    from_tokens: int
    input: float
    output: float
    cached_input: float
    cache_write: float
    cache_write_1h: float


def own_rate(prices: Prices) -> Rate:
    read, write = (
        prices.input if price is None else price
        for price in (prices.cached_input, prices.cache_write)
    )
    hour = max(2 * prices.input, write) if prices.cache_write_1h is None else prices.cache_write_1h
    return Rate(0, prices.input, prices.output, read, write, hour)


def list_rates(model: str, logged: str, at: datetime) -> list[Rate]:
    """The maker's prices in US dollars at that time, by length of prompt; none if not listed."""
    listed = _billed_model(model, logged)
    return _tiers(listed.get_prices(at), listed.context_window) if listed else []


@cache
def _billed_model(model: str, logged: str) -> "ModelInfo | None":
    if _NOT_BILLED.search(logged.lower()):
        return None
    # A team's own name for a model may say less than the logged one, or more.
    return _listed_model(canonical_model(logged, {})) or _listed_model(model)


def _listed_model(name: str) -> "ModelInfo | None":
    # It reads the list in the package. Only its UpdatePrices would use the network.
    from genai_prices import Usage, calc_price

    try:
        listed = calc_price(Usage(), name).model
    except LookupError:
        return None
    # The list matches by prefix, which takes in local builds (`name:8b`) and dearer fast modes.
    is_variant = any(mark in name and mark not in listed.id for mark in (":", "-fast"))
    return None if is_variant else listed


def _tiers(prices: "ModelPrice", context_window: int | None) -> list[Rate]:
    from genai_prices.types import TieredPrices

    if prices.input_mtok is None or prices.output_mtok is None:
        return []
    write = prices.input_mtok if prices.cache_write_mtok is None else prices.cache_write_mtok
    kinds = (
        prices.input_mtok,
        prices.output_mtok,
        prices.input_mtok if prices.cache_read_mtok is None else prices.cache_read_mtok,
        write,
        write if prices.cache_write_1h_mtok is None else prices.cache_write_1h_mtok,
    )
    steps = [
        {0: kind.base} | {tier.start + 1: tier.price for tier in kind.tiers}
        if isinstance(kind, TieredPrices)
        else {0: kind}
        for kind in kinds
    ]
    rates = [
        Rate(start, *(float(kind[max(s for s in kind if s <= start)]) for kind in steps))
        for start in sorted(set[int]().union(*steps))
    ]
    # A count that leaves no room for a reply is a total of several calls, of unknown lengths.
    if context_window and 0 < rates[-1].from_tokens < context_window:
        rates.append(rates[0]._replace(from_tokens=context_window))
    return rates
