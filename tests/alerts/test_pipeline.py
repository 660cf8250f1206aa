"""From logs to `netlift check`, Dagster's check and a webhook."""

import json
import shutil
from datetime import UTC, datetime, timedelta

import dagster as dg
import pytest

from netlift.intake.sources import register
from netlift.notify.delivery import deliver
from netlift.stages.plan import Plan
from netlift.stages.registry import STAGES
from netlift.stages.runner import build_days
from netlift.warehouse.partitions import Block, block_key
from pipelines.assembly import build_definitions
from pipelines.instance import open_instance
from tests.homes import Cli, day_of_sessions, write_log

DAYS = [datetime.now(UTC).date() - timedelta(back) for back in range(6, 1, -1)]
SENDING = '[alerts]\nsend_to = ["$TEAM_HOOK"]\n'
SHOUTING = "<!channel>"


def judged_sessions(day, levels):
    for model, level in levels.items():
        for n in range(40):
            shared = {"session_id": f"{day}-{model}-{n}", "timestamp": f"{day}T01:{n:02}:00Z"}
            yield shared | {"role": "user", "text": "fix it", "task_type": "coding"}
            yield shared | {"role": "assistant", "model": model, "outcome": int(n < level * 40)}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """One of two models collapses on the last two of five days."""
    folder = tmp_path_factory.mktemp("built")
    for day in DAYS:
        levels = {SHOUTING: 0.3 if day >= DAYS[-2] else 0.9, "steady": 0.8}
        write_log(folder / "logs" / f"{day}.jsonl", judged_sessions(day, levels))
    cli = Cli(folder / "home")
    cli.first_run = cli("run", folder / "logs")
    return cli


@pytest.fixture
def alarmed(built, cli):
    shutil.copytree(built.path, cli.path)
    cli.configure(SENDING)
    return cli


def run_job(cli, job, **arguments):
    with open_instance(cli.home) as instance:
        job = build_definitions(cli.home).resolve_job_def(job)
        return job.execute_in_process(instance=instance, raise_on_error=False, **arguments)


def tick_sender(cli):
    defs = build_definitions(cli.home)
    with (
        open_instance(cli.home) as instance,
        dg.build_sensor_context(instance, resources=defs.resources) as context,
    ):
        defs.resolve_sensor_def("send_alerts").evaluate_tick(context)


def test_check_fails_while_an_alert_is_open_and_names_its_cause(built):
    assert built.first_run.err.count(f"Alert: {SHOUTING}'s") == 1
    assert f"Alert: {SHOUTING}'s task_success fell from 90.0% to 30.0%" in built.first_run.err
    rows = json.loads(built("check", "--format", "json", expect=1).out)
    assert {(row["model"], row["cause"], row["onset"]) for row in rows} == {
        (SHOUTING, "model", str(DAYS[-2]))
    }
    assert "No alert is open" in built("check", "--day", DAYS[-3]).out
    built("check", "--model", "steady")
    built("check", "--cause", "environment")
    assert "did not run" in built("check", "--model", "stedy", expect=2).err


def test_check_says_when_it_has_too_little_to_go_on(built, cli):
    assert "Too little data to watch" in built("check", "--day", DAYS[0]).err
    assert "netlift run" in cli("check", expect=2).err


def test_check_does_not_pass_on_stale_alerts(alarmed):
    alarmed.configure("[alerts]\nmin_drop = 0.1")
    assert "not up to date" in alarmed("check", "--model", "steady", expect=1).err


def test_check_passes_when_only_time_has_passed_since_the_run(alarmed):
    back_then = datetime.combine(DAYS[-1], datetime.max.time(), UTC)
    plan = Plan(alarmed.home, back_then)
    list(build_days(alarmed.home, plan, STAGES["alerts"], DAYS[-1:], lambda drafts: [[]]))
    assert not Plan(alarmed.home).is_current("alerts", DAYS[-1])
    alarmed("check", "--model", "steady")


def test_a_stale_day_withdraws_nothing(alarmed, hook):
    deliver(alarmed.home)
    for day in DAYS[-2:]:
        alarmed.home.write_record(block_key("alerts", day), Block("of other input", []))
    deliver(alarmed.home)
    assert len(hook.received) == 1


def test_a_day_rebuilt_alone_is_the_same_and_dagster_warns_without_failing(built, alarmed):
    result = run_job(alarmed, "build_days", partition_key=str(DAYS[-2]))
    checks = {each.check_name: each.passed for each in result.get_asset_check_evaluations()}
    assert result.success
    assert checks == {"quality_gate": True, "no_open_alert": False}
    assert alarmed.sql("from alerts order by all") == built.sql("from alerts order by all")


def test_an_alert_is_sent_once_as_text_and_then_its_end(alarmed, hook, logs):
    alarmed("run")
    alarmed("run")
    tick_sender(alarmed)
    [message] = hook.received
    assert "&lt;!channel&gt;'s task_success fell" in message["text"]
    assert SHOUTING not in message["text"]
    mended = judged_sessions(DAYS[-1] + timedelta(1), {SHOUTING: 0.9, "steady": 0.8})
    alarmed("run", write_log(logs / "mended.jsonl", mended))
    opened, ended = ({(a["alert_id"], a["state"]) for a in m["alerts"]} for m in hook.received)
    assert ended == {(alert_id, "recovered") for alert_id, _ in opened}
    alarmed("check")


def test_a_failed_delivery_is_retried_reported_and_made_good_by_the_next_run(alarmed, hook):
    alarmed.configure(f'[alerts]\nsend_to = ["{hook.url}"]')
    hook.statuses += [500, 502, 429, 503, 503]
    result = alarmed("run")
    assert "not delivered to entry 1 of alerts.send_to: it answered with status 503" in result.err
    assert not hook.received
    assert "not delivered" not in alarmed("run").err
    assert len(hook.received) == 1
    stored = [p for p in alarmed.path.rglob("*") if p.is_file() and p.name != "netlift.toml"]
    assert not any(b"private-path" in path.read_bytes() for path in stored)
    assert "private-path" not in result.out + result.err


def test_one_dead_destination_does_not_repeat_what_another_was_told(alarmed, hook):
    alarmed.configure('[alerts]\nsend_to = ["$UNSET_HOOK", "$TEAM_HOOK"]')
    for _ in range(2):
        [problem] = deliver(alarmed.home)
        assert "entry 1" in problem
    assert len(hook.received) == 1


def test_old_alerts_and_old_blocked_days_are_not_sent(alarmed, hook):
    block = Block(Plan(alarmed.home).expected("net_improvement", DAYS[-1]), ["planted"])
    alarmed.home.write_record(block_key("net_improvement", DAYS[-1]), block)
    assert deliver(alarmed.home, datetime.now(UTC) + timedelta(30)) == []
    assert not hook.received
    deliver(alarmed.home)
    assert f"{DAYS[-1]} is blocked at net_improvement: planted" in hook.received[0]["text"]


def test_the_sensor_tells_of_a_file_that_a_scheduled_run_held_back(cli, logs, hook):
    cli.configure(SENDING)
    events = day_of_sessions(str(DAYS[-1]), 1) + [{"session_id": "s", "role": "nobody"}] * 30
    register(cli.home, [str(write_log(logs / "bad.jsonl", events))])
    assert run_job(cli, "daily", partition_key=str(DAYS[-1])).success
    hook.statuses.append(404)
    with pytest.raises(dg.Failure, match="status 404"):
        tick_sender(cli)
    tick_sender(cli)
    tick_sender(cli)
    [message] = hook.received
    assert "The gate held back" in message["text"]


@pytest.mark.parametrize("is_command_line", [True, False])
def test_a_step_that_crashes_is_told_of(cli, logs, hook, monkeypatch, is_command_line):
    cli.configure(SENDING)
    register(cli.home, [str(write_log(logs / "a.jsonl", day_of_sessions(str(DAYS[-1]), 1)))])
    monkeypatch.setattr("assets.raw_logs.publish_raw_logs", lambda *_: 1 / 0)
    if is_command_line:
        cli("run", expect=1)
    else:
        defs = build_definitions(cli.home)
        with open_instance(cli.home) as instance:
            job = defs.resolve_job_def("intake")
            result = job.execute_in_process(instance=instance, raise_on_error=False)
            context = dg.build_run_status_sensor_context(
                "failed_runs", result.get_run_failure_event(), instance, result.dagster_run
            )
            defs.resolve_sensor_def("failed_runs")(context.for_run_failure())
        tick_sender(cli)
    [message] = hook.received
    assert "A run failed at raw_logs" in message["text"]
