"""The answer and the diagnostics, in plain words."""

from collections.abc import Iterator, Sequence

from netlift.core.formatting import Figures
from netlift.queries.standings import Group, Lead, Row, Standings

EVIDENCE = {
    "randomized": "Models were assigned by chance, so the gaps are caused by the models.",
    "paired": "The models were given the same tasks, so the gaps are caused by the models.",
    "adjusted": "Models were not assigned by chance. The gaps allow for what the logs show of "
    "each task, and for nothing that they do not.",
    "before_after": "The same people used one model and then the other. The intervals include how "
    "days and people vary.",
    "descriptive": "These are plain rates. They make no claim about cause.",
}
_POINTS = Figures()
_MAX_NAMED = 3
_UNLIKE_TASKS = 0.25


def answer(standings: Standings) -> tuple[str, str]:
    """A headline, and the sentence that supports it."""
    if not standings.groups:
        return _no_ranking(standings.unranked)
    group, *others = standings.groups
    best, *rest = group.rows
    gain = (
        f"{_POINTS.size(best['net_gain'])} points above the average of "
        f"{'the two' if len(rest) == 1 else f'the {len(rest) + 1} models'} "
        f"(95% interval {_POINTS.gains(best['net_gain_low'], best['net_gain_high'])})"
    )
    left_out = sum(len(other.rows) for other in others) + len(standings.unranked)
    aside = f" Other models that could not be compared with these: {left_out}." if left_out else ""
    among = ", of the models that can be compared" if left_out else ""
    if group.lead is Lead.CLEAR:
        headline = f"{best['model']} does the most for your users{among}."
    elif group.lead is Lead.NONE:
        return "No model is clearly ahead yet.", f"So far {best['model']} is {gain}.{aside}"
    else:
        headline = f"{best['model']} leads, but {_either(group.contenders)} may be as good."
    return headline, f"On like tasks it scores {gain}.{_raw_contrast(group.rows)}{aside}"


def _either(names: Sequence[str]) -> str:
    if len(names) > _MAX_NAMED:
        return f"{len(names)} other models"
    return " or ".join(names) or "another"


def _raw_contrast(rows: Sequence[Row]) -> str:
    top = max(rows, key=lambda row: row["observed"] or 0)
    return "" if top is rows[0] else f" Raw rates alone would pick {top['model']}."


def _no_ranking(rows: Sequence[Row]) -> tuple[str, str]:
    if not rows:
        return "There is no model to rank.", "No session here names one."
    if len(rows) > 1:
        return (
            f"These {len(rows)} models cannot be ranked yet.",
            "Their scores below only describe the logs. The tasks may have differed, so a higher "
            "score need not mean a better model.",
        )
    only = rows[0]
    if only["observed"] is None:
        return f"{only['model']} has no score yet.", "Nothing in its sessions could be judged."
    span = _POINTS.levels(only["observed_low"], only["observed_high"])
    return (
        f"{only['model']} scores {only['observed']:.0%} overall.",
        f"The 95% interval is {span}. It is the only model here, so there is nothing to rank.",
    )


def diagnostics(group: Group) -> Iterator[str]:
    """What to be wary of in a group's ranking."""
    best = group.best
    yield from group.notes
    before, after = (
        max(row[f"imbalance_{when}"] or 0 for row in group.rows) for when in ("before", "after")
    )
    if before > _UNLIKE_TASKS:
        yield (
            f"The models were given unlike tasks. The widest gap is {before:.2f} standard "
            f"deviations, and {after:.2f} after weighting."
        )
    if group.is_premature:
        yield (
            "If you look every day, wait before you act: allowing for repeated looks, the "
            f"leader's gain lies between {_POINTS.gain(best['anytime_low'])} and "
            f"{_POINTS.gain(best['anytime_high'])} points."
        )
    if group.robustness is not None:
        yield (
            "Something that the logs do not show would erase the leader's gain if it explained "
            f"{group.robustness:.0%} of what is left unexplained, in both the choice of model "
            "and the result."
        )
    if not group.is_label_corrected:
        yield (
            "A classifier reads people's replies. Its mistakes shrink the gaps and can swap close "
            "models. Labelling a sample with netlift label corrects for them."
        )
