"""A version covers all that its result depends on, and little else."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
import threading
import traceback
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, timedelta
from fnmatch import fnmatch
from importlib import import_module
from pathlib import Path

import pytest

from netlift.core import code_version as versioning
from netlift.core.code_version import code_version, covered_definitions
from netlift.core.sql import sql_text
from netlift.intake.manifest import Manifest, index_version
from netlift.intent.classifier import Classifier
from netlift.intent.version import ADAPTER_FILE, classifier_code_version
from netlift.settings.config import Config, parse_config
from netlift.stages import purge
from netlift.stages.registry import STAGES
from netlift.stages.stage import DayContext, Window
from tests.homes import Cli, day_of_sessions, session, write_log

CHECKOUT = Path(__file__).parents[2]
DAY = date(2026, 3, 1)
CHUNKED = {"user_turns", "shell_calls", "tasks", "segments"}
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


def versions(config):
    return {name: stage.version(config) for name, stage in STAGES.items()}


def changed(before, after):
    return {name for name in before if before[name] != after[name]}


def code_versions():
    found = {"index": index_version().digest, "classifier": classifier_code_version()}
    for name, stage in STAGES.items():
        found[name] = [code_version(*root).digest for root in stage.code_roots(Config())]
    return found


# What really runs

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
    with pytest.MonkeyPatch.context() as patch:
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
        classifier.embed(["thank you"])
    assert ("netlift.intent.network", "Network") in trace.definitions
    # The settings only say where the weights are, and those are hashed themselves.
    uncovered = trace.uncovered(("netlift.intent.classifier", "Classifier"))
    assert uncovered <= {("netlift.settings.intent", "IntentSettings")}


def test_the_packages_that_stages_use_hold_no_data_that_a_version_would_miss():
    roots = [root for stage in STAGES.values() for root in stage.code_roots(Config())]
    packages = {module.split(".")[1] for root in roots for module, _ in covered_definitions(*root)}
    files = [path for name in packages for path in (CHECKOUT / "netlift" / name).rglob("[!.]*.*")]
    assert {p.name for p in files if p.suffix not in (".py", ".pyc", ".toml")} == {ADAPTER_FILE}


def test_every_query_is_named_in_full_and_every_name_is_a_query():
    code = "".join(path.read_text("utf-8") for path in (CHECKOUT / "netlift").rglob("*.py"))
    named = set(re.findall(r"""["'](\w+\.sql)["']""", code)) - {"netlift.sql"}
    assert named == {path.name for path in (CHECKOUT / "sql").glob("*.sql")}


# Edits to the source


@pytest.fixture
def use_sources(monkeypatch, tmp_path):
    """Replaces the source files that versions are worked out from."""
    caches = [value for value in vars(versioning).values() if hasattr(value, "cache_clear")]

    def use(sources):
        monkeypatch.setenv("NETLIFT_CACHE", str(tmp_path))
        monkeypatch.setattr(versioning, "_sources", lambda: sources)
        for cached in caches:
            cached.cache_clear()

    yield use
    for cached in caches:
        cached.cache_clear()


def with_other_logic(path, text):
    if path.endswith(".sql"):
        return f"{text} limit 1"
    if path.endswith(".toml"):
        return f"added = 1\n{text}"
    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            node.body.append(ast.parse("print()").body[0])
    return ast.unparse(tree)


def with_other_comments(path, text):
    if path.suffix == ".sql":
        return "-- It's new.\n/* 'So\nis this. */" + text.replace(",\n", " ,  -- And this.\n\n")
    if path.suffix == ".toml":
        return f"# New.\n\n{text}"
    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body[: bool(ast.get_docstring(node))] = ast.parse('"Reworded."').body
    return f"# New.\n{ast.unparse(tree)}"


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        ("netlift/cli/* netlift/report/* netlift/explain/* netlift/queries/* sql/report_*", set()),
        ("netlift/causal/*", {"net_improvement"}),
        ("netlift/alerts/*", {"alerts"}),
        ("netlift/shell/data/*", {"shell_calls"}),
        ("netlift/shell/*.py", {"shell_calls"}),
        ("netlift/core/model_names.py", {"events"}),
        ("netlift/intent/classifier.py", {"classifier", *CHUNKED}),
        ("netlift/intake/indexing.py", {"index"}),
        ("sql/related_sessions.sql", {"index"}),
        ("sql/tasks.sql", {"tasks"}),
        ("sql/human_events.sql sql/reactions.sql sql/replies.sql", {"tasks", "segments"}),
    ],
)
def test_an_edit_to_logic_changes_the_versions_that_use_it(use_sources, patterns, expected):
    before, sources = code_versions(), versioning._sources()
    paths = [path for path in sources if any(fnmatch(path, each) for each in patterns.split())]
    assert paths
    use_sources(sources | {path: with_other_logic(path, sources[path]) for path in paths})
    assert changed(before, code_versions()) == expected


def test_an_installed_copy_keeps_its_versions_until_its_logic_changes(tmp_path):
    def installed_versions():
        script = (
            "import json, netlift, os, sys; assert netlift.__file__.startswith(os.getcwd());"
            f"sys.path.append({str(CHECKOUT)!r}); from {__name__} import *;"
            "print(json.dumps(code_versions() | versions(Config())))"
        )
        environment = os.environ | {"NETLIFT_CACHE": str(tmp_path / "cache")}
        command = [sys.executable, "-c", script]
        return json.loads(subprocess.check_output(command, cwd=tmp_path, env=environment))

    package = tmp_path / "netlift"
    for folder, target in (("netlift", package), ("sql", package / "sql")):
        shutil.copytree(CHECKOUT / folder, target, ignore=shutil.ignore_patterns("__pycache__"))
    for path in package.rglob("*"):
        if path.suffix in (".py", ".sql", ".toml"):
            text = with_other_comments(path, path.read_text("utf-8"))
            path.write_text(text, "utf-8", newline="\r\n")
    before = code_versions() | versions(Config())
    assert installed_versions() == before

    rules = package / "intent" / "rules.py"
    rules.write_text(with_other_logic(rules.name, rules.read_text("utf-8")), "utf-8")
    assert changed(before, installed_versions()) == {"classifier", *CHUNKED}


def version_of(use_sources, main, **others):
    files = {f"netlift/a/{name}.py": text for name, text in {"main": main, **others}.items()}
    packages = {"netlift/__init__.py": "from .a.other import x", "netlift/a/__init__.py": ""}
    use_sources({"sql/q.sql": "select 1", **packages, **files})
    return code_version("netlift.a.main", "run")


@pytest.mark.parametrize(
    ("main", "other"),
    [
        ("def run():\n from netlift.a.other import x\n return x", "x = {}"),
        ("from netlift.a import other\nrun = other.x", "x = {}"),
        ("import netlift.a.other\nrun = netlift.a.other.x", "x = {}"),
        ("from .other import x as y\nrun = y", "z = {}\nw, x = 0, z"),
        ("from .other import *\nrun = x", "x = {}"),
        ("from netlift import x as run", "x = {}"),
        ("from .other import x as run", "x = [0]\nx[0] = {}"),
        ("from .other import x as run", "x = []\nfor n in [{}]: x.append(n)"),
        ("from .other import x as run", "x = []\n@x.append\ndef registered(): return {}"),
        ("from .other import x as run", "class x:\n field: list[{}]"),
        ("from .other import x as run", "def x(limit={}): pass"),
        ("from .other import x as run", "from library{} import x"),
    ],
)
def test_code_is_followed_however_it_is_reached(use_sources, main, other):
    assert len({version_of(use_sources, main, other=other.format(n)) for n in (0, 1)}) == 2


@pytest.mark.parametrize(
    "main",
    [
        "from netlift.a.absent import run",
        "from netlift.a import absent as run",
        "run = 'absent.sql'",
        "run = f'{name}.sql'",
        "renamed = 1",
    ],
)
def test_what_is_named_but_missing_is_an_error(use_sources, main):
    with pytest.raises(LookupError):
        version_of(use_sources, main)


def test_a_digest_is_the_same_on_every_python(use_sources):
    main = (
        "import re\nclass A(B, frozen=True):\n x: int = 0\n"
        "def run(a, /, *b, c=None, **d):\n"
        " return [f'{a!r:>{c}} é\\U0001fae9{b=}' 'x', {**d}, b'', 1e3, ..., A, re, 'q.sql']"
    )
    assert version_of(use_sources, main) == versioning.CodeVersion(
        "0a42c7dce84f56865f78", ("q.sql",)
    )


def test_a_damaged_or_unwritable_cache_changes_no_version(use_sources, tmp_path):
    version = version_of(use_sources, "run = 1")
    [stored] = tmp_path.rglob("*.json")
    stored.write_text("[")
    assert version_of(use_sources, "run = 1") == version
    shutil.rmtree(stored.parent)
    stored.parent.touch()
    assert version_of(use_sources, "run = 1") == version


# Settings and tables

PRICED = "[models.a]\nprices = { input = 1, output = 2 }\n"
CAPPED = "[metrics]\nmax_sessions_per_day = 9\n"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("", "metrics.moved_on_credit = 1", {"tasks"}),
        ("", "metrics.long_context_tokens = 1", {"segments"}),
        ("", "metrics.profiles.default.first_pass = 1", {"net_improvement"}),
        ("", "metrics.sampling_seed = 1", set()),
        ("", CAPPED, CHUNKED),
        (CAPPED, f"{CAPPED}sampling_seed = 1", CHUNKED),
        ("", "intent.min_confidence = 0.9", {"user_turns", "segments"}),
        ("", "shell.disposable_folders = ['out']", {"shell_calls"}),
        ("", "estimation.seed = 1", {"net_improvement"}),
        ("", "alerts.min_drop = 0.5", {"alerts"}),
        ("", "alerts.send_to = ['$HOOK']\npipeline.readers = 1", set()),
        (PRICED, PRICED.replace("1", "3"), {"tasks"}),
        (PRICED, f"{PRICED}aliases = ['b']", {"events"}),
        (PRICED, f"{PRICED}family = 'b'", set()),
        (f"{PRICED}[models.b]\n", f"[models.b]\n{PRICED}", {"events", "tasks"}),
    ],
)
def test_a_setting_changes_the_versions_of_the_stages_that_read_it(before, after, expected):
    assert changed(versions(parse_config(before)), versions(parse_config(after))) == expected


def test_other_weights_in_the_same_folder_change_the_versions(tmp_path):
    config, found = parse_config(f"intent.model = '{tmp_path}'"), []
    for weights in ("first", "second"):
        (tmp_path / ADAPTER_FILE).write_text(weights)
        found.append(versions(config))
    assert changed(*found) == {"user_turns", "segments"}


def test_a_stage_cannot_read_a_setting_that_it_does_not_declare(cli):
    config = DayContext(STAGES["tasks"], cli.home, Manifest(), DAY, None).config
    assert config.metrics.moved_on_credit == 0.5
    for section, name in ((config, "shell"), (config.metrics, "long_context_tokens")):
        with pytest.raises(AttributeError, match=name):
            getattr(section, name)


def test_a_stage_cannot_read_a_table_or_day_that_it_does_not_declare(cli):
    earlier = DAY - timedelta(days=1)
    window = Window(earlier, [earlier, DAY], "", missing=[], is_provisional=False)
    stage = replace(STAGES["alerts"], upstream=("segments", "tasks"))
    context = DayContext(stage, cli.home, Manifest(), DAY, window)
    assert context.partition("segments", earlier) != context.partition("segments")
    for read in (
        lambda: context.partition("events"),
        lambda: context.partition("tasks", earlier),
        lambda: context.partition("segments", DAY + timedelta(days=1)),
        lambda: context.rows_by_session("user_turns"),
        context.session_index,
    ):
        with pytest.raises(LookupError, match="does not declare"):
            read()
