"""LiteLLM's standard logging payload, as its callbacks write it."""

from netlift.logs.event import LogFormat
from netlift.logs.formats import chat
from netlift.logs.formats.litellm_payload import payload_of

FORMAT = LogFormat("litellm", lambda record: payload_of(record) is not None, chat.FORMAT.read)
