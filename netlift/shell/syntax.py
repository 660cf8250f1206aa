"""Splits a command line into simple commands, in one pass.

Logged commands are cut short, hold the very syntax errors that we look for, and may be PowerShell
or cmd. A strict parser refuses all of those, so this one accepts any text.
"""

import re
from dataclasses import dataclass, field

_TOKEN = re.compile(
    r"""
      (?P<redirect>[0-9&*]?(?:>>?|<<<|<(?!<))(?!\()(?:&[0-9-]|\|)?)
    | (?P<plain>[^\s'"`\\$<>|&;()]++|\$\{[^{}\n]*+\}|\\(?=[\w.]))
    | (?P<space>[^\S\n]++|\\\r?\n)
    | (?P<operator>&&|\|\||\|&?|[;&\n])
    | '(?P<single>[^']*+)'?
    | "(?P<double>[^"\\$`]*+)"
    | <<-?[ \t]*+\\?['"]?(?P<heredoc>[A-Za-z_][\w-]*+)['"]?
    | (?P<open>"|[$<>]\(|\(|`)
    | (?P<close>\))
    | \\?(?P<literal>.)
    """,
    re.VERBOSE | re.DOTALL,
)
_QUOTED_TOKEN = re.compile(
    r"""(?P<text>[^"\\$`]++) | (?P<open>"|\$\(|`) | (?:\\(?=["\\$`]))?(?P<literal>.)""",
    re.VERBOSE | re.DOTALL,
)
_LINE = re.compile(r"[^\n]*+\n?")
SUBSTITUTION = "$()"


@dataclass(slots=True)
class SimpleCommand:
    words: list[str] = field(default_factory=list)
    redirects: list[tuple[str, str]] = field(default_factory=list)
    heredoc: str | None = None
    # The operator that follows: "|", "&&", "||", "&" or ";".
    then: str = ";"
    # The command in whose words this one stands, as $(...), <(...) or backticks.
    parent: "SimpleCommand | None" = None
    has_quoted_backticks: bool = False


@dataclass(slots=True)
class _Level:
    """The whole line, or one substitution in it."""

    closer: str
    command: SimpleCommand
    word: list[str] = field(default_factory=list)
    redirect: str = ""
    is_quoted: bool = False
    open_groups: int = 0
    open_in_word: int = 0
    previous: SimpleCommand | None = None


def split_commands(text: str) -> list[SimpleCommand]:
    """The simple commands, in the order in which they would finish."""
    return _Splitter(text).split()


class _Splitter:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self.levels = [_Level("", SimpleCommand())]
        self.commands: list[SimpleCommand] = []
        self.heredocs: list[tuple[SimpleCommand, str]] = []

    def split(self) -> list[SimpleCommand]:
        while True:
            level = self.levels[-1]
            token = (_QUOTED_TOKEN if level.is_quoted else _TOKEN).match(self.text, self.position)
            if token is None:
                break
            self.position = token.end()
            kind = token.lastgroup or ""
            self._take(level, kind, token[kind])
        while self.levels:
            self._end_command(self.levels.pop(), ";")
        return self.commands

    def _take(self, level: _Level, kind: str, text: str) -> None:
        if kind == "space":
            self._end_word(level)
        elif kind == "plain" and text[0] == "#" and not level.word:
            line_end = self.text.find("\n", self.position)
            self.position = len(self.text) if line_end < 0 else line_end
        elif kind == "operator":
            self._end_command(level, {"\n": ";", "|&": "|"}.get(text, text))
            if text == "\n":
                self._read_heredocs()
        elif kind == "redirect":
            self._end_word(level)
            if "&" in text[1:]:
                level.command.redirects.append((text, ""))
            else:
                level.redirect = text
        elif kind == "heredoc":
            level.command.heredoc = ""
            self.heredocs.append((level.command, text))
        elif kind == "open":
            self._open(level, text)
        elif kind == "close":
            self._close(level)
        else:
            level.word.append(text)

    def _open(self, level: _Level, text: str) -> None:
        if text == '"':
            level.is_quoted = not level.is_quoted
            level.word.append("")
        elif text == "(" and level.word:
            level.open_in_word += 1
            level.word.append(text)
        elif text == "(":
            level.open_groups += 1
            self._end_command(level, ";")
        elif text == level.closer:
            self._end_command(self.levels.pop(), ";")
        else:
            level.command.has_quoted_backticks |= text == "`" and level.is_quoted
            level.word.append(SUBSTITUTION)
            self.levels.append(_Level("`" if text == "`" else ")", SimpleCommand()))
            self.levels[-1].command.parent = level.command

    def _close(self, level: _Level) -> None:
        if level.open_in_word:
            level.open_in_word -= 1
            level.word.append(")")
            return
        self._end_command(level, ";")
        if level.open_groups:
            level.open_groups -= 1
        elif level.closer == ")":
            self.levels.pop()

    def _end_word(self, level: _Level) -> None:
        if not level.word:
            return
        word = "".join(level.word)
        level.word.clear()
        if level.redirect:
            level.command.redirects.append((level.redirect, word))
            level.redirect = ""
        else:
            level.command.words.append(word)

    def _end_command(self, level: _Level, operator: str) -> None:
        self._end_word(level)
        command = level.command
        if command.words and command.words[0] not in ("}", "done", "fi", "esac"):
            command.then = operator
            self.commands.append(command)
            level.previous = command
        elif level.previous is not None:
            # What follows a group, as in `(a; b) 2>&1 | c`, applies to its last command.
            level.previous.redirects += command.redirects
            if operator != ";":
                level.previous.then = operator
        level.command = SimpleCommand(parent=command.parent)

    def _read_heredocs(self) -> None:
        for command, delimiter in self.heredocs:
            start = end = self.position
            for line in _LINE.finditer(self.text, start):
                end, self.position = line.span()
                if line[0].strip() == delimiter:
                    break
            command.heredoc = self.text[start:end]
        self.heredocs.clear()
