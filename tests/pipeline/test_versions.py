"""An edit to logic changes the versions that use it, and an edit to comments changes none."""

import ast
import json
import os
import shutil
import subprocess
import sys
from fnmatch import fnmatch

import pytest

from netlift.core import code_version as versioning
from netlift.core.code_version import code_version
from netlift.intake.manifest import index_version
from netlift.intent.version import classifier_code_version
from netlift.settings.config import Config
from netlift.stages.registry import STAGES
from tests.pipeline.versions import CHECKOUT, CHUNKED, changed, versions


def code_versions():
    found = {"index": index_version().digest, "classifier": classifier_code_version()}
    for name, stage in STAGES.items():
        found[name] = [code_version(*root).digest for root in stage.code_roots(Config())]
    return found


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
        ("netlift/core/model_names.py", {"events", "tasks"}),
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
