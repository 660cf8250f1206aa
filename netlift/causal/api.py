"""`netlift.net_improvement`: the estimators on any frame."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from numbers import Integral

import numpy as np
import polars as pl

from netlift.causal.columns import RESULT_SCHEMA
from netlift.causal.notes import Note, NoteCode
from netlift.causal.options import Options
from netlift.causal.study import Study
from netlift.causal.threads import one_thread
from netlift.causal.units import (
    Covariate,
    Floats,
    Outcome,
    Units,
    clustered,
    codes_of,
    task_codes,
)
from netlift.core.errors import InputError


def net_improvement(
    frame: pl.DataFrame,
    outcome: str = "success",
    model: str = "model",
    covariates: Sequence[str] = (),
    cluster: str | None = None,
    propensity: str | None = None,
    method: str = "auto",
    seed: int = 0,
    *,
    task: str | None = None,
    higher_is_better: bool = True,
    uncertainty: str = "analytic",
) -> pl.DataFrame:
    """Each model's gain over the mean of the models that it can be compared with.

    Args:
        frame: One row a unit, such as a session. Rows that name no model are left out.
        outcome: A numeric or boolean column. Null and NaN are unobserved.
        model: The column of what is ranked.
        covariates: Numeric or text columns that were known before the model answered.
        cluster: The column, usually the user, within which outcomes are correlated.
        propensity: The column of the probability with which the unit's model was assigned.
        method: auto, aipw, ipw, stratified, matching or raw.
        seed: Fixes the folds and any resampling. Row order never matters.
        task: The column of tasks that were replayed across models; auto compares within them.
        higher_is_better: False ranks the lowest outcome first.
        uncertainty: analytic, bootstrap or permutation.

    Returns:
        One row a model, best first within each group, then the unranked ones.
    """
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise InputError(f"seed must be a whole number of 0 or more, not {seed!r}.")
    options = Options(method, uncertainty, int(seed))
    if not isinstance(covariates, Iterable):
        raise InputError(f"covariates must be a list of column names, not {covariates!r}.")
    names = [covariates] if isinstance(covariates, str) else list(dict.fromkeys(covariates))
    for name in {outcome, model} & set(names):
        raise InputError(f"{name!r} is the outcome or the model, so it cannot be a covariate.")
    optional = [name for name in (cluster, task, propensity) if name is not None]
    data = _in_canonical_order(frame, model, [*optional, *names, outcome])
    if data.is_empty():
        return RESULT_SCHEMA.to_frame().drop("notes")
    data = data.with_columns(_with_times_parsed(data[name]) for name in names)
    values = _numbers(data[outcome], "outcome")
    arm, rows = codes_of(data[model].cast(pl.String)), np.arange(len(data), dtype=np.int32)
    units = Units(
        names=tuple(data[model].cast(pl.String).unique().sort()),
        arm=arm,
        session=rows,
        cluster=rows,
        weight=np.ones(len(data)),
        covariates=tuple(Covariate.of(data[name]) for name in names if name != cluster),
        effort=_standardized(values)[None],
        result=values if higher_is_better else -values,
        propensity=None if propensity is None else _propensities(data[propensity]),
        task=None if task is None else task_codes(data[task]),
    )
    if cluster is not None:
        units = clustered(units, data[cluster])
    caveats = _input_caveats(frame, data, [name for name in names if name != cluster])
    units = replace(units, caveats=(*units.caveats, *caveats))
    seen = values[np.isfinite(values)]
    is_rate = bool(((seen >= 0) & (seen <= 1)).all())
    measured = Outcome(outcome, values, higher_is_better=higher_is_better, is_rate=is_rate)
    with one_thread():
        study = Study(units, options)
        [results] = study.rows([(measured, study.fit(measured))])
    return pl.DataFrame(results, RESULT_SCHEMA).drop("notes")


def _input_caveats(
    frame: pl.DataFrame, data: pl.DataFrame, covariates: Sequence[str]
) -> Iterator[Note]:
    if unnamed := len(frame) - len(data):
        yield NoteCode.UNNAMED_ROWS.note(unnamed)
    for name in covariates:
        known = data[name].drop_nulls()
        is_text = not (known.dtype.is_numeric() or known.dtype.is_temporal())
        if is_text and known.is_unique().sum() > len(data) / 2:
            yield NoteCode.UNIQUE_TEXTS.note(name)


def _in_canonical_order(frame: pl.DataFrame, model: str, others: Sequence[str]) -> pl.DataFrame:
    """The named columns, checked, in a row order that depends only on their values."""
    if not isinstance(frame, pl.DataFrame):
        library = type(frame).__module__.partition(".")[0]
        kind = f"{library}.{type(frame).__name__}".removeprefix("builtins.")
        raise InputError(
            f"frame must be a Polars DataFrame, not a {kind}; "
            "convert it with polars.DataFrame(frame) or frame.collect()."
        )
    names = list(dict.fromkeys([model, *others]))
    for name in names:
        if name not in frame.columns:
            raise InputError(f"There is no column {name!r}. The frame has {frame.columns}.")
        if frame.schema[name].is_nested() or frame.schema[name] in (pl.Object, pl.Binary):
            raise InputError(f"Column {name!r} is {frame.schema[name]}; use numbers or text.")
    columns = [frame[name] for name in names]
    data = pl.DataFrame(
        [each.fill_nan(None) if each.dtype.is_float() else each for each in columns]
    )
    data = data.filter(data[model].is_not_null())
    return data[np.lexsort([codes_of(column) for column in reversed(data.get_columns())])]


def _with_times_parsed(column: pl.Series) -> pl.Series:
    """Parses a column of ISO timestamps, which as categories would adjust for nothing."""
    is_text = column.dtype == pl.String and column.null_count() < len(column)
    if not is_text or not column.str.contains(r"^\d{4}-\d\d-\d\d[T ]\d\d:\d\d").all():
        return column
    try:
        return column.str.to_datetime(time_zone="UTC")
    except pl.exceptions.PolarsError:
        raise InputError(
            f"Column {column.name!r} holds times in more than one form; convert it to Datetime."
        ) from None


def _numbers(column: pl.Series, role: str) -> Floats:
    if not (column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Null)):
        raise InputError(f"The {role} {column.name!r} must be numeric, not {column.dtype}.")
    values = column.cast(pl.Float64).to_numpy()
    if np.isinf(values).any():
        raise InputError(f"The {role} {column.name!r} has infinite values; make them null.")
    return values


def _standardized(values: Floats) -> Floats:
    seen = values[np.isfinite(values)]
    return (values - seen.mean()) / (seen.std() or 1) if len(seen) else values


def _propensities(column: pl.Series) -> Floats:
    values = _numbers(column, "propensity")
    if wrong := int(((values <= 0) | (values > 1)).sum()):
        raise InputError(
            f"A propensity is above 0 and at most 1, but {column.name!r} is outside that range in "
            f"{wrong:,} rows. Correct them, or make them null."
        )
    return values
