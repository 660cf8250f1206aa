"""How a Codex tool call ended, read from the text that the model was shown."""

import re
from typing import NamedTuple

from netlift.logs.json_text import from_json
from netlift.logs.json_values import at, from_seconds

# Anchored at the header's own lines, since a command and its output can say anything.
_EXEC_HEADER = re.compile(
    r"^(?:Chunk ID: \w+\n)?Wall time: ([\d.]{1,12}) seconds\n"
    r"(?:Process exited with code (-?\d{1,10})\n|Process running with session ID (\d+)\n)?"
    r"(?:Original token count: \d+\n)?Output:\n?",
    re.MULTILINE,
)
_PLAIN_EXEC_HEADER = re.compile(
    r"^()(?:Process exited with code (-?\d{1,10})|Process running with session ID (\d+))\n"
    r"(?:.*\n){0,2}?Output:\n?",
    re.MULTILINE,
)
_SHELL_HEADER = re.compile(r"Exit code: (-?\d{1,10})(?:\n(?:(?:.*\n){0,3}?Output:\n?)?|$)")
_SANDBOX_EXIT = re.compile(r"failed in sandbox.{0,200}?exit code: (-?\d{1,10})")
_REJECTED = re.compile(r"(?:exec command|patch) rejected by user|.{0,2000}rejected by user\W*$")
_ABORTED = re.compile(r"(?:Wall time: .*\n)?aborted\b")
_FAILED = re.compile(r"\w+ (?:verification )?failed|failed to parse|execution error|error[: ]")
_REFUSED = re.compile(r".{0,300}(?:rejected: |blocked by policy|approval policy is)")


class Result(NamedTuple):
    status: str
    output: str
    exit_code: int | None = None
    duration_ms: int | None = None
    # The id under which a command that is still running can be polled.
    process: str | None = None
    is_rejected: bool = False


def read_result(output: str, *, runs_commands: bool) -> Result:
    if runs_commands and (result := _command_result(output)):
        return result
    if _REJECTED.match(output) and (runs_commands or len(output) < 80):
        return Result("not_run", output, is_rejected=True)
    if _ABORTED.match(output):
        return Result("interrupted", output)
    if output.startswith(("unsupported call", "unsupported custom tool call")):
        return Result("unknown_tool", output)
    if runs_commands and _REFUSED.match(output):
        return Result("not_run", output)
    if runs_commands and ("timed out" in output[:200] or "Timeout" in output[:200]):
        return Result("timeout", output)
    is_failed = _FAILED.match(output) or output.startswith("failed in sandbox")
    return Result("error" if is_failed else "ok", output)


def exited(output: str, exit_code: int, seconds: object = None) -> Result:
    status = "error" if exit_code else "ok"
    if exit_code == 124 and "timed out" in output[:200]:
        status = "timeout"
    return Result(status, output, exit_code, from_seconds(seconds))


def _command_result(output: str) -> Result | None:
    if output.startswith("{"):
        wrapped = from_json(output)
        if isinstance(code := at(wrapped, "metadata", "exit_code"), int):
            text = str(wrapped.get("output") or "")
            return exited(text, code, at(wrapped, "metadata", "duration_seconds"))
    if found := _SHELL_HEADER.match(output):
        return exited(output[found.end() :], int(found[1]))
    if found := _SANDBOX_EXIT.match(output):
        return exited(output, int(found[1]))
    if not output.startswith(("Chunk ID", "Command: ", "Wall time", "Process ")):
        return None
    found = _EXEC_HEADER.search(output) or _PLAIN_EXEC_HEADER.search(output)
    if found is None:
        return None
    text = output[found.end() :]
    if found[2]:
        return exited(text, int(found[2]), from_json(found[1]) if found[1] else None)
    return Result("pending", text, process=found[3])
