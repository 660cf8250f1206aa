"""Digests of netlift's own code, found from the code itself, so that no list can go out of date.

A version starts at one top-level definition. It covers every definition that this names, however
indirectly, the `.sql` files that their strings name, and the TOML files in their packages. It
leaves out comments, docstrings, formatting and the annotations of functions, so the class of an
argument counts only where covered code names it. `import_module` is not followed.
"""

import ast
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.resources import files
from importlib.util import resolve_name
from pathlib import Path

import msgspec

from netlift.core.fingerprints import digest
from netlift.core.user_cache import user_cache_dir

# A module, and a name at its top level or `*` for all of them.
Definition = tuple[str, str]

_PACKAGE = Path(__file__).parents[1]
_SQL_PACKAGE = "netlift.sql"
# Stands for the statements that may have an effect although nothing names them.
_ON_IMPORT = ""
_DECORATORS_WITHOUT_EFFECT = {"cache", "contextmanager", "dataclass", "lru_cache"}
_SQL_TOKEN = re.compile(r"""--[^\n]*|/\*.*?\*/|((?:'[^']*')+|"[^"]*"|\w+|\S)""", re.DOTALL)


class CodeVersion(msgspec.Struct, frozen=True):
    digest: str
    # The file names of the queries that it covers.
    queries: tuple[str, ...]


@cache
def code_version(module: str, name: str = "*") -> CodeVersion:
    """The version of a definition, or of a whole module. It is the same on every machine.

    Parsing is slow, so the result is kept in the user's cache until any source file changes.
    """
    path = user_cache_dir() / "code-versions" / f"{digest(str(_PACKAGE), module, name)}.json"
    with suppress(OSError, msgspec.DecodeError):
        sources, version = msgspec.json.decode(path.read_bytes(), type=tuple[str, CodeVersion])
        if sources == _sources_digest():
            return version
    version = _compute_version(module, name)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(msgspec.json.encode((_sources_digest(), version)))
    return version


def covered_definitions(module: str, name: str) -> set[Definition]:
    """The definition, and all in netlift that it names, however indirectly."""
    covered: set[Definition] = set()
    waiting = [(module, name)]
    while waiting:
        definition = waiting.pop()
        if definition not in covered and definition[0] != __name__:
            covered.add(definition)
            waiting += _references(*definition)
    return covered


def _compute_version(module: str, name: str) -> CodeVersion:
    syntax = {each: _syntax(*each) for each in sorted(covered_definitions(module, name))}
    strings = {
        node.value
        for _, nodes in syntax.values()
        for node in nodes
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    }
    queries = sorted(text for text in strings - {_SQL_PACKAGE} if text.endswith(".sql"))
    packages = tuple({"/".join(covered.split(".")[:2]) + "/" for covered, _ in syntax})
    data = [path for path in _sources() if path.endswith(".toml") and path.startswith(packages)]
    parts = (
        [(definition, tree) for definition, (tree, _) in syntax.items()],
        [list(filter(None, _SQL_TOKEN.findall(_source(f"sql/{query}")))) for query in queries],
        {path: ascii(tomllib.loads(_source(path))) for path in data},
    )
    return CodeVersion(digest(*parts), tuple(queries))


def _references(module: str, name: str) -> Iterator[Definition]:
    """The definitions that this one names itself."""
    statements = _statements(module)
    yield module, _ON_IMPORT
    if name == "*":
        yield from ((module, each) for each in statements)
    for node in _syntax(module, name)[1]:
        imported: list[Definition] = []
        match node:
            case ast.Name() if node.id in statements:
                yield module, node.id
            case ast.Import():
                imported = [(alias.name, "*") for alias in node.names]
            case ast.ImportFrom():
                package = _module_path(module).rpartition("/")[0].replace("/", ".")
                origin = resolve_name("." * node.level + (node.module or ""), package)
                imported = [(origin, alias.name) for alias in node.names]
        for origin, each in imported:
            if origin.partition(".")[0] == "netlift":
                is_module = _module_path(f"{origin}.{each}") in _sources()
                yield (f"{origin}.{each}", "*") if is_module else (origin, each)


@cache
def _syntax(module: str, name: str) -> tuple[object, list[ast.AST]]:
    """A definition's syntax tree as plain data, and the nodes of that tree."""
    if name != "*" and name not in _statements(module):
        raise LookupError(f"{module} does not define {name}")
    nodes: list[ast.AST] = []
    return _plain(_statements(module).get(name, []), nodes), nodes


def _plain(value: object, nodes: list[ast.AST]) -> object:
    """Converts a tree to what every version of Python agrees on, and adds its nodes to `nodes`."""
    if isinstance(value, list):
        return [_plain(item, nodes) for item in value if not _is_docstring(item)]
    if not isinstance(value, ast.AST):
        return value
    nodes.append(value)
    if isinstance(value, ast.Constant):
        return ascii(value.value)
    ignored = "annotation" if isinstance(value, ast.arg) else "returns"
    # A field that a later Python adds is empty in code that an earlier one can run.
    fields = ((name, field) for name, field in ast.iter_fields(value) if field and name != ignored)
    return type(value).__name__, {name: _plain(field, nodes) for name, field in fields}


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


@cache
def _statements(module: str) -> dict[str, list[ast.stmt]]:
    """A module's top-level statements, by the name that each defines."""
    found: dict[str, list[ast.stmt]] = defaultdict(list, {_ON_IMPORT: []})
    for node in ast.parse(_source(_module_path(module))).body:
        for name, statement in _bindings(node):
            found[name].append(statement)
    return dict(found)


def _bindings(node: ast.stmt) -> Iterator[tuple[str, ast.stmt]]:
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            yield node.name, node
            decorators = {ast.unparse(each).partition("(")[0] for each in node.decorator_list}
            if decorators - _DECORATORS_WITHOUT_EFFECT:
                yield _ON_IMPORT, node
        case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
            for each in target.elts if isinstance(target, ast.Tuple) else [target]:
                yield each.id if isinstance(each, ast.Name) else _ON_IMPORT, node
        case ast.Import():
            for alias in node.names:
                yield alias.asname or alias.name.partition(".")[0], ast.Import([alias])
        case ast.ImportFrom():
            for alias in node.names:
                name = _ON_IMPORT if alias.name == "*" else alias.asname or alias.name
                yield name, ast.ImportFrom(node.module, [alias], node.level)
        case ast.If(test=ast.Name(id="TYPE_CHECKING"), orelse=[]):
            pass
        case _:
            yield _ON_IMPORT, node


def _module_path(module: str) -> str:
    stem = module.replace(".", "/")
    return f"{stem}/__init__.py" if f"{stem}/__init__.py" in _sources() else f"{stem}.py"


def _source(path: str) -> str:
    if path not in _sources():
        raise LookupError(f"netlift's code names {path}, which does not exist")
    return _sources()[path]


@cache
def _sources() -> dict[str, str]:
    """The text of every file that a version can cover, by its path in a checkout."""
    folders = {"netlift": (_PACKAGE, (".py", ".toml")), "sql": (files(_SQL_PACKAGE), (".sql",))}
    texts = {
        f"{name}/{path.relative_to(str(folder)).as_posix()}": path.read_text(encoding="utf-8")
        for name, (folder, suffixes) in folders.items()
        for path in Path(str(folder)).rglob("[!.]*")
        if path.suffix in suffixes
    }
    return dict(sorted(texts.items()))


@cache
def _sources_digest() -> str:
    return digest(_sources())
