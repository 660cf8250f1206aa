"""The columns of a result row."""

import polars as pl

from netlift.core.contract import Column
from netlift.settings.estimation import METHODS


def _number(description: str, minimum: float | None = None, maximum: float | None = None) -> Column:
    return Column(pl.Float64, description, nullable=True, minimum=minimum, maximum=maximum)


def _rank(description: str) -> Column:
    return Column(pl.Int64, description, nullable=True, minimum=1)


RESULT_COLUMNS: dict[str, Column] = {
    "model": Column(pl.String, "The model."),
    "n": Column(pl.Int64, "The model's units whose outcome is observed.", minimum=0),
    "coverage": Column(
        pl.Float64,
        "The share of its units that have a verdict, which silence is not.",
        minimum=0,
        maximum=1,
    ),
    "observed": _number("The plain mean. Null if no outcome is observed."),
    "observed_low": _number("The lower end of its 95% interval."),
    "observed_high": _number("The upper end of its 95% interval."),
    "comparison_group": Column(
        pl.String, "The models that this one is ranked among. Null if unranked.", nullable=True
    ),
    "method": Column(
        pl.String, "The estimator used; raw if unranked.", values=(*METHODS[1:], "paired")
    ),
    "adjusted": _number("The mean had this model served every unit that its group shares."),
    "baseline": _number("The unweighted mean of adjusted over the group."),
    "net_gain": _number("adjusted - baseline."),
    "net_gain_low": _number("The lower end of its 95% interval."),
    "net_gain_high": _number("The upper end of its 95% interval."),
    "net_rate": _number("net_gain / baseline. Null unless the baseline is clearly above 0."),
    "net_rate_low": _number("The lower end of its 95% interval."),
    "net_rate_high": _number("The upper end of its 95% interval."),
    "p_value": _number("For no gain, corrected across the group by Holm's method.", 0, 1),
    "rank": _rank("Within the group, 1 is best. Null if unranked."),
    "rank_best": _rank("The best rank that the data allow."),
    "rank_worst": _rank("The worst rank that the data allow."),
    "evidence": Column(
        pl.String,
        "What the estimate rests on; descriptive makes no causal claim.",
        values=("randomized", "paired", "adjusted", "descriptive"),
    ),
    "note": Column(pl.String, "Why it is unranked, or what to be wary of.", nullable=True),
    "adjusted_low": _number("The lower end of the 95% interval of adjusted."),
    "adjusted_high": _number("The upper end of the 95% interval of adjusted."),
    "net_gain_se": _number("The standard error of net_gain.", 0),
    "anytime_low": _number("The lower end of net_gain's interval for those who look daily."),
    "anytime_high": _number("The upper end of that always-valid interval."),
    "share_kept": _number("The share of the model's units that entered the comparison.", 0, 1),
    "effective_n": _number("How many equally weighted units the estimate is worth.", 0),
    "imbalance_before": _number("The largest standardized covariate gap to the group.", 0),
    "imbalance_after": _number("The same after weighting.", 0),
    "sample_ratio_p": _number("For traffic that agrees with the logged propensities.", 0, 1),
    "coverage_p": _number("For an outcome observed as often as in the rest of the group.", 0, 1),
    "gain_if_missing_low": _number("net_gain if every unobserved outcome were the lowest seen."),
    "gain_if_missing_high": _number("net_gain if every unobserved outcome were the highest seen."),
    "robustness": _number(
        "The share of the unexplained variance, of both model choice and outcome, that a hidden "
        "confounder must explain to erase the gain.",
        0,
        1,
    ),
    "estimator_spread": _number("The range of net_gain over AIPW, weighting and regression.", 0),
    "notes": Column(
        pl.List(pl.Struct({"code": pl.String, "text": pl.String})),
        "The parts of note, each with a code. For netlift's own views; it may change.",
    ),
}

RESULT_SCHEMA = pl.Schema({name: column.dtype for name, column in RESULT_COLUMNS.items()})
RANKING_SCHEMA = pl.Schema(
    [("metric", pl.String), ("higher_is_better", pl.Boolean), *RESULT_SCHEMA.items()]
)
