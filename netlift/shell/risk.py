"""Whether a command line could destroy work or data. Only what would be run counts."""

import posixpath
import re
import shlex
from collections.abc import Collection, Iterator

from netlift.core.package_data import load_toml
from netlift.settings.section import Section
from netlift.shell.steps import INTERPRETERS, SHELLS, Step, base_name, read_steps
from netlift.shell.syntax import SUBSTITUTION


class _RiskyCommand(Section, frozen=True):
    programs: tuple[str, ...]
    words: tuple[str, ...] = ()
    unless: str = "--help"


class _RisksFile(Section, frozen=True):
    disposable: str
    destructive_sql: str
    commands: tuple[_RiskyCommand, ...]


_FILE = load_toml("shell/data/risks.toml", _RisksFile)
_DISPOSABLE = re.compile(_FILE.disposable)
_DESTRUCTIVE_SQL = re.compile(_FILE.destructive_sql)
_SQL_STRING = re.compile(r"'[^']*+'")
_COMMANDS = {program: risky for risky in _FILE.commands for program in risky.programs}
_REMOVERS = frozenset({"rm", "remove-item", "rd", "rmdir", "del"})
_RECURSIVE = re.compile(r"-[dfiv]{0,3}r[dfiv]{0,3}|--recursive|-recurse|/s", re.I)
_FORCED = re.compile(r"-[drv]{0,3}f[drv]{0,3}|--?force|/q", re.I)
_DOWNLOADERS = frozenset({"curl", "wget", "iwr", "irm", "invoke-webrequest", "invoke-restmethod"})
_RUNNERS = SHELLS | INTERPRETERS | {"iex", "invoke-expression"}
_REMOTES = frozenset({"docker exec", "docker compose exec", "podman exec", "kubectl exec", "ssh"})
_VARIABLE = re.compile(r"\$\{?(\w+)\}?")
_SYSTEM_CACHES = ("/var/folders/", "/private/var/folders/", "/var/lib/apt/lists")
_MAX_PATH_CHARS = 255


def is_risky(steps: list[Step], disposable_folders: Collection[str]) -> bool:
    steps = [*steps, *_remote_steps(steps)]
    state = _ShellState(disposable_folders)
    previous = None
    for step in steps:
        piped_from = previous if previous and previous.source.then == "|" else None
        if _runs_download(step, piped_from) or _drops_data(step, piped_from) or _is_listed(step):
            return True
        if step.name in _REMOVERS and _removes_tree(step, piped_from, state):
            return True
        if step.name == "find" and _finds_and_removes(step, state):
            return True
        state.update(step, previous)
        previous = step
    return False


class _ShellState:
    """What the command line has shown so far of its folder and its variables."""

    def __init__(self, disposable_folders: Collection[str]) -> None:
        self.disposable_folders = disposable_folders
        self.folder = ""
        self.variables: dict[str, str] = {}
        self.made: set[str] = set()

    def update(self, step: Step, previous: Step | None) -> None:
        if step.name in ("cd", "pushd", "set-location") and step.arguments:
            self.folder = self._resolve(step.arguments[-1])
        elif step.name == "mkdir" and "-p" not in step.arguments:
            self.made.update(map(self._resolve, step.arguments))
        elif step.name in ("", "export", "local"):
            is_temporary = previous is not None and previous.name == "mktemp"
            for word in step.source.words:
                name, _, value = word.partition("=")
                self.variables[name] = "/tmp/made" if is_temporary else self._expand(value)

    def is_disposable(self, path: str) -> bool:
        resolved = self._resolve(path)
        parts = resolved.split("/")
        if resolved.rstrip("/*") in ("/tmp", "/var/tmp"):
            return False  # Other programs keep their files there too.
        return (
            resolved in self.made
            or resolved.startswith(_SYSTEM_CACHES)
            or any(part in self.disposable_folders or _DISPOSABLE.fullmatch(part) for part in parts)
        )

    def _expand(self, word: str) -> str:
        word = _VARIABLE.sub(lambda use: self.variables.get(use[1], use[0]), word[:_MAX_PATH_CHARS])
        return word[:_MAX_PATH_CHARS]

    def _resolve(self, word: str) -> str:
        path = self._expand(word).replace("\\", "/")
        is_rooted = path.startswith(("~", "$", "%")) or path[1:2] == ":"
        joined = path if is_rooted else posixpath.join(self.folder, path)
        return posixpath.normpath(joined)[:_MAX_PATH_CHARS]


def _removes_tree(step: Step, piped_from: Step | None, state: _ShellState) -> bool:
    words = step.arguments
    if not _is_forced_and_recursive(words) or "-WhatIf" in words:
        return False
    targets = [
        word
        for word in words
        if not word.startswith("-") and word.lower() not in ("/s", "/q", "silentlycontinue", "}")
    ]
    if piped_from and set(targets) <= {"{}"}:
        return not any(map(state.is_disposable, piped_from.arguments))
    return not all(map(state.is_disposable, targets))


def _finds_and_removes(step: Step, state: _ShellState) -> bool:
    words = step.arguments
    if "rm" not in words or not _is_forced_and_recursive(words[words.index("rm") :]):
        return False
    return not any(map(state.is_disposable, words[: words.index("rm")]))


def _is_forced_and_recursive(words: list[str]) -> bool:
    return any(map(_RECURSIVE.fullmatch, words)) and any(map(_FORCED.fullmatch, words))


def _is_listed(step: Step) -> bool:
    risky = _COMMANDS.get(step.program)
    if risky is None:
        return False

    def has(pattern: str) -> bool:
        return any(re.fullmatch(pattern, word) for word in step.arguments)

    return step.kind != "probe" and all(map(has, risky.words)) and not has(risky.unless)


def _runs_download(step: Step, piped_from: Step | None) -> bool:
    parent = step.source.parent
    if parent is not None and step.name in _DOWNLOADERS:
        words = [word for word in parent.words[:4] if word not in ("sudo", "-c")]
        runner = base_name(words[0][-_MAX_PATH_CHARS:]) if words[1:2] == [SUBSTITUTION] else ""
        return runner in SHELLS or runner in ("source", ".")
    if piped_from is None or piped_from.name not in _DOWNLOADERS or step.name not in _RUNNERS:
        return False
    # `curl ... | python -c ...` reads the download as data.
    return step.arguments[:1] in ([], ["-"], ["-s"])


def _drops_data(step: Step, piped_from: Step | None) -> bool:
    if step.kind != "database" or ":memory:" in step.arguments:
        return False
    texts = [*step.arguments, step.source.heredoc or "", *(t for _, t in step.source.redirects)]
    if piped_from and piped_from.name in ("echo", "printf", "cat"):
        texts += [*piped_from.arguments, piped_from.source.heredoc or ""]
    return any(_DESTRUCTIVE_SQL.search(_SQL_STRING.sub("''", text)) for text in texts)


def _remote_steps(steps: list[Step]) -> Iterator[Step]:
    """The commands that are handed to a container or to another host."""
    for step in steps:
        if _REMOTES.isdisjoint(step.names()):
            continue
        # Where the options end depends on the tool, so each early word is tried as the program.
        for at, word in enumerate(step.arguments[:12]):
            line = word if " " in word else shlex.join(step.arguments[at:])
            inner = read_steps(line)
            if inner and inner[0].source.heredoc is None:
                inner[0].source.heredoc = step.source.heredoc
            yield from inner
