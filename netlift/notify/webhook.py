"""One message to Slack or any other webhook. The URL is a secret, and is in no error or log."""

import html
import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

import msgspec

from netlift.core.errors import NetliftError

_SECONDS_BEFORE_RETRIES = (0.5, 1.0, 2.0)
# A longer Retry-After is left to a later run.
_MAX_WAIT_SECONDS = 30
_MAX_RETRY_AFTER_SECONDS = 24 * 3600
_TIMEOUT_SECONDS = 10
_MAX_LINES = 20
_HEADERS = {"Content-Type": "application/json;charset=utf-8", "User-Agent": "netlift"}


class UndeliveredError(NetliftError):
    def __init__(self, reason: str, *, may_pass: bool = False, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.may_pass = may_pass
        # The seconds for which the destination asked to be left alone.
        self.retry_after = retry_after


class _NoRedirects(HTTPRedirectHandler):
    """A POST would be followed by a GET without the message, whose 200 would pass for delivery."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def send(target: str, notices: Sequence[Mapping[str, Any]]) -> None:
    """Posts the notices, each with a `message`, to a URL or to the one in a $VARIABLE."""
    url = os.environ.get(target[1:].strip("{}"), "").strip() if target[0] == "$" else target
    if not url.startswith(("https://", "http://")):
        raise UndeliveredError("its environment variable is not set to a URL")
    for backoff in _SECONDS_BEFORE_RETRIES:
        try:
            return _post(url, notices)
        except UndeliveredError as error:
            if not error.may_pass or error.retry_after > _MAX_WAIT_SECONDS:
                raise
            time.sleep(max(backoff, error.retry_after))
    return _post(url, notices)


def _post(url: str, notices: Sequence[Mapping[str, Any]]) -> None:
    """Posts with urllib, since the clients built on urllib3 log the URL."""
    try:
        details = {} if urlsplit(url).hostname == "hooks.slack.com" else {"alerts": notices}
        request = Request(url, msgspec.json.encode({"text": _text(notices), **details}), _HEADERS)
        build_opener(_NoRedirects).open(request, timeout=_TIMEOUT_SECONDS).close()
    except HTTPError as answer:
        answer.close()
        raise _refusal(answer.code, answer.headers.get("Retry-After", "")) from None
    except (OSError, ValueError, HTTPException) as error:
        reason = getattr(error, "reason", None)
        cause = type(reason if isinstance(reason, Exception) else error).__name__
        may_pass = isinstance(error, OSError)
        raise UndeliveredError(f"it could not be reached ({cause})", may_pass=may_pass) from None


def _refusal(status: int, retry_after: str) -> UndeliveredError:
    reason = f"it answered with status {status}"
    if 300 <= status < 400:
        return UndeliveredError(f"{reason}, a redirect; give the address that takes the message")
    may_pass = status in (408, 429) or status >= 500
    seconds = min(_seconds(retry_after.strip()), _MAX_RETRY_AFTER_SECONDS) if may_pass else 0
    return UndeliveredError(reason, may_pass=may_pass, retry_after=seconds)


def _seconds(retry_after: str) -> float:
    """The wait that the header asks for, as seconds or as a date; 0 if it is neither."""
    if retry_after.isdecimal():
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        until = parsedate_to_datetime(retry_after)
        until = until if until.tzinfo else until.replace(tzinfo=UTC)
        return max(0, (until - datetime.now(UTC)).total_seconds())
    return 0


def _text(notices: Sequence[Mapping[str, Any]]) -> str:
    """The message, escaped so that a model's name cannot become a link or a mention."""
    lines = [" ".join(notice["message"].split()) for notice in notices[:_MAX_LINES]]
    if len(notices) > _MAX_LINES:
        lines.append(f"And {len(notices) - _MAX_LINES:,} more. See netlift check.")
    return html.escape("\n• ".join(["netlift:", *lines]), quote=False)
