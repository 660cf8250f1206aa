"""The releases and change notes of the settings, which mark the report's trends."""

from difflib import get_close_matches

from netlift.core.model_names import canonical_model
from netlift.settings.config import Config
from netlift.settings.report import Change
from netlift.stages.session_rows import distinct_values
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import published_days


def trend_marks(config: Config) -> list[Change]:
    """The releases and change notes in order of day, with each model under its stored name."""
    releases = (
        Change(model.released, "Released", name)
        for name, model in config.models.items()
        if model.released
    )
    changes = (
        Change(each.day, each.note, each.model and canonical_model(each.model, config.models))
        for each in config.report.changes
    )
    return sorted((*releases, *changes), key=lambda mark: mark.day)


def note_warnings(home: Home) -> list[str]:
    """A line for each change note that no trend can show."""
    changes = home.config.report.changes
    if not changes or not (days := list(published_days(home.store, "segments"))):
        return []
    stored = distinct_values(home, "segments", "model").drop_nulls().sort().to_list()
    warnings = []
    for change in changes:
        model = change.model and canonical_model(change.model, home.config.models)
        if model is not None and model not in stored:
            guess = "".join(f" Is it {name}?" for name in get_close_matches(model, stored, 1))
            why = f"no stored session has the model {change.model!r}.{guess}"
        elif not days[0] <= change.day <= days[-1]:
            why = f"the stored days run from {days[0]} to {days[-1]}."
        else:
            continue
        warnings.append(
            f"The change note of {change.day} in netlift.toml is not marked, since {why}"
        )
    return warnings
