"""How well a classifier agrees with labelled rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from netlift.core.intents import INTENTS
from netlift.finetune.examples import Example
from netlift.intent.classifier import Classifier
from netlift.intent.heads import IS_PUSHBACK, REFINED_HEADS, SAME_VERDICT

Counts = NDArray[np.int64]
Statistic = Callable[[Counts], NDArray[np.float64]]

_RESAMPLES = 2000
_CONFIDENCE_BINS = 10
# With fewer authors, resampling them says too little.
_MIN_AUTHORS = 10


@dataclass(frozen=True)
class Figure:
    """A share with its 95% interval; None where no row bears on it."""

    n: int
    value: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class ClassFigures:
    precision: float | None
    recall: float | None
    f1: Figure


@dataclass(frozen=True)
class HeadReport:
    """One head's scores. `confusion` counts rows by given label, then by predicted one."""

    figures: dict[str, Figure]
    classes: dict[str, ClassFigures]
    confusion: dict[str, dict[str, int]]
    # What the intervals resample: `authors` or `rows`.
    resampled: str


def evaluate(classifier: Classifier, examples: Sequence[Example]) -> dict[str, HeadReport]:
    """A report for each head that the rows have labels for."""

    def texts(head: str) -> list[str | None]:
        return [example.text if head in example.labels else None for example in examples]

    tails = [example.agent_tail for example in examples]
    predicted = classifier.classify_turns([example.text for example in examples], tails)
    predicted = predicted.with_columns(
        task_type=pl.Series(classifier.classify_openers(texts("task_type"))),
        task_kind=pl.Series(classifier.classify_kinds(texts("task_kind"))),
    )
    return head_reports(predicted, examples)


def head_reports(predicted: pl.DataFrame, examples: Sequence[Example]) -> dict[str, HeadReport]:
    """The scores of `predicted`, which has a row for each example and a column for each head."""
    predicted = predicted.with_columns(
        lang=pl.Series([example.lang for example in examples], dtype=pl.String),
        author=pl.Series([example.author for example in examples], dtype=pl.String),
    )
    reports = {}
    for head, labels in REFINED_HEADS.items():
        indexes = {label: index for index, label in enumerate(labels)}
        given = [indexes[e.labels[head]] if head in e.labels else None for e in examples]
        rows = predicted.with_columns(
            given=pl.Series(given, dtype=pl.Int64), found=pl.col(head).replace_strict(indexes)
        ).drop_nulls("given")
        if rows.height:
            reports[head] = _report(head, rows)
    return reports


def intent_report(given: pl.Series, found: pl.Series, authors: pl.Series) -> HeadReport:
    """The scores of intents that come with no confidence, as the judge's do."""
    indexes = {label: index for index, label in enumerate(INTENTS)}
    rows = pl.DataFrame({"given": given, "found": found}).select(pl.all().replace_strict(indexes))
    return _report("intent", rows.with_columns(author=authors))


def can_resample(authors: pl.Series) -> bool:
    return not authors.has_nulls() and authors.n_unique() >= _MIN_AUTHORS


def _report(head: str, rows: pl.DataFrame) -> HeadReport:
    names = [str(label).lower() for label in REFINED_HEADS[head]]
    by_author = can_resample(rows["author"])
    counts = _confusion(rows, len(names))
    accuracy = partial(_agreement, np.eye(len(names), dtype=bool))
    figures = {"accuracy": _figure(counts, accuracy), "macro_f1": _figure(counts, _macro_f1)}
    if head == "intent":
        figures |= _intent_figures(rows)
    classes = {name: _class_figures(counts, index) for index, name in enumerate(names)}
    cells = [dict(zip(names, row, strict=True)) for row in counts.sum(axis=0).tolist()]
    confusion = dict(zip(names, cells, strict=True))
    return HeadReport(figures, classes, confusion, "authors" if by_author else "rows")


def _intent_figures(rows: pl.DataFrame) -> dict[str, Figure]:
    def over(condition: pl.Expr, statistic: Statistic) -> Figure:
        return _figure(_confusion(rows.filter(condition), len(INTENTS)), statistic)

    same_side = partial(_agreement, IS_PUSHBACK[:, None] == IS_PUSHBACK)
    if "confidence" not in rows.columns:
        return {"pushback_accuracy": over(pl.lit(True), same_side)}
    same_verdict = partial(_agreement, np.array(SAME_VERDICT))
    is_english = pl.col("lang").str.contains(r"(?i)^en\b")
    figures = {
        "pushback_accuracy": over(pl.lit(True), same_side),
        "macro_f1_english": over(is_english, _macro_f1),
        "macro_f1_other_languages": over(~is_english, _macro_f1),
        "verdict_accuracy_when_certain": over(~pl.col("is_uncertain"), same_verdict),
        "verdict_accuracy_when_uncertain": over(pl.col("is_uncertain"), same_verdict),
        "calibration_error": Figure(rows.height, _calibration_error(rows), None, None),
    }
    return {name: figure for name, figure in figures.items() if figure.n}


def _calibration_error(rows: pl.DataFrame) -> float:
    """The mean gap between confidence and being right, over bins of confidence."""
    confidence = rows["confidence"].to_numpy()
    is_right = np.array(SAME_VERDICT)[rows["given"].to_numpy(), rows["found"].to_numpy()]
    bins = np.minimum(confidence * _CONFIDENCE_BINS, _CONFIDENCE_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, is_right - confidence)).sum() / rows.height)


def _class_figures(counts: Counts, index: int) -> ClassFigures:
    total = counts.sum(axis=0)
    right, given, found = total[index, index], total[index].sum(), total[:, index].sum()
    f1 = _figure(counts, lambda drawn: _f1(drawn)[..., index], n=int(given))
    return ClassFigures(
        float(right / found) if found else None, float(right / given) if given else None, f1
    )


def _confusion(rows: pl.DataFrame, size: int) -> Counts:
    """Counts by author, given label and found label. Too few authors count as one."""
    author = pl.col("author").rank("dense") - 1 if can_resample(rows["author"]) else pl.lit(0)
    cells = rows.select((author * size + pl.col("given")) * size + pl.col("found")).to_series()
    authors = int(cells.to_numpy().max(initial=0)) // size**2 + 1
    return np.bincount(cells.to_numpy(), minlength=authors * size**2).reshape(-1, size, size)


def _figure(counts: Counts, statistic: Statistic, n: int | None = None) -> Figure:
    """The interval is over authors, but never narrower than one over rows."""
    total = counts.sum(axis=0)
    n = int(total.sum()) if n is None else n
    if n == 0:
        return Figure(0, None, None, None)
    random, authors = np.random.default_rng(0), len(counts)
    # One pseudo-count, spread over the cells, keeps a perfect score from having no interval.
    shares = (total.ravel() + 1 / total.size) / (total.sum() + 1)
    by_row = random.multinomial(total.sum(), shares, _RESAMPLES).reshape(-1, *total.shape)
    times = random.multinomial(authors, np.full(authors, 1 / authors), _RESAMPLES)
    value = float(statistic(total))
    bounds = [
        float(bound)
        for drawn in (by_row, np.tensordot(times, counts, 1))
        for bound in np.nanquantile(statistic(drawn), [0.025, 0.975])
    ]
    return Figure(n, value, min(value, *bounds), max(value, *bounds))


def _agreement(counts_as_right: NDArray[np.bool_], counts: Counts) -> NDArray[np.float64]:
    return np.asarray((counts * counts_as_right).sum(axis=(-2, -1)) / counts.sum(axis=(-2, -1)))


def _f1(counts: Counts) -> NDArray[np.float64]:
    """Each class's F1; NaN for a class that no row has."""
    given = counts.sum(axis=-1)
    right = np.diagonal(counts, axis1=-2, axis2=-1)
    return np.asarray(2 * right / np.where(given > 0, given + counts.sum(axis=-2), np.nan))


def _macro_f1(counts: Counts) -> NDArray[np.float64]:
    return np.asarray(np.nanmean(_f1(counts), axis=-1))
