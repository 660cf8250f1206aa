"""Takes a person's words out of the text that a harness wraps around them."""

import re
from collections.abc import Callable
from html import unescape

from netlift.logs.formats.common.cline_text import is_result, words_in_result
from netlift.logs.json_text import from_json

_PLAN_BUTTON = "PLEASE IMPLEMENT THIS PLAN:"
_CONTEXT_BLOCK = re.compile(
    r"\s*<(system[_-]instruction|system-reminder|in-app-browser-context|ultrawork-mode"
    r'|file(?= name="))[\s>]'
)
_APPENDED_CONTEXT = (
    "\n--- Content from referenced context ---",
    "\n<hook_context>",
    "\n\nNote: The user's next message may contain a correction or preference.",
)
_REQUEST_HEADING = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)
_CHANNEL_SENDER = re.compile(r'<channel source="[^>]{0,2000}?\s(?:user|user_id|sender)="[^>]*>')
_SKILL_NAME = re.compile(r'<skill name="([^"]+)"')
_COMMAND_NAME = re.compile(r"<auto-slash-command>\s*(?:# )?(/[\w:-]+)")
_COMMAND_ARGUMENTS = re.compile(r"^\*\*(?:User )?Arguments\*\*: (.*)", re.MULTILINE)
_ANSWER = re.compile(r'"answer":\s*("(?:[^"\\]|\\.)*")')


def unwrap(text: str) -> str | None:
    """The text less one wrapper; None if the wrapper holds nothing that a person sent."""
    if text.startswith(_OPENINGS):
        return next(read(text) for opening, read in _WRAPPERS if text.startswith(opening))
    if is_result(text):
        return words_in_result(text)
    if text.startswith(("#", "<")) and (heading := _REQUEST_HEADING.search(text)):
        return text[heading.end() :]
    if end := _end_of_context(text):
        return text[end:].strip().removeprefix("---\n") or None
    for marker in _APPENDED_CONTEXT:
        text = text.partition(marker)[0]
    return text


def channel_words(text: str) -> str | None:
    """A message from a chat channel. Webhooks and alerts use channels too, but name no sender."""
    found = _CHANNEL_SENDER.match(text)
    return text[found.end() :].partition("</channel>")[0].strip() if found else None


def _end_of_context(text: str) -> int:
    position = 0
    while found := _CONTEXT_BLOCK.match(text, position):
        closing = f"</{found[1]}>"
        if (end := text.find(closing, found.end())) < 0:
            break
        position = end + len(closing)
    return position


def _inside(tag: str, text: str) -> str:
    _, is_opened, rest = text.rpartition(f"<{tag}>")
    return rest.partition(f"</{tag}>")[0].strip() if is_opened else ""


def _pi_skill(text: str) -> str:
    name = _SKILL_NAME.match(text)
    words = text.partition("\n</skill>")[2].strip()
    return words or (f"/skill:{name[1]}" if name else "")


def _plugin_command(text: str) -> str:
    name, arguments = _COMMAND_NAME.match(text), _COMMAND_ARGUMENTS.search(text)
    words = _inside("user-request", text) or (arguments[1] if arguments else "")
    return f"{name[1]} {words}" if name else words


def _after_mode_preface(text: str) -> str:
    return text.partition("\n---\n")[2] or text


def _spoken_request(text: str) -> str | None:
    is_leftover = _inside("source", text) == "transcript_tail_flush"
    return None if is_leftover else unescape(_inside("input", text))


def _answers(text: str) -> str:
    return "\n".join(from_json(answer) or "" for answer in _ANSWER.findall(text))


_WRAPPERS: tuple[tuple[str, Callable[[str], str | None]], ...] = (
    # Claude Code
    ('<channel source="', channel_words),
    ("(See attached image)", lambda text: text.removeprefix("(See attached image)")),
    # Codex
    (_PLAN_BUTTON, lambda _text: _PLAN_BUTTON),
    ("Generate a file named AGENTS.md that serves as a contributor guide", lambda _text: "/init"),
    ("<realtime_delegation>", _spoken_request),
    ("<send_user_message_question_reply>", _answers),
    # Gemini CLI
    ("User steering update:\n<user_input>", lambda text: _inside("user_input", text)),
    # OpenCode, and its oh-my-opencode plugin
    ("Please analyze this codebase and create an AGENTS.md file containing", lambda _text: "/init"),
    ("<auto-slash-command>", _plugin_command),
    ("<command-instruction>", _plugin_command),
    ("<skill-instruction>", _plugin_command),
    ("[search-mode]", _after_mode_preface),
    ("[analyze-mode]", _after_mode_preface),
    # pi
    ('<skill name="', _pi_skill),
)
_OPENINGS = tuple(opening for opening, _ in _WRAPPERS)
