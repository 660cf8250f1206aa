"""The pipeline with its sources and its warehouse on S3, and its days split as on a cluster."""

import gzip
from datetime import date

import dagster as dg
import pytest

from netlift.intake.assignments import update_assignments
from netlift.intake.ingest import ingest
from netlift.intake.sources import register
from netlift.logs.s3_files import S3File, list_s3_files
from netlift.stages.plan import Plan
from netlift.stages.purge import index_and_purge
from pipelines.assembly import build_definitions
from pipelines.manual_runs import execute_here
from pipelines.planner import plan_runs
from quality_checks.gate import audit
from tests.homes import Cli, day_of_sessions, write_log

DAYS = ["2026-03-01", "2026-03-02", "2026-03-03"]
ON_S3 = '[storage]\nurl = "s3://bucket/team"\n'


@pytest.fixture
def uploaded(s3, logs):
    for day in DAYS:
        content = write_log(logs / f"{day}.jsonl", day_of_sessions(day)).read_bytes()
        s3.objects[f"logs/{day}.jsonl.gz"] = gzip.compress(content)
    return "s3://bucket/logs"


@pytest.fixture
def clustered(cli, uploaded):
    cli.configure(f"{ON_S3}[cluster]\nworkers = 2")
    register(cli.home, [uploaded])
    ingest(cli.home, audit)
    index_and_purge(cli.home, audit)
    update_assignments(cli.home, audit)
    return cli


def execute(cli, instance, request):
    return execute_here(
        build_definitions(cli.home).resolve_job_def(request.job_name), instance, request
    )


def selection(request):
    return request.run_config.get("resources", {}).get("selection", {}).get("config", {})


def test_s3_gives_the_tables_that_a_disk_gives_and_forgets(cli, logs, uploaded, tmp_path):
    local = Cli(tmp_path / "local")
    local("run", logs)
    cli.configure(ON_S3)
    cli("run", uploaded)
    assert cli.tables() == local.tables()
    assert not (cli.path / "warehouse").exists()
    cli("forget", "--session", "2026-03-01-0")
    assert len(cli.sql("select distinct session_id from events")) == 11


def test_a_prefix_is_a_folder_or_one_object_and_never_a_warehouse(s3):
    keys = ["logs/a", "logs/b/c", "logs/b/", "logs-old/a", "logs/home/warehouse/format.json"]
    s3.objects = dict.fromkeys([*keys, "logs/home/sources.json"], b"{}")
    for url, expected in {"logs": keys[:2], "logs/": keys[:2], "logs/a": keys[:1]}.items():
        found = list_s3_files(f"s3://bucket/{url}")
        assert [file.path for file in found] == [f"s3://bucket/{key}" for key in expected]


@pytest.mark.parametrize(
    ("url", "cause"),
    [("s3://other/a", "NoSuchBucket"), ("s3://bucket/a", "no such object"), ("gs://a/b", "s3://")],
)
def test_a_wrong_address_is_told_and_not_registered(s3, cli, url, cause):
    assert cause in cli("run", url, expect=2).err
    assert not cli.path.exists()


def test_a_file_that_an_outage_hid_is_read_by_the_next_run(cli, uploaded, monkeypatch):
    def fail(_file):
        raise OSError(5, "S3 answered SlowDown")

    register(cli.home, [uploaded])
    with monkeypatch.context() as outage:
        outage.setattr(S3File, "open", fail)
        assert ingest(cli.home, audit).rows == 0
    assert ingest(cli.home, audit).rows == 48


def test_the_sensor_shares_out_days_then_windows_then_rests(clustered):
    rounds = []
    with dg.instance_for_test() as instance:
        while (batch := next(plan_runs(clustered.home, instance), [])) and len(rounds) < 5:
            rounds.append(
                [(r.job_name, *map(selection(r).get, ("first_day", "last_day"))) for r in batch]
            )
            assert all(execute(clustered, instance, r).success for r in reversed(batch))
    periods = [("2026-03-01", "2026-03-01"), ("2026-03-02", "2026-03-03")]
    assert rounds == [
        [("worker_days", *period) for period in periods],
        [("worker_windows", *period) for period in periods],
        [("write_report", None, None)],
    ]
    assert Plan(clustered.home).pending() == []
    assert clustered.home.store.read("report.html")


def test_a_run_builds_only_its_share_and_only_with_the_clusters_settings(clustered):
    with dg.instance_for_test() as instance:
        request = next(plan_runs(clustered.home, instance))[0]
        settings = (clustered.path / "netlift.toml").read_text()
        clustered.configure(f"{settings}\n[metrics]\nmoved_on_credit = 1")
        assert not execute(clustered, instance, request).success
        assert clustered.days("events") == []
        clustered.configure(settings)
        assert execute(clustered, instance, request).success
    plan = Plan(clustered.home)
    assert [day for day in plan.days if plan.is_current("segments", day)] == [date(2026, 3, 1)]
