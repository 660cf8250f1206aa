"""Which models a ranking covers, by what [models] in netlift.toml says about them."""

from dataclasses import replace
from datetime import date

from netlift.core.errors import InputError
from netlift.queries.segments import StoredSegments


def narrowed(
    stored: StoredSegments,
    by: str,
    *,
    open_weights: bool,
    family: str | None,
    released_since: date | None,
) -> tuple[StoredSegments, list[str] | None]:
    """The segments to use, and the values of `by` to rank among; None for all."""
    if not (open_weights or family or released_since):
        return stored, None
    chosen = [
        name
        for name, model in stored.home.config.models.items()
        if (model.open_weights or not open_weights)
        and family in (None, model.family)
        and (released_since is None or (model.released or date.min) >= released_since)
    ]
    if not chosen:
        raise InputError(
            "No model in netlift.toml fits that scope. Give each model its open_weights, family "
            'or released under [models."NAME"].'
        )
    if by == "model":
        return stored, chosen
    return replace(stored, frame=stored.frame.filter(stored.frame["model"].is_in(chosen))), None
