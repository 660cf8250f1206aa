"""A stage's version covers the code and queries that a traced run uses."""

import re
import sys
import threading
import traceback
from collections import defaultdict
from contextlib import contextmanager
from datetime import timedelta
from importlib import import_module

import pytest

from netlift.core.code_version import covered_definitions
from netlift.core.frame_cache import FrameCache
from netlift.core.sql import sql_text
from netlift.intake.manifest import index_version
from netlift.intent.classifier import Classifier
from netlift.intent.version import ADAPTER_FILE, LARGE_ADAPTER_FILE, REFINEMENT_FILE
from netlift.metrics import timeline
from netlift.settings.config import Config, parse_config
from netlift.stages import purge
from netlift.stages.registry import STAGES
from tests.homes import Cli, day_of_sessions, session, write_log
from tests.pipeline.versions import CHECKOUT, CHUNKED, DAY

EVERY_FEATURE = """
[metrics]
max_sessions_per_day = 50
[metrics.signals.thanked]
on = "follow_ups"
match = { examples = ["thank you"] }
higher_is_better = true
[[shell.rules]]
name = "listing"
verdict = "benign"
programs = ["ls"]
[models.first]
aliases = ["m-0"]
prices = { input = 1, output = 2 }
"""

# These store files, show progress or work out versions. None of them decides what a row holds.
PLUMBING = (
    *("netlift.warehouse.store", "netlift.warehouse.home", "netlift.warehouse.staged_write"),
    *("netlift.cli.bars", "netlift.core.progress", "netlift.core.code_version"),
)


class Trace:
    """Records the top-level definitions of netlift that run, and the queries that they load."""

    def __init__(self):
        self.definitions, self.queries = set(), set()

    @contextmanager
    def recording(self):
        sql_text.cache_clear()
        threading.setprofile(self._on_event)
        sys.setprofile(self._on_event)
        try:
            yield
        finally:
            sys.setprofile(None)
            threading.setprofile(None)

    def wrap(self, function):
        def traced(*arguments):
            with self.recording():
                return function(*arguments)

        return traced

    def _on_event(self, frame, event, _argument):
        module, code = frame.f_globals.get("__name__", ""), frame.f_code
        if event != "call" or not module.startswith("netlift.") or code.co_filename == "<string>":
            return
        if code is sql_text.__wrapped__.__code__:
            self.queries.add(frame.f_locals["name"])
        for caller, _ in traceback.walk_stack(frame):
            name = caller.f_globals.get("__name__", "")
            is_import = caller.f_code.co_name == "<module>" and name.startswith("netlift.")
            if is_import or name in PLUMBING:
                return
        self.definitions.add((module, code.co_qualname.partition(".")[0]))

    def uncovered(self, *roots):
        covered = set().union(*(covered_definitions(*root) for root in roots))
        # A lambda at the top level does not know what it was assigned to.
        covered |= {(module, "<lambda>") for module, _ in covered}
        return self.definitions - covered


def pass_every_write(writes):
    return [[] for _ in writes]


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("traced")
    cli, found = Cli(folder / "home"), defaultdict(Trace)
    cli.configure(EVERY_FEATURE)
    write_log(folder / "logs" / "a.jsonl", day_of_sessions(DAY, 60))
    cli("run", folder / "logs")
    later = DAY + timedelta(days=1)
    untyped = session("untyped", f"{later}T09:00", task_type=None)
    write_log(folder / "logs" / "b.jsonl", day_of_sessions(later, 60) + untyped)
    write_log(folder / "logs" / "again.jsonl", untyped)
    with pytest.MonkeyPatch.context() as patch:
        # Else a stage would skip what an earlier one ran for it.
        patch.setattr(timeline, "_EFFECTS", FrameCache(0))
        update_index = found["index"].wrap(purge.update_index)
        patch.setattr(purge, "update_index", lambda home, _: update_index(home, pass_every_write))
        for name, stage in STAGES.items():
            patch.setitem(vars(stage), "build", found[name].wrap(stage.build))
        cli("run")
    return found


@pytest.mark.parametrize("name", STAGES)
def test_a_stages_version_covers_the_code_and_queries_that_ran(traces, name):
    stage, trace = STAGES[name], traces[name]
    assert stage.build is import_module(f"netlift.stages.{name}").build
    assert (f"netlift.stages.{name}", "build") in trace.definitions
    # The manifest only says where the index's files are.
    uncovered = trace.uncovered(*stage.code_roots(parse_config(EVERY_FEATURE)))
    assert uncovered <= {("netlift.intake.manifest", "Manifest")}
    assert trace.queries <= set(stage.sql)
    assert name not in CHUNKED or trace.queries == set(stage.sql)
    assert (f"{name}.sql" in trace.queries) == (CHECKOUT / "sql" / f"{name}.sql").exists()


def test_the_indexs_version_covers_the_code_and_queries_that_ran(traces):
    assert traces["index"].uncovered(("netlift.intake.index", "update_index")) == set()
    assert "related_sessions.sql" in traces["index"].queries
    assert traces["index"].queries <= set(index_version().queries)


def test_the_classifiers_version_covers_the_code_that_ran():
    trace, classifier = Trace(), Classifier(Config().intent)
    with trace.recording():
        classifier.classify_turns(["it still fails"])
        classifier.classify_openers(["fix the tests"])
        classifier.classify_kinds(["fix the tests"])
        classifier.embed(["thank you"])
    assert ("netlift.intent.network", "Network") in trace.definitions
    # The settings only say where the weights are, and those are hashed themselves.
    uncovered = trace.uncovered(("netlift.intent.classifier", "Classifier"))
    assert uncovered <= {("netlift.settings.intent", "IntentSettings")}


def test_the_packages_that_stages_use_hold_no_data_that_a_version_would_miss():
    roots = [root for stage in STAGES.values() for root in stage.code_roots(Config())]
    packages = {module.split(".")[1] for root in roots for module, _ in covered_definitions(*root)}
    files = [path for name in packages for path in (CHECKOUT / "netlift" / name).rglob("[!.]*.*")]
    data = {p.name for p in files if p.suffix not in (".py", ".pyc", ".toml")}
    assert data == {ADAPTER_FILE, LARGE_ADAPTER_FILE, REFINEMENT_FILE}


def test_every_query_is_named_in_full_and_every_name_is_a_query():
    code = "".join(path.read_text("utf-8") for path in (CHECKOUT / "netlift").rglob("*.py"))
    named = set(re.findall(r"""["'](\w+\.sql)["']""", code)) - {"netlift.sql"}
    assert named == {path.name for path in (CHECKOUT / "sql").glob("*.sql")}
