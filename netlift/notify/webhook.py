"""One message to Slack or any other webhook. The URL is a secret, and is in no error or log."""

import html
import logging
import os
from collections.abc import Mapping, Sequence
from http.client import HTTPException
from typing import Any
from urllib.parse import urlsplit
from urllib.request import proxy_bypass

import msgspec
from slack_sdk.errors import SlackClientError
from slack_sdk.http_retry import HttpResponse, RetryHandler
from slack_sdk.webhook import WebhookClient

from netlift.core.errors import NetliftError

_RETRIES = 3
_TIMEOUT_SECONDS = 10
_MAX_LINES = 20
# Outside the tree of loggers, where no handler of Dagster's can pick it up.
_SILENT = logging.Logger("webhook", logging.CRITICAL)


class UndeliveredError(NetliftError):
    pass


class _TransientErrorRetry(RetryHandler):
    """Retries transient errors. The library's own handlers skip timeouts, 502 and 504."""

    def _can_retry(
        self, *, response: HttpResponse | None = None, error: Exception | None = None, **_: Any
    ) -> bool:
        if response is None:
            return isinstance(error, OSError)
        return response.status_code in (408, 429) or response.status_code >= 500


def send(target: str, notices: Sequence[Mapping[str, Any]]) -> None:
    """Posts the notices, each with a `message`, to a URL or to the one in a $VARIABLE."""
    url = os.environ.get(target[1:].strip("{}"), "").strip() if target[0] == "$" else target
    if not url.startswith(("https://", "http://")):
        raise UndeliveredError("its environment variable is not set to a URL")
    client = WebhookClient(
        url, _TIMEOUT_SECONDS, logger=_SILENT, retry_handlers=[_TransientErrorRetry(_RETRIES)]
    )
    try:
        host = urlsplit(url).hostname or ""
        if proxy_bypass(host):
            client.proxy = None
        details = {} if host == "hooks.slack.com" else {"alerts": msgspec.to_builtins(notices)}
        status = client.send_dict({"text": _text(notices), **details}).status_code
    except (OSError, ValueError, LookupError, HTTPException, SlackClientError) as error:
        reason = getattr(error, "reason", None)
        cause = reason if isinstance(reason, Exception) else error
        raise UndeliveredError(f"it could not be reached ({type(cause).__name__})") from None
    if not 200 <= status < 300:
        raise UndeliveredError(f"it answered with status {status}")


def _text(notices: Sequence[Mapping[str, Any]]) -> str:
    """The message, escaped so that a model's name cannot become a link or a mention."""
    lines = [" ".join(notice["message"].split()) for notice in notices[:_MAX_LINES]]
    if len(notices) > _MAX_LINES:
        lines.append(f"And {len(notices) - _MAX_LINES:,} more. See netlift check.")
    return html.escape("\n• ".join(["netlift:", *lines]), quote=False)
