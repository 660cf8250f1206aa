"""The schedule, the sensor and partitioned runs, as Dagster itself launches them."""

import os
import re
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import dagster as dg
import pytest

from assets.shared.specs import asset_key
from netlift.intake.sources import register
from netlift.stages.plan import Plan
from netlift.stages.registry import STAGES
from netlift.warehouse.partitions import Block, block_key
from pipelines.assembly import build_definitions
from pipelines.instance import open_instance
from pipelines.launch import launch as launch_command
from pipelines.planner import plan_runs
from pipelines.run_status import COMMAND_LINE_TAGS, holding_run_lock, is_building
from tests.homes import DAILY_TABLES, Cli, day_of_sessions, session, write_log

DAYS = ["2026-03-01", "2026-03-02", "2026-03-04"]


@pytest.fixture
def registered(cli, logs):
    write_log(logs / "a.jsonl", [event for day in DAYS for event in day_of_sessions(day)])
    register(cli.home, [str(logs)])
    return cli


@pytest.fixture
def instance(registered):
    with open_instance(registered.home) as instance:
        yield instance


@pytest.fixture
def defs(registered):
    return build_definitions(registered.home)


def launch(defs, instance, job, **arguments):
    return defs.resolve_job_def(job).execute_in_process(
        instance=instance, raise_on_error=False, **arguments
    )


def sensor_tick(defs, instance):
    with dg.build_sensor_context(instance, definitions=defs, resources=defs.resources) as context:
        return defs.resolve_sensor_def("stale_days").evaluate_tick(context).run_requests


def test_the_graph_has_the_documented_shape_and_sound_column_lineage(defs):
    dg.Definitions.validate_loadable(defs)
    specs = {spec.key: spec for spec in defs.resolve_all_asset_specs()}
    tables = {key: s for key, s in specs.items() if "dagster/column_schema" in s.metadata}
    columns = {
        key: {column.name for column in spec.metadata["dagster/column_schema"].columns}
        for key, spec in tables.items()
    }
    assert {asset_key(name) for name in ("raw_logs", *DAILY_TABLES)} <= set(tables)
    for spec in tables.values():
        parents = {dep.asset_key for dep in spec.deps}
        for origins in spec.metadata["dagster/column_lineage"].deps_by_column.values():
            for origin in origins:
                assert origin.asset_key in parents, (spec.key, origin)
                assert origin.column_name in columns[origin.asset_key], (spec.key, origin)


def test_each_asset_declares_the_inputs_of_its_stage_and_names_files_that_exist(defs, registered):
    for spec in defs.resolve_all_asset_specs():
        paths = re.findall(r"`((?:netlift|sql)/[^`]+)`", spec.description)
        assert paths
        assert all(any(Path(__file__).parents[2].glob(path)) for path in paths), paths
        if stage := STAGES.get(spec.key.path[-1]):
            deps = {dep.asset_key.path[-1]: dep.partition_mapping for dep in spec.deps}
            inputs = stage.upstream or ("session_index", "desensitized_events")
            assert set(deps) == {*inputs, *["assignments"] * stage.reads_assignments}
            windows = {name: 1 - mapping.start_offset for name, mapping in deps.items() if mapping}
            days = stage.window_days(registered.home.config)
            assert windows == ({stage.window_over: days} if stage.window_over else {})


def test_the_schedule_builds_yesterday_and_every_earlier_stale_day(registered, defs, instance):
    schedule = defs.resolve_schedule_def("daily")
    assert schedule.default_status == dg.DefaultScheduleStatus.RUNNING
    tick = dg.build_schedule_context(
        instance, datetime(2026, 3, 5, 3, tzinfo=UTC), repository_def=defs.get_repository_def()
    )
    [request] = schedule.evaluate_tick(tick).run_requests
    assert request.partition_key == "2026-03-04"
    assert launch(defs, instance, "daily", tags=request.tags, run_config=request.run_config).success
    assert registered.days("net_improvement") == DAYS
    assert instance.get_materialized_partitions(asset_key("net_improvement")) == set(DAYS)
    gate = dg.AssetCheckKey(asset_key("segments"), "quality_gate")
    checks = instance.event_log_storage.get_asset_check_partition_info([gate])
    assert {check.partition_key for check in checks} == set(DAYS)
    for check in checks:
        assert check.latest_execution_status.value == "SUCCEEDED"
        target = check.latest_target_materialization_storage_id
        assert target == check.latest_materialization_storage_id


def test_the_sensor_builds_what_is_stale_and_then_rests(registered, defs, instance):
    launch_command(registered.home, read_logs=True)
    with registered.home.run_lock():
        assert not sensor_tick(defs, instance)
    [request] = sensor_tick(defs, instance)
    assert launch(
        defs, instance, "build_days", tags=request.tags, run_config=request.run_config
    ).success
    assert registered.days("net_improvement") == DAYS
    assert not sensor_tick(defs, instance)


def test_days_that_dagster_has_no_record_of_are_recorded_but_not_built_again(registered, defs):
    registered("run")
    files = registered.home.store.list("warehouse/segments")
    with dg.instance_for_test() as fresh:
        [request] = next(plan_runs(registered.home, fresh))
        arguments = {"partition_key": request.partition_key, "run_config": request.run_config}
        assert launch(defs, fresh, request.job_name, **arguments).success
        assert fresh.get_materialized_partitions(asset_key("segments")) == set(DAYS)
        assert list(plan_runs(registered.home, fresh)) == []
    assert registered.home.store.list("warehouse/segments") == files


def test_a_day_that_was_erased_is_recorded_as_empty(registered, logs, instance):
    write_log(logs / "b.jsonl", session("alone", "2026-03-07T09:00"))
    registered("run")
    registered("forget", "--session", "alone")
    for name in STAGES:
        wanted = dg.AssetRecordsFilter(asset_key(name), asset_partitions=["2026-03-07"])
        [latest] = instance.fetch_materializations(wanted, limit=1).records
        assert latest.asset_materialization.metadata["dagster/partition_row_count"].value == 0
    assert list(plan_runs(registered.home, instance)) == []


def test_the_sensor_asks_anew_when_settings_are_changed_back(registered, defs, instance):
    registered("run")
    keys = set()
    for seconds, credit in enumerate((0.9, 0.8, 0.9)):
        registered.configure(f"[metrics]\nmoved_on_credit = {credit}")
        os.utime(registered.path / "netlift.toml", (seconds, seconds))
        keys |= {request.run_key for request in sensor_tick(defs, instance)}
    assert len(keys) == 3


def test_a_killed_command_is_failed_but_its_reexecution_is_not(registered, defs, instance):
    job, started = defs.resolve_job_def("intake"), dg.DagsterRunStatus.STARTED
    killed = instance.create_run_for_job(job, status=started, tags=COMMAND_LINE_TAGS)
    assert not is_building(registered.home, instance)
    assert instance.get_run_by_id(killed.run_id).is_failure
    ids = dict.fromkeys(("parent_run_id", "root_run_id"), killed.run_id)
    again = instance.create_run_for_job(job, status=started, tags=COMMAND_LINE_TAGS, **ids)
    instance.report_engine_event("Started.", again)
    assert is_building(registered.home, instance)


def test_a_killed_run_stops_holding_up_the_sensors(registered, defs, instance, monkeypatch):
    home, job = registered.home, defs.resolve_job_def("intake")
    run = instance.create_run_for_job(job, status=dg.DagsterRunStatus.STARTED)
    instance.report_engine_event("Started.", run)
    assert is_building(home, instance)
    monkeypatch.setattr("pipelines.run_status._SILENT_SECONDS", -1)
    with holding_run_lock(home, run):
        assert is_building(home, instance)
    assert not is_building(home, instance)
    assert instance.get_run_by_id(run.run_id).is_failure


def test_a_silent_run_that_lives_is_left_alone(registered, defs, instance, monkeypatch):
    seen = []

    def open_while_a_sensor_looks(warehouse):
        seen.append(is_building(registered.home, instance))
        return registered.home

    monkeypatch.setattr("pipelines.run_status._SILENT_SECONDS", -1)
    monkeypatch.setattr("assets.shared.resources.HomeFolder.open", open_while_a_sensor_looks)
    assert launch(defs, instance, "intake").success
    assert seen and all(seen)
    assert not list(registered.path.glob("locks/run-*"))


def test_a_later_run_of_a_downstream_asset_refuses_a_blocked_day(registered, defs, instance):
    registered("run")
    day = datetime.fromisoformat(DAYS[0]).date()
    block = Block(Plan(registered.home).expected("events", day), ["planted"])
    registered.home.write_record(block_key("events", day), block)
    only_tasks = [asset_key("tasks")]
    result = launch(defs, instance, "build_days", partition_key=DAYS[0], asset_selection=only_tasks)
    assert not result.success
    assert not result.get_asset_materialization_events()


def test_days_built_at_once_by_separate_processes_do_not_collide(registered, logs, tmp_path):
    launch_command(registered.home, read_logs=True)
    code = (
        "import sys; from pipelines.definitions import defs;"
        "defs.resolve_job_def('build_days').execute_in_process(partition_key=sys.argv[1])"
    )
    environment = {**os.environ, "NETLIFT_HOME": str(registered.path)}
    runs = [
        subprocess.Popen([sys.executable, "-c", code, day], env=environment)
        for day in (DAYS[0], DAYS[0], DAYS[2])
    ]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert registered.days("net_improvement") == [DAYS[0], DAYS[2]]
    registered("run")
    undisturbed = Cli(tmp_path / "undisturbed")
    undisturbed("run", logs)
    assert registered.tables() == undisturbed.tables()
