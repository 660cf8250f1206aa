"""Intake up to the events table, without Dagster."""

import polars as pl

from netlift.intake.ingest import ingest
from netlift.intake.rejects import stored_rejects
from netlift.stages.plan import Plan
from netlift.stages.purge import index_and_purge
from netlift.stages.registry import STAGES
from netlift.stages.runner import build_days
from netlift.warehouse.partitions import partition_key, read_parquet
from quality_checks.gate import audit


def stored_events(home):
    assert not ingest(home, audit).failures
    index_and_purge(home, audit)
    plan = Plan(home)
    list(build_days(home, plan, STAGES["events"], plan.days, audit))
    days = [read_parquet(home.store, partition_key("events", day)) for day in plan.manifest.days]
    return pl.concat([STAGES["events"].table(home.config).empty(), *days])


def rejected(home):
    return sorted(stored_rejects(home)["reason"])


def all_stored_text(home):
    def text_of(path):
        is_table = path.suffix == ".parquet"
        return pl.read_parquet(path).write_json().encode() if is_table else b""

    files = [path for path in home.path.rglob("*") if path.is_file()]
    return b"".join(path.read_bytes() + text_of(path) for path in files).decode(errors="ignore")
