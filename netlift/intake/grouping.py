"""Decides which log files are read, masked and audited together."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter

from netlift.core.batching import batches_up_to
from netlift.intake.ledger import Ledger
from netlift.intake.sources import SourceFile
from netlift.logs.checkpoints import opening_hash

_GROUP_BYTES = 64 * 2**20
# A file that begins as a longer one does is likely to add little work, but need not be a copy.
_REPEAT_DISCOUNT = 4


def group_files(ledger: Ledger, files: Sequence[SourceFile]) -> Iterator[list[SourceFile]]:
    """Groups of one owner's files. A file that was held back is kept apart."""
    others = []
    for file in files:
        last = ledger.files.get(file.file_id)
        if last and last.state == "held back":
            yield [file]
        else:
            others.append(file)
    for _, owned in groupby(others, lambda file: file.owner):
        for batch in batches_up_to(_GROUP_BYTES, _copies_together(owned), itemgetter(1)):
            yield [file for file, _ in batch]


def _copies_together(files: Iterable[SourceFile]) -> Iterator[tuple[SourceFile, int]]:
    """Moves up the files that begin as an earlier one does, such as a session's checkpoints.

    A text is masked once for each group that holds it. The shortest file comes first, so that the
    reader of the next can go on from its end. Each file comes with the bytes that it counts for.
    """
    by_opening = defaultdict(list)
    for file in files:
        by_opening[opening_hash(file.file)].append(file)
    for opening, alike in by_opening.items():
        if opening is None:
            yield from ((file, file.file.size) for file in alike)
            continue
        *shorter, longest = sorted(alike, key=lambda file: file.file.size)
        yield from ((file, file.file.size // _REPEAT_DISCOUNT) for file in shorter)
        yield longest, longest.file.size
