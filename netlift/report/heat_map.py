"""Every metric by every model."""

from dataclasses import dataclass

import polars as pl

from netlift.core.metrics import EXCELLENT_STEERABILITY, Metric
from netlift.queries.period import Results
from netlift.queries.standings import Row, significant_metrics
from netlift.report.wording import ShortFigures
from netlift.settings.config import Config
from netlift.settings.metrics import metrics_for


@dataclass(frozen=True)
class Cell:
    value: str = "–"
    # The gain, the interval and the count.
    details: tuple[str, ...] = ()
    verdict: str | None = None
    # From 0 to 1, against the largest gain in the row.
    strength: float = 0
    is_excellent: bool = False
    is_thin: bool = False


class HeatMap:
    def __init__(self, results: Results, config: Config) -> None:
        self.is_sampled, self._least = results.is_sampled, config.estimation.min_sessions
        overall = results.rows.filter(metric="overall")
        is_thin = pl.col("rank").is_null() & (pl.col("n") < self._least)
        # A handful of sessions gets a column only where no model has more.
        self.models = overall.filter(~is_thin | is_thin.all())["model"].to_list()
        self.left_out = [model for model in overall["model"] if model not in self.models]
        shown = results.rows.filter(
            pl.col("model").is_in(self.models), pl.col("metric") != "overall"
        )
        ranked = shown.drop_nulls("rank")
        self.is_ranked = not ranked.is_empty()
        self.has_groups = overall["comparison_group"].drop_nulls().n_unique() > 1
        self._significant = {
            model: significant_metrics(rows.to_dicts())
            for (model,), rows in ranked.group_by("model")
        }
        self.rows: list[tuple[Metric, list[Cell]]] = []
        # Metrics at 0% or 100% for every model, with that level and the count behind it.
        self.constant: list[tuple[Metric, float, int]] = []
        observed = shown.drop_nulls("observed").to_dicts()
        for metric in metrics_for(config.metrics):
            rows = [row for row in observed if row["metric"] == metric.name]
            levels = {round(row["observed"], 9) for row in rows}
            if metric.unit == "rate" and levels in ({0}, {1}):
                self.constant.append((metric, levels.pop(), sum(row["n"] for row in rows)))
            elif rows:
                largest = max(abs(row["net_gain"] or 0) for row in rows)
                cells = {row["model"]: self._cell(row, metric, largest) for row in rows}
                self.rows.append((metric, [cells.get(model, Cell()) for model in self.models]))

    def _cell(self, row: Row, metric: Metric, largest: float) -> Cell:
        figures, count = ShortFigures(metric.unit), f"n = {row['n']:,}"
        if row["rank"] is None:
            span = figures.levels(row["observed_low"], row["observed_high"])
            details = span, f"raw, {count}" if self.is_ranked else count
            return Cell(figures.level(row["observed"]), details, is_thin=row["n"] < self._least)
        verdict = None
        if metric.name in self._significant[row["model"]]:
            verdict = "better" if (row["net_gain"] > 0) == metric.higher_is_better else "worse"
        span = figures.gains(row["net_gain_low"], row["net_gain_high"])
        return Cell(
            value=figures.level(row["adjusted"]),
            details=(f"{figures.gain(row['net_gain'])} ({span})", count),
            verdict=verdict,
            strength=round(abs(row["net_gain"]) / largest, 2) if verdict else 0,
            is_excellent=metric.name == "steerability"
            and row["adjusted"] >= EXCELLENT_STEERABILITY,
        )
