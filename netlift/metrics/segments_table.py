"""The contract of segments, which has columns for each configured metric."""

from netlift.core.contract import Table
from netlift.core.metric_tables import SEGMENT_FACTS, metric_columns
from netlift.settings.metrics import MetricSettings, metrics_for


def segments_table(settings: MetricSettings) -> Table:
    columns = dict(SEGMENT_FACTS)
    for metric in metrics_for(settings):
        columns |= metric_columns(metric)
    return Table(name="segments", key=("segment_id",), columns=columns)
