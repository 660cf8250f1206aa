import dagster as dg

from assets.shared.resources import Warehouse
from assets.shared.specs import KEY_PREFIX, asset_key, pipeline_version
from netlift.core.fingerprints import digest
from netlift.report.page import render_report
from netlift.report.stored_page import REPORT_KEY, remove_page_with_examples
from netlift.settings.config import Config
from netlift.warehouse.damage import sanitized_errors


def report_asset(config: Config) -> dg.AssetsDefinition:
    @dg.asset(
        key_prefix=KEY_PREFIX,
        group_name="results",
        deps=[asset_key("net_improvement"), asset_key("alerts")],
        code_version=digest(pipeline_version(config), config.report, config.models),
        kinds={"python", "plotly"},
    )
    def report(warehouse: Warehouse) -> dg.MaterializeResult[None]:
        """One self-contained HTML page about the latest window.

        Built by `netlift/report/page.py`.
        """
        home = warehouse.open()
        with sanitized_errors():
            remove_page_with_examples(home)
            page = render_report(home)
            home.store.write(REPORT_KEY, page)
        return dg.MaterializeResult(metadata={"file": REPORT_KEY, "size_bytes": len(page)})

    return report
