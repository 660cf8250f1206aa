"""How a tool call ended, for logs that say so only in the text that the model was shown."""

import re
from dataclasses import dataclass

from netlift.logs.event import Event
from netlift.logs.formats.claude_code_text import record_failure
from netlift.logs.formats.codex_output import read_result
from netlift.logs.json_values import as_integer, as_name, decoded, first

# Only the edges of a result are the harness's. Between them a command can print anything.
_EDGE = 600
_HEADER = re.compile(r"(?:<exception>(?s:.{0,2000}?)</exception>\s*)?<returncode>(-?\d{1,10})<")
_FOOTER = re.compile(
    r"(?:^|\n)[\[(<]?(?:(?:The )?(?:command|process) (?:completed|finished|exited|failed) with "
    r"(?:exit )?code|exit[ _]code:?|exited with exit code) (-?\d{1,10})\.?[\])>]?"
    r"(?:\n(?:\[.*\]|Signal: .*|Background PIDs: .*|Process Group PGID: .*|</untrusted_context>))*"
    r"\s*\Z",
    re.IGNORECASE,
)
_ENDINGS = {
    "timeout": r"\[?(?:The c|C)ommand timed out after ",
    "pending": r"\[The command has no new output after |Command still running \(session ",
    "interrupted": r"Command aborted\s*\Z",
}
_ENDING = re.compile(
    "(?:^|\n)(?:" + "|".join(f"(?P<{name}>{text})" for name, text in _ENDINGS.items()) + ")"
)
_UNKNOWN_TOOL = re.compile(
    r"(?:Error: )?(?:(?:Tool|Function) \S{1,80} (?:not found|is not registered|does not exist)"
    r"|Unknown tool|\S{1,80} is not a valid tool|Model tried to call unavailable tool)"
)
_CLAUDE_EXIT = re.compile(r"(?:Error: )?Exit code -?\d")
_EXIT_KEYS = ("exit_code", "exitCode", "returncode", "return_code")


@dataclass(slots=True)
class Result:
    """A tool's answer. What the log states in a field outranks what the text says."""

    call_id: str | None
    text: str | None
    name: str | None = None
    is_error: bool = False
    exit_code: int | None = None
    status: str | None = None
    duration_ms: int | None = None
    # What the person said in rejecting the call, perhaps nothing; None if they did not reject it.
    refusal: str | None = None


def record_result(call: Event, result: Result) -> None:
    text = result.text or ""
    call.stdout, call.tool_status = result.text, "ok"
    if result.duration_ms is not None:
        call.duration_ms = result.duration_ms
    if result.is_error or (call.is_shell and _CLAUDE_EXIT.match(text)):
        record_failure(call, text)
    if call.is_shell:
        _record_exit(call, text, result.exit_code)
    if (result.is_error or not call.is_shell) and _UNKNOWN_TOOL.match(text):
        call.tool_status = "unknown_tool"
    call.tool_status = result.status or call.tool_status


def _record_exit(call: Event, text: str, stated: int | None) -> None:
    code = call.exit_code if stated is None else stated
    if code is None:
        code = _exit_code_in(call, text)
    # Several harnesses write -1 for a command that did not finish.
    call.exit_code = None if code == -1 else code
    if call.exit_code is not None:
        if call.exit_code == 0 or call.tool_status == "ok":
            call.tool_status = "error" if call.exit_code else "ok"
    elif ending := _ENDING.search(text[-_EDGE:]):
        call.tool_status = ending.lastgroup
    elif code == -1:
        call.tool_status = "timeout" if "timed out" in text[:_EDGE] + text[-_EDGE:] else "pending"


def _exit_code_in(call: Event, text: str) -> int | None:
    if found := _HEADER.match(text) or _FOOTER.search(text[-_EDGE:]):
        return int(found[1])
    fields = decoded(text) if text.startswith("{") else None
    if (code := as_integer(first(fields, *_EXIT_KEYS))) is not None:
        call.stdout = as_name(first(fields, "output", "stdout")) or ""
        call.stderr = as_name(first(fields, "stderr", "error"))
        return code
    codex = read_result(text, runs_commands=True)
    if codex.status == "pending":
        call.tool_status = "pending"
    if codex.exit_code is not None:
        call.stdout, call.tool_status = codex.output, codex.status
    return codex.exit_code
