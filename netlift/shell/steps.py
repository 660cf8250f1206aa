"""What each part of a command line runs, and what that program is for."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise

from netlift.core.package_data import load_toml
from netlift.settings.section import Section
from netlift.shell.syntax import SUBSTITUTION, SimpleCommand, split_commands

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*+\+?=")
_NAME = re.compile(r"[A-Za-z_][\w.+:-]{0,39}|\[\[?|[.:!{}]")
_DURATION = re.compile(r"[\d.]++[smh]?")
_VERSIONED = re.compile(r"(python|pypy|pip)[\d.]++")
_SCRIPT_FILE = re.compile(r"\.(?:py|[cm]?[jt]sx?|sh|rb|pl|php|exs|ps1|lua|r|jl|swift)$", re.I)
_SHELL_CODE_OPTION = re.compile(r"-[il]{0,2}e?c|-command|/c", re.I)
_INLINE_OPTIONS = frozenset({"-c", "-e", "-E", "-p", "-r", "-", "--eval", "-pe", "-ne", "eval"})
_CONDITIONS = frozenset({"if", "elif", "while", "until", "!"})
_NOWHERE = frozenset({"/dev/null", "$null", "nul", "NUL"})
_OUTPUT_REDIRECTS = frozenset({">", ">>", "1>", "&>", "&>>"})
_SILENCERS = frozenset({"SilentlyContinue", "Ignore"})
_PACKAGE_RUNNERS = frozenset({"npm", "pnpm", "yarn", "bun"})
_INSTALLED = re.compile(r"(?:^[/~$]|env/|node_modules/|vendor/).*bin/")
_MAX_NESTING = 3
_MAX_LEADING_WORDS = 40


class _ProgramsFile(Section, frozen=True):
    wrappers: str
    valued_options: str
    shells: str
    interpreters: str
    with_subcommands: str
    nested: str
    check_names: str
    kinds: dict[str, str]


def _names(text: str) -> frozenset[str]:
    return frozenset(name.replace("/", " ") for name in text.split())


_FILE = load_toml("shell/data/programs.toml", _ProgramsFile)
_WRAPPERS = _names(_FILE.wrappers)
_VALUED_OPTIONS = _names(_FILE.valued_options)
_WITH_SUBCOMMANDS = _names(_FILE.with_subcommands) | _names(_FILE.nested)
_CHECK_NAME = re.compile(_FILE.check_names)
_KINDS = {name: kind for kind, names in _FILE.kinds.items() for name in _names(names)}
SHELLS = _names(_FILE.shells)
INTERPRETERS = _names(_FILE.interpreters)


@dataclass(slots=True)
class Step:
    source: SimpleCommand
    name: str  # "git"
    program: str  # "git commit"
    kind: str  # a kind of programs.toml, "inline" or "tool"
    arguments: list[str]
    wrappers: list[str]
    # Whether `||` leads to another way of doing the job, and not just to `true` or `echo`.
    has_alternative: bool = False

    @property
    def is_silenced(self) -> bool:
        """Whether its error messages are thrown away."""
        redirects = self.source.redirects
        hidden = {operator for operator, target in redirects if target in _NOWHERE}
        return (
            bool(hidden & {"2>", "2>>", "&>", "&>>", "*>"})
            or ("2>&-", "") in redirects
            or (bool(hidden & {">", "1>"}) and ("2>&1", "") in redirects)
            or not _SILENCERS.isdisjoint(self.arguments)
        )

    @property
    def is_saved(self) -> bool:
        """Whether its output goes to a file, and so not to the log."""
        return any(operator in _OUTPUT_REDIRECTS for operator, _ in self.source.redirects)

    @property
    def is_guarded(self) -> bool:
        """Whether its failure is acted on, by `if` or by an alternative."""
        return self.has_alternative or not _CONDITIONS.isdisjoint(self.wrappers)

    def names(self) -> tuple[str, ...]:
        """Every name by which a rule may ask for it: "git", "git stash", "git stash pop"."""
        with_argument = f"{self.name} {self.arguments[0]}" if self.arguments else self.name
        return self.name, self.program.rpartition(" ")[0], self.program, with_argument


def read_steps(command: str, depth: int = 0) -> list[Step]:
    """The steps of a command line, with those of `bash -c '...'` in place of the shell."""
    steps: list[Step] = []
    written: set[str] = set()
    for source in split_commands(command):
        step = _read_step(source, written)
        if source.heredoc is not None:
            written.update(base_name(target) for _, target in source.redirects)
        code = _shell_code(step) if depth < _MAX_NESTING else None
        inner = read_steps(code, depth + 1) if code else []
        if inner:
            inner[-1].source.then = source.then
            inner[-1].source.redirects += source.redirects
            inner[-1].wrappers += [*step.wrappers, step.name]
        steps += inner or [step]
    if "||" in command:
        for step, following in pairwise(step for step in steps if step.source.parent is None):
            step.has_alternative = step.source.then == "||" and following.kind != "trivial"
    return steps


def base_name(path: str) -> str:
    return path[max(path.rfind("/"), path.rfind("\\")) + 1 :]


@cache
def misspellings() -> frozenset[str]:
    """Well-known programs with two neighbouring letters swapped."""
    known = {name.split()[0] for name in {*_KINDS, *_WITH_SUBCOMMANDS, *INTERPRETERS, "curl"}}
    swapped = {
        name[:i] + name[i + 1] + name[i] + name[i + 2 :]
        for name in known
        if len(name) > 2
        for i in range(len(name) - 1)
    }
    return frozenset(swapped - known - _WRAPPERS)


def _read_step(source: SimpleCommand, written: set[str]) -> Step:
    words, wrappers = _unwrap(source.words)
    if not words:
        return Step(source, "", "", "trivial", [], wrappers)
    name, arguments = _program_name(words[0]), words[1:]
    if name in INTERPRETERS and "-m" in arguments[:3] and arguments[-1] != "-m":
        module, *arguments = arguments[arguments.index("-m") + 1 :]
        wrappers.append(name)
        name = _program_name(module)
    program = _with_subcommands(name, arguments)
    step = Step(source, name, program, _listed_kind(program), arguments, wrappers)
    _refine_kind(step, words[0], written)
    return step


def _refine_kind(step: Step, path: str, written: set[str]) -> None:
    """Corrects a step's kind where its arguments say more than its program's name."""
    name, program, arguments = step.name, step.program, step.arguments
    is_run_by_path = base_name(path) != path and not _INSTALLED.search(path)
    if name in INTERPRETERS or name in SHELLS:
        _read_interpreter(step, written)
    elif step.kind == "tool" and (is_run_by_path or _SCRIPT_FILE.search(name)):
        step.kind = _script_kind(base_name(path), written)
    elif program == "go run" and not written.isdisjoint(map(base_name, arguments)):
        step.kind = "inline"
    elif (name == "test" and path != name) or (name == "git" and "--check" in arguments):
        step.kind = "check"
    if _is_probe(step):
        step.kind = "probe"


@lru_cache(maxsize=1024)
def _program_name(word: str) -> str:
    name = base_name(word).lower().removesuffix(".exe").removesuffix(".cmd").partition("@")[0]
    if not _NAME.fullmatch(name):
        return ""
    versioned = _VERSIONED.fullmatch(name)
    return versioned[1] if versioned else name


def _unwrap(words: list[str]) -> tuple[list[str], list[str]]:
    """The words after assignments and wrappers such as `sudo -u x`, and the wrappers' names."""
    wrappers: list[str] = []
    at = 0
    while at < min(len(words), _MAX_LEADING_WORDS):
        word = words[at]
        name = _program_name(word)
        following = words[at + 1] if at + 1 < len(words) else ""
        if word == "command" and following in ("-v", "-V"):
            return ["which", *words[at + 2 :]], wrappers
        if f"{name} {following}" in _WRAPPERS or (word.startswith("$") and following == "="):
            wrappers.append(name)
            at += 2
        elif name in _PACKAGE_RUNNERS and following[:1] == "-" and "exec" in words[at : at + 6]:
            wrappers.append(name)
            at = words.index("exec", at) + 1
        elif name in _WRAPPERS and not word.startswith("-"):
            wrappers.append(name)
            at += 1
        elif wrappers and word in _VALUED_OPTIONS:
            at += 2
        elif _ASSIGNMENT.match(word) or (wrappers and _is_wrapper_argument(word)):
            at += 1
        else:
            break
    return words[at:], wrappers


def _is_wrapper_argument(word: str) -> bool:
    return word.startswith("-") or bool(_DURATION.fullmatch(word))


def _with_subcommands(name: str, arguments: list[str]) -> str:
    program = name
    words = iter(arguments)
    while program in _WITH_SUBCOMMANDS and (word := next(words, None)) is not None:
        if word in _VALUED_OPTIONS:
            next(words, None)
        elif not word.startswith(("-", "+")):
            if "." in word or not _NAME.fullmatch(word):
                break
            program += f" {word}"
    return program


@lru_cache(maxsize=1024)
def _listed_kind(program: str) -> str:
    words = program.split()
    if program in _KINDS:
        return _KINDS[program]
    if len(words) > 1 and words[0] not in ("git", "gh") and _CHECK_NAME.search(words[-1]):
        return "check"
    if len(words) == 2 and words[0] in _PACKAGE_RUNNERS:
        if words[1] in _KINDS:
            return "check" if _KINDS[words[1]] == "check" else "tool"
        if ":" in words[1]:  # Only a project's own scripts have such names.
            return "script"
    return _listed_kind(" ".join(words[:-1])) if len(words) > 1 else "tool"


def _read_interpreter(step: Step, written: set[str]) -> None:
    if step.kind == "check":
        return
    for word in step.arguments:
        if word in _INLINE_OPTIONS and step.name not in SHELLS:
            step.kind, step.program = "inline", step.name
            return
        if _SCRIPT_FILE.search(word):
            step.kind = _script_kind(base_name(word), written)
            step.program = f"{step.name} {_program_name(word)}".strip()
            return
    if step.source.heredoc is not None:
        step.kind = "inline"


def _script_kind(file_name: str, written: set[str]) -> str:
    """ "inline" for a script that the same command line wrote, unless a test; else "script"."""
    is_throwaway = file_name in written and not _CHECK_NAME.search(file_name)
    return "inline" if is_throwaway else "script"


def _is_probe(step: Step) -> bool:
    if step.program == "git diff":
        return not {"--quiet", "--exit-code", "--no-index"}.isdisjoint(step.arguments)
    if step.name == "jq":
        return "-e" in step.arguments
    return step.arguments[-1:] in (["--help"], ["--version"])


def _shell_code(step: Step) -> str | None:
    """The command line that this step hands to another shell."""
    if step.name == "eval":
        return None if SUBSTITUTION in step.arguments else " ".join(step.arguments)
    if step.name not in SHELLS:
        return None
    for at, word in enumerate(step.arguments[:-1]):
        if _SHELL_CODE_OPTION.fullmatch(word):
            is_windows = step.name in ("cmd", "pwsh", "powershell")
            code = " ".join(step.arguments[at + 1 :]) if is_windows else step.arguments[at + 1]
            return None if code == SUBSTITUTION else code
    return step.source.heredoc if step.kind == "inline" else None
