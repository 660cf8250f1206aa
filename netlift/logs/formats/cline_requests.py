"""The API calls in the `ui_messages.json` of Cline and its forks."""

from dataclasses import dataclass
from datetime import datetime

from netlift.logs.formats.common.usage import Usage, usage_excluding_cache, usage_including_cache
from netlift.logs.json_values import as_integer, as_name, at, decoded
from netlift.logs.log_input import Record
from netlift.logs.values import parse_time

_OTHER_CALLS = ("subagent_usage", "deleted_api_reqs")
# Cline takes the cache out of the input for other providers.
_COUNTING_CACHE = ("openai", "litellm")
_TOKENS = ("tokensIn", "tokensOut", "cacheReads", "cacheWrites")


@dataclass(slots=True)
class Request:
    start: datetime
    # When the first of the reply was shown.
    end: datetime
    model: str | None
    usage: Usage
    # Where the reply stands in the history. Only Cline says.
    reply_place: int | None


def read_requests(shown: list[Record], *, is_fork: bool) -> tuple[list[Request], list[Request]]:
    """The requests for a reply, in order of time, and the other calls."""
    requests: list[Request] = []
    others: list[Request] = []
    for row, following in zip(shown, [*shown[1:], {}], strict=False):
        kind, start = row.get("say"), parse_time(row.get("ts"))
        if start is None or kind not in ("api_req_started", *_OTHER_CALLS):
            continue
        includes_cache = is_fork or at(row, "modelInfo", "providerId") in _COUNTING_CACHE
        read_usage = usage_including_cache if includes_cache else usage_excluding_cache
        counts = decoded(row.get("text"))
        # The index is of the history's last message before this request's own.
        index = as_integer(row.get("conversationHistoryIndex"))
        request = Request(
            start,
            (None if following.get("ask") else parse_time(following.get("ts"))) or start,
            as_name(at(row, "modelInfo", "modelId")),
            read_usage(*(at(counts, name) for name in _TOKENS)),
            None if index is None else index + 2,
        )
        (others if kind in _OTHER_CALLS else requests).append(request)
    return sorted(requests, key=lambda request: request.start), others
