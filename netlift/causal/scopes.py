"""Which models a ranking covers, by what [models] in netlift.toml says about them."""

from collections.abc import Mapping
from datetime import date

from netlift.core.errors import InputError
from netlift.settings.models import ModelSettings


def models_in_scope(
    models: Mapping[str, ModelSettings],
    *,
    open_weights: bool = False,
    family: str | None = None,
    released_since: date | None = None,
) -> list[str] | None:
    """None when nothing narrows the ranking."""
    if not (open_weights or family or released_since):
        return None
    chosen = [
        name
        for name, model in models.items()
        if (model.open_weights or not open_weights)
        and family in (None, model.family)
        and (released_since is None or (model.released or date.min) >= released_since)
    ]
    if not chosen:
        raise InputError(
            "No model in netlift.toml fits that scope. Give each model its open_weights, family "
            'or released under [models."NAME"].'
        )
    return chosen
