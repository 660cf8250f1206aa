"""One call to the judge: over an OpenAI-compatible endpoint, or through a command."""

import os
import re
import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from typing import Protocol
from urllib.parse import urlsplit

import msgspec

from netlift.core.errors import InputError, NetliftError
from netlift.core.processes import run_command
from netlift.judge.prompt import INSTRUCTIONS, RESPONSE_FORMAT
from netlift.settings.judge import JudgeSettings
from netlift.warehouse.home import KEY_VARIABLE

# The openai package would describe this machine in each request.
_PLATFORM_HEADERS = [f"X-Stainless-{name}" for name in ("OS", "Arch", "Runtime", "Runtime-Version")]
_HINTS = {
    400: "Check judge.parameters and judge.structured_output.",
    401: "Check the key that judge.api_key_env names.",
    403: "Check the key that judge.api_key_env names.",
    404: "Check judge.model, and judge.url, which mostly ends in /v1.",
    429: "That is a rate limit or a spent quota: wait, or lower judge.concurrency.",
}
# A server answers so to one text that it filters or finds too long.
_REJECTIONS = (400, 413, 422)


class CallFailed(NetliftError):
    """The judge gave no answer, for a reason that may pass."""

    def __init__(self, message: str, *, may_be_billed: bool = False) -> None:
        super().__init__(message)
        self.may_be_billed = may_be_billed


@dataclass(frozen=True)
class Reply:
    # Raw, so never to be written or shown.
    text: str
    # None where the judge does not report them.
    tokens: int | None = None
    # Why the server would not take this request.
    rejection: str | None = None


class Transport(Protocol):
    def ask(self, message: str) -> Reply: ...


def open_transport(settings: JudgeSettings) -> Transport:
    return _Command(settings) if settings.command else _Endpoint(settings)


def destination(settings: JudgeSettings) -> str:
    """Where the text goes. A command's arguments are left out, since they may hold a key."""
    if settings.command:
        return f"the command {settings.command[0]} ({settings.model})"
    return f"{settings.model} at {settings.url}"


class _Message(msgspec.Struct):
    content: str | None = None


class _Choice(msgspec.Struct):
    message: _Message


class _Usage(msgspec.Struct):
    total_tokens: int | None = None


class _Completion(msgspec.Struct):
    choices: list[_Choice]
    usage: _Usage | None = None


class _Endpoint:
    def __init__(self, settings: JudgeSettings) -> None:
        import openai

        self._settings = settings
        key = _api_key(settings.api_key_env)
        # The client would fill in keys and headers from variables that are meant for OpenAI alone.
        custom = re.findall(r"(?m)^\s*([^:\n]+?)\s*:", os.environ.get("OPENAI_CUSTOM_HEADERS", ""))
        self._headers: dict[str, str | openai.Omit] = {
            **dict.fromkeys(("OpenAI-Organization", "OpenAI-Project", *custom), openai.omit),
            **dict.fromkeys(_PLATFORM_HEADERS, openai.omit),
            "Authorization": f"Bearer {key}",
        }
        self._client = openai.OpenAI(
            base_url=settings.url,
            api_key=key,
            admin_api_key="",
            timeout=settings.timeout_seconds,
            max_retries=settings.retries,
            # Text goes only where the notice says: not to a redirect, nor to a proxy if local.
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False, trust_env=not _is_local(settings.url or "")
            ),
        )

    def ask(self, message: str) -> Reply:
        import openai

        settings = self._settings
        structure = {"response_format": RESPONSE_FORMAT} if settings.structured_output else {}
        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=settings.model or "",
                messages=[
                    {"role": "system", "content": INSTRUCTIONS},
                    {"role": "user", "content": message},
                ],
                extra_body=structure | settings.parameters,
                extra_headers=self._headers,
            )
            completion = msgspec.json.decode(response.content, type=_Completion)
        except openai.APITimeoutError:
            raise _timed_out(settings) from None
        except openai.APIConnectionError:
            raise CallFailed(f"cannot reach the judge at {settings.url}.") from None
        except openai.APIStatusError as error:
            # The server's own message may quote the request or the key.
            status, field = error.status_code, str(error.param)
            about = (
                f" for `{field}`" if error.param and re.fullmatch(r"[a-z_]{1,40}", field) else ""
            )
            cause = f"HTTP {status}{about}. {_HINTS.get(status, '')}".strip()
            if status in _REJECTIONS:
                return Reply("", tokens=0, rejection=cause)
            raise CallFailed(f"the judge at {settings.url} answered {cause}") from None
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise CallFailed(f"{settings.url} gave no chat completion. Check judge.url.") from None
        text = completion.choices[0].message.content if completion.choices else None
        return Reply(text or "", (completion.usage or _Usage()).total_tokens or None)


class _Command:
    def __init__(self, settings: JudgeSettings) -> None:
        name, *arguments = settings.command
        program = shutil.which(Path(name).expanduser())
        if program is None:
            raise InputError(
                f"judge.command: {name.partition(' ')[0]!r} is not a program that can be run. "
                "Give the program and each argument as an entry of its own."
            )
        self._settings, self._command = settings, [str(Path(program).absolute()), *arguments]
        self._environment = {k: v for k, v in os.environ.items() if k != KEY_VARIABLE}

    def ask(self, message: str) -> Reply:
        prompt, limit = f"{INSTRUCTIONS}\n\n{message}\n", self._settings.timeout_seconds
        # An agent's command line would read the instructions and files of its working folder.
        with tempfile.TemporaryDirectory(prefix="netlift-judge-") as empty:
            try:
                result = run_command(self._command, Path(empty), prompt, self._environment, limit)
            except OSError as error:
                raise CallFailed(f"cannot start judge.command: {error.strerror}.") from None
        if result.status is None:
            raise _timed_out(self._settings)
        if result.status:
            raise CallFailed(
                f"judge.command ended with status {result.status}. Run it yourself to see why."
            )
        return Reply(result.stdout)


def _api_key(variable: str | None) -> str:
    if variable is None:
        return "unused"
    key = os.environ.get(variable, "").strip()
    if not re.fullmatch(r"[!-~]+", key):
        raise InputError(f"judge.api_key_env: set the variable {variable} to the endpoint's key.")
    return key


def _is_local(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def _timed_out(settings: JudgeSettings) -> CallFailed:
    return CallFailed(
        f"the judge gave no answer in {settings.timeout_seconds:g} seconds. "
        "Raise judge.timeout_seconds, or lower judge.concurrency.",
        may_be_billed=True,
    )
