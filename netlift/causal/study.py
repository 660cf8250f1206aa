"""Result rows for any number of outcomes of the same units."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from netlift.causal.comparison import Comparison
from netlift.causal.design import Design
from netlift.causal.diagnostics import diagnostic_columns, warnings
from netlift.causal.fits import Fit, fit_blend, fit_outcome
from netlift.causal.inference import infer, surviving
from netlift.causal.notes import Note, NoteCode, note_columns
from netlift.causal.observed import Observed, blend, observe, observed_columns
from netlift.causal.options import Options
from netlift.causal.paired import Pairing
from netlift.causal.units import Outcome, Units
from netlift.core.batching import batches_up_to

Row = dict[str, Any]
# An outcome, and its fit in each group.
Part = tuple[Outcome, Sequence[Fit]]
_Item = TypeVar("_Item")
_VALUES_AT_ONCE = 100_000
_LEVEL_BOUNDS = ("observed_low", "observed_high", "adjusted_low", "adjusted_high")


class Study:
    def __init__(self, units: Units, options: Options) -> None:
        self._units, self._options = units, options
        self._wanted = np.array(
            [options.among is None or name in options.among for name in units.names]
        )
        self._design = Design(units, self._wanted, options)

    def fit(self, outcome: Outcome) -> list[Fit]:
        return [fit_outcome(group, outcome, self._options) for group in self._design.groups]

    def batches(self, items: Iterable[_Item]) -> Iterator[list[_Item]]:
        """Something for each outcome, in groups that are small enough to work out together."""
        return batches_up_to(_VALUES_AT_ONCE, items, lambda _item: len(self._units))

    def rows(self, parts: Sequence[Part]) -> list[list[Row]]:
        """The rows of each outcome."""
        plain = self._plain(observe(self._units, [outcome for outcome, _ in parts]))
        return [self._rows(*part, each, {}) for part, each in zip(parts, plain, strict=True)]

    def overall_rows(self, parts: Sequence[Part], weights: Mapping[str, float]) -> list[Row]:
        signed = {
            outcome.name: weights[outcome.name] * (1 if outcome.higher_is_better else -1)
            for outcome, _ in parts
        }
        by_arm = np.outer(list(signed.values()), np.ones(len(self._units.names)))
        fits = []
        for index, group in enumerate(self._design.groups):
            fit = fit_blend(group, {outcome.name: each[index] for outcome, each in parts}, signed)
            is_dropped = np.array([name in fit.dropped for name in signed])
            by_arm[np.ix_(is_dropped, group.arms[fit.is_ranked])] = 0
            fits.append(fit)
        batches = self.batches(outcome for outcome, _ in parts)
        observed = [each for batch in batches for each in observe(self._units, batch)]
        lacks = {}
        for arm in range(len(self._units.names)):
            names = [
                n for n, part in zip(signed, observed, strict=True) if np.isnan(part.means[arm])
            ]
            if 0 < len(names) < len(signed):
                lacks[arm] = NoteCode.PARTS_MISSING.note(", ".join(names))
        conditional = [outcome.name for outcome, _ in parts if outcome.caveat]
        caveat = NoteCode.CONDITIONAL_PARTS.note(", ".join(conditional))
        overall = Outcome(
            "overall", np.empty(0), is_rate=True, caveat=caveat if conditional else None
        )
        [plain] = self._plain([blend(self._units, observed, by_arm)])
        return self._rows(overall, fits, plain, lacks)

    def _plain(self, observed: Sequence[Observed]) -> list[list[Row]]:
        columns, arms = observed_columns(self._units, observed), len(self._units.names)
        records = _records({name: column.ravel() for name, column in columns.items()})
        return [records[start : start + arms] for start in range(0, len(records), arms)]

    def _rows(
        self, outcome: Outcome, fits: Sequence[Fit], plain: list[Row], remarks: dict[int, Note]
    ) -> list[Row]:
        units = self._units
        metric = {"metric": outcome.name, "higher_is_better": outcome.higher_is_better}
        rows = {
            arm: {"model": units.names[arm], **metric, **plain[arm]}
            for arm in np.flatnonzero(self._wanted).tolist()
        }
        reasons, objections = dict(self._design.reasons), self._design.objections
        ranked = []
        for group, fit in zip(self._design.groups, fits, strict=True):
            reasons |= {int(group.arms[index]): why for index, why in fit.reasons.items()}
            members = [rows.pop(arm) for arm in group.arms[fit.is_ranked].tolist()]
            ranked += self._ranked_rows(group, fit, outcome, members)
        for arm, row in rows.items():
            notes = note_columns(
                [reasons[arm], objections.get(arm), remarks.get(arm), outcome.caveat]
            )
            row |= {"method": "raw", "evidence": "descriptive", **notes}
        result = ranked + sorted(rows.values(), key=lambda row: (-row["n"], row["model"]))
        if outcome.is_rate or outcome.denominators is not None:
            for row in result:
                for name in row.keys() & _LEVEL_BOUNDS:
                    row[name] = min(max(row[name], 0.0), 1.0 if outcome.is_rate else math.inf)
        return result

    def _ranked_rows(
        self, group: Comparison | Pairing, fit: Fit, outcome: Outcome, rows: list[Row]
    ) -> list[Row]:
        if fit.levels is None:
            return []
        options = self._options
        columns = infer(fit.levels.of_arms(fit.is_ranked), outcome.higher_is_better, options)
        doubts: list[list[Note]] = [[] for _ in rows]
        for check, other in fit.checks.items():
            levels = other and other.of_arms(fit.is_ranked)
            columns, is_lost = surviving(columns, levels, outcome.higher_is_better, options)
            for place in np.flatnonzero(is_lost):
                doubts[place].append(check.value.note())
        if group.evidence != "adjusted":
            del columns["robustness"]
        method = "aipw" if options.method == "auto" else options.method
        shared = {
            "comparison_group": ", ".join(row["model"] for row in rows),
            "method": "paired" if isinstance(group, Pairing) else method,
            "evidence": group.evidence,
        }
        estimates = _records(columns | diagnostic_columns(group, fit))
        for index, row, estimate, doubt in zip(
            np.flatnonzero(fit.is_ranked), rows, estimates, doubts, strict=True
        ):
            row |= shared | estimate
            objection = self._design.objections.get(int(group.arms[index]))
            found = warnings(group, fit, int(index), row, outcome.higher_is_better)
            row |= note_columns([*doubt, objection, *found, *self._units.caveats, outcome.caveat])
        return sorted(rows, key=lambda row: row["rank"])


def _records(columns: Mapping[str, Any]) -> list[Row]:
    """One dictionary an arm, without the values that are not finite."""
    return [
        {name: value for name, value in zip(columns, values, strict=True) if math.isfinite(value)}
        for values in zip(*(column.tolist() for column in columns.values()), strict=True)
    ]
