"""The replacements in other libraries still take effect, and change no result."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import dagster as dg
import sqlalchemy as db
from alembic.script import ScriptDirectory

from pipelines import migration_scripts
from pipelines.event_connections import kept_open

DESCRIBE_MODELS = r"""
import contextlib, json, re, sys
from pydantic.v1 import BaseModel, fields, utils
from quality_checks.deferred_imports import deferred_imports
from quality_checks.field_copies import quick_field_copies

def holds_fields(value):
    return isinstance(value, dict) and fields.ModelField in map(type, value.values())

deep_copies, deepcopy = [], utils.deepcopy
utils.deepcopy = lambda value: deep_copies.append(holds_fields(value)) or deepcopy(value)
with quick_field_copies() if sys.argv[1] == "quick" else contextlib.nullcontext():
    with deferred_imports("altair", "scipy.stats"):
        import great_expectations

def described(value):
    if isinstance(value, fields.ModelField | fields.FieldInfo):
        return {name: described(getattr(value, name)) for name in value.__slots__}
    if isinstance(value, dict):
        return {name: described(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(described, value))
    return re.sub(" at 0x[0-9a-f]+", "", repr(value))

def descendants(model):
    return {each for child in model.__subclasses__() for each in (child, *descendants(child))}

models = sorted(json.dumps([repr(m), described(m.__fields__)]) for m in descendants(BaseModel))
print(json.dumps([sum(deep_copies), models]))
"""


def imported_models(how):
    command = [sys.executable, "-c", DESCRIBE_MODELS, how]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def test_quick_field_copies_give_the_same_models_with_no_deep_copies():
    plain_copies, plain_models = imported_models("plain")
    quick_copies, quick_models = imported_models("quick")
    assert len(plain_models) > 100
    assert quick_models == plain_models
    assert quick_copies == 0 < plain_copies


def stamped_revisions(folder):
    folder.mkdir()
    dg.DagsterInstance.local_temp(str(folder)).dispose()
    revisions = {}
    for path in folder.rglob("*.db"):
        with closing(sqlite3.connect(path)) as database:
            revisions[path.name] = database.execute("select * from alembic_version").fetchall()
    return revisions


def test_a_new_instance_reads_the_migrations_once_and_is_stamped_alike(tmp_path, monkeypatch):
    reads, load = [], ScriptDirectory._load_revisions
    monkeypatch.setattr(ScriptDirectory, "_load_revisions", lambda d: reads.append(d) or load(d))
    monkeypatch.setattr(migration_scripts, "_READ", {})
    with migration_scripts.scripts_read_once():
        revisions = stamped_revisions(tmp_path / "once")
    assert len(reads) == 1
    assert revisions == stamped_revisions(tmp_path / "plain")
    assert len(reads) > len(revisions) >= 3


def test_a_kept_instance_opens_no_more_connections_and_others_see_its_writes(tmp_path):
    def write_and_read(instance):
        instance.add_run_tags(run.run_id, {"seen": "yes"})
        instance.report_engine_event("hello", run)
        return instance.get_run_by_id(run.run_id).tags, len(instance.all_logs(run.run_id))

    def count(*_):
        opened.append(1)

    opened = []
    with dg.DagsterInstance.local_temp(str(tmp_path)) as instance, kept_open(instance):
        run = instance.add_run(dg.DagsterRun("job"))
        write_and_read(instance)
        db.event.listen(db.Pool, "connect", count)
        try:
            assert write_and_read(instance) == ({"seen": "yes"}, 2)
        finally:
            db.event.remove(db.Pool, "connect", count)
        assert not opened
        with dg.DagsterInstance.local_temp(str(tmp_path)) as other:
            assert other.get_run_by_id(run.run_id).tags == {"seen": "yes"}
            assert len(other.all_logs(run.run_id)) == 2
