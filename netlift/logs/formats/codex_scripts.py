"""The commands in a script of Codex's `exec` tool, and their results in what the script printed."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from netlift.logs.event import Event
from netlift.logs.formats.codex_output import Result, exited, read_result
from netlift.logs.json_text import from_json
from netlift.logs.json_values import as_integer, as_name, as_object, at
from netlift.logs.values import text_of

_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`(?:[^`\\]|\\.)*+`"""
# Strings and comments are matched too, so that a call which they quote is passed over.
_TOKEN = re.compile(rf"{_STRING}|//[^\n]*+|/\*.*?(?:\*/|\Z)|\btools\.(\w+)\s*\(", re.DOTALL)
_ARGUMENT = re.compile(
    rf"""\s*\{{(?:{_STRING}|[^{{}}"'`]){{0,1000}}?(?<![\w])["']?(?:cmd|command|session_id)["']?"""
    rf"\s*:\s*(String\.raw)?({_STRING}|\d+)\s*[,}}]",
    re.DOTALL,
)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_HEADER = re.compile(
    r"Script (completed|failed|terminated|running with cell ID (\S+))\n(?:.*\n)?Output:\n?"
)
_POLL = "write_stdin"
_RUNNERS = ("exec_command", "shell_command")


class NestedCall(NamedTuple):
    tool: str
    # The command, or the process that is polled. None where the script computes it.
    target: str | None

    @property
    def is_poll(self) -> bool:
        return self.tool == _POLL


@dataclass
class Script:
    """One call of `exec`, which may go on in calls of `wait`."""

    call: Event
    # Whether Codex logged its commands one by one, as it does in paginated rollouts.
    is_itemized: bool = False
    ending: str | None = None
    printed: list[str] = field(default_factory=list)

    def add_output(self, output: Any) -> str | None:
        """Takes in an answer, and returns the cell to wait for if the script is still running."""
        texts = [text_of(part) for part in (output if isinstance(output, list) else [output])]
        if not (texts and (header := _HEADER.match(texts[0]))):
            return None
        self.printed += filter(None, [texts[0][header.end() :], *texts[1:]])
        self.ending = None if header[2] else header[1]
        return header[2]

    def commands(self) -> list[tuple[NestedCall, Result]]:
        """Each command and poll, with its result if there is no doubt which one that is."""
        every = _nested_calls(self.call.tool_input or "")
        calls = [call for call in every if call.tool in (*_RUNNERS, _POLL)]
        results = [result for text in self.printed for result in _results(text)]
        if not results and len(every) == 1 and self.ending == "completed":
            results = [Result("ok", "\n".join(self.printed))]
        if len(results) != len(calls):
            results = [Result("pending", "")] * len(calls)
        return list(zip(calls, results, strict=True))


def _nested_calls(source: str) -> list[NestedCall]:
    return [
        NestedCall(found[1], _literal(_ARGUMENT.match(source, found.end())))
        for found in _TOKEN.finditer(source)
        if found[1]
    ]


def _literal(argument: re.Match[str] | None) -> str | None:
    if argument is None:
        return None
    is_raw, literal = argument.groups()
    if literal.isdecimal():
        return literal
    if literal.startswith("`") and re.search(r"(?<!\\)\$\{", literal):
        return None
    return literal[1:-1] if is_raw else _ESCAPE.sub(_unescaped, literal[1:-1])


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, code)


def _results(text: str) -> list[Result]:
    """The results that one `text(...)` printed whole: an object, a list of them, or a report."""
    if text.startswith("Exit code: "):
        return [read_result(text, runs_commands=True)]
    printed = from_json(text) if text.startswith(("{", "[")) else None
    results = []
    for item in printed if isinstance(printed, list) else [printed]:
        # Promise.allSettled wraps each result.
        fields = as_object(at(item, "value") or item)
        output = fields.get("output")
        if not isinstance(output, str):
            continue
        if (code := as_integer(fields.get("exit_code"))) is not None:
            results.append(exited(output, code, fields.get("wall_time_seconds")))
        elif process := as_name(fields.get("session_id")):
            results.append(Result("pending", output, process=process))
    return results
