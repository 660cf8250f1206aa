"""Groups inputs for a network."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from netlift.intent.text import Tokens


def unpadded_batches(inputs: Sequence[Tokens], max_tokens: int) -> Iterator[list[int]]:
    """Row numbers in batches of one length, so that nothing is padded."""
    by_length = defaultdict(list)
    for row, tokens in enumerate(inputs):
        by_length[len(tokens)].append(row)
    for length, rows in by_length.items():
        size = max(1, max_tokens // length)
        for start in range(0, len(rows), size):
            yield rows[start : start + size]
