"""Updates the index and, once history was revised, deletes all that came from the earlier one."""

from netlift.intake.assignments import ASSIGNMENTS_KEY
from netlift.intake.index import remove_superseded_days, update_index
from netlift.intake.lost_parts import loss_lines
from netlift.intake.revision import REVISION_KEY, pending_revision
from netlift.stages.plan import Plan
from netlift.stages.registry import STAGES
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import partition_key, published_days
from netlift.warehouse.staged_write import Audit, StageResult


def index_and_purge(home: Home, audit: Audit) -> StageResult:
    """Update the index; after a revision, delete each outdated table, the caches and the report."""
    # An index without a lost file's events would have their days deleted, which are the last copy.
    if loss := list(loss_lines(home)):
        return StageResult(["\n".join(loss)])
    revision = pending_revision(home)
    result = update_index(home, audit)
    if revision and revision.are_pieces_done and not result.failures:
        with home.store.lock("intake"):
            _purge(home)
            if pending_revision(home) == revision:
                home.store.delete(REVISION_KEY)
    return result


def _purge(home: Home) -> None:
    plan = Plan(home)
    remove_superseded_days(home, plan.manifest)
    for name in STAGES:
        for day in published_days(home.store, name):
            if not plan.is_current(name, day):
                home.store.delete(partition_key(name, day))
    home.store.delete(ASSIGNMENTS_KEY)
    home.store.delete("report.html")
    home.empty_caches()
