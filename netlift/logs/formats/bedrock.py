"""Amazon Bedrock's model invocation logs. The `chat` format reads them as requests."""

from typing import Any

from netlift.logs.json_values import as_object, as_text, at, decoded, first, objects
from netlift.logs.log_input import Record


def as_request(record: Record) -> Record:
    """An invocation as a request with its response; any other record as it is."""
    if record.get("schemaType") != "ModelInvocationLog":
        return record
    sent, received = as_object(record.get("input")), as_object(record.get("output"))
    response = decoded(received.get("outputBodyJson"))
    if isinstance(response, list):
        response = _joined_stream(objects(response))
    return {
        "id": record.get("requestId"),
        "timestamp": record.get("timestamp"),
        "model": record.get("modelId"),
        "metadata": record.get("requestMetadata"),
        "request": sent.get("inputBodyJson"),
        "response": response,
        "usage": {
            "inputTokens": sent.get("inputTokenCount"),
            "outputTokens": received.get("outputTokenCount"),
            "cacheReadInputTokens": sent.get("cacheReadInputTokenCount"),
            "cacheWriteInputTokens": sent.get("cacheWriteInputTokenCount"),
        },
    }


def _joined_stream(chunks: list[Record]) -> Record:
    """The message that the chunks of Anthropic's stream add up to."""
    message: Record = {"role": "assistant"}
    usage: Record = {}
    blocks: list[tuple[Record, list[Any]]] = []
    for chunk in chunks:
        message |= as_object(chunk.get("message"))
        usage |= as_object(at(chunk, "message", "usage")) | as_object(chunk.get("usage"))
        if chunk.get("type") == "content_block_start":
            blocks.append((as_object(chunk.get("content_block")), []))
        elif chunk.get("type") == "content_block_delta" and blocks:
            blocks[-1][1].append(first(chunk.get("delta"), "text", "partial_json"))
    content = [
        block | {"text" if block.get("type") == "text" else "input": "".join(map(as_text, pieces))}
        for block, pieces in blocks
    ]
    return message | {"content": content, "usage": usage}
