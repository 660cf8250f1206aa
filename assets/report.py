"""The HTML report, written again at the end of every run that builds days."""

import dagster as dg

from assets.common import Warehouse, asset_key
from netlift.report.page import REPORT_KEY, render_report
from netlift.warehouse.damage import sanitized_errors


@dg.asset(
    key=asset_key("report"),
    deps=[asset_key("net_improvement"), asset_key("alerts")],
    group_name="results",
    kinds={"python", "plotly"},
    description="One self-contained HTML page about the latest window.",
)
def report(warehouse: dg.ResourceParam[Warehouse]) -> dg.MaterializeResult[None]:
    home = warehouse.open()
    with sanitized_errors():
        page = render_report(home)
    home.store.write(REPORT_KEY, page)
    return dg.MaterializeResult(metadata={"file": REPORT_KEY, "size_bytes": len(page)})
