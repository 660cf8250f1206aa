"""Every metric by every model."""

from dataclasses import dataclass

import polars as pl

from netlift.core.formatting import Figures
from netlift.core.metrics import EXCELLENT_STEERABILITY, Metric
from netlift.queries.standings import Row, is_significant
from netlift.settings.config import Config
from netlift.settings.metrics import metrics_for

_ROOMY_MODELS = 3


@dataclass(frozen=True)
class Cell:
    value: str = "–"
    detail: str = ""
    hint: str = "No data"
    verdict: str | None = None
    # From 0 to 1, against the largest gain in the row.
    strength: float = 0
    is_excellent: bool = False


class HeatMap:
    def __init__(self, results: pl.DataFrame, config: Config) -> None:
        overall = results.filter(metric="overall")
        self.models = overall["model"].to_list()
        self.is_ranked = results["rank"].is_not_null().any()
        self.has_groups = overall["comparison_group"].drop_nulls().n_unique() > 1
        self.rows: list[tuple[Metric, list[Cell]]] = []
        # Metrics at 0% or 100% for every model, with that level. A row would say no more.
        self.constant: list[tuple[Metric, float]] = []
        for metric in metrics_for(config.metrics):
            rows = results.filter(metric=metric.name).drop_nulls("observed").to_dicts()
            levels = {round(row["observed"], 9) for row in rows}
            if metric.unit == "rate" and levels in ({0}, {1}):
                self.constant.append((metric, levels.pop()))
            elif rows:
                largest = max(abs(row["net_gain"] or 0) for row in rows)
                cells = {row["model"]: self._cell(row, metric, largest) for row in rows}
                self.rows.append((metric, [cells.get(model, Cell()) for model in self.models]))

    def _cell(self, row: Row, metric: Metric, largest: float) -> Cell:
        if row["rank"] is not None:
            return _ranked_cell(row, metric, largest)
        figures = Figures(metric.unit)
        span, count = figures.levels(row["observed_low"], row["observed_high"]), f"n = {row['n']:,}"
        has_room = len(self.models) <= _ROOMY_MODELS and row["observed_low"] is not None
        detail = f"raw, {count}" if self.is_ranked else f"{span}, {count}" if has_room else count
        return Cell(figures.level(row["observed"]), detail, f"Not ranked. 95% interval: {span}")


def _ranked_cell(row: Row, metric: Metric, largest: float) -> Cell:
    figures = Figures(metric.unit)
    verdict = None
    if is_significant(row):
        verdict = "better" if (row["net_gain"] > 0) == metric.higher_is_better else "worse"
    span = figures.gains(row["net_gain_low"], row["net_gain_high"])
    return Cell(
        value=figures.level(row["adjusted"]),
        detail=figures.gain(row["net_gain"]),
        hint=f"95% interval of the gain: {span} {figures.gain_unit}; n = {row['n']:,}",
        verdict=verdict,
        strength=round(abs(row["net_gain"]) / largest, 2) if verdict else 0,
        is_excellent=metric.name == "steerability" and row["adjusted"] >= EXCELLENT_STEERABILITY,
    )
