"""Decides which log files are read, masked and audited together."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, groupby

from netlift.core.batching import batches_up_to
from netlift.intake.ledger import Ledger
from netlift.intake.sources import SourceFile

_GROUP_BYTES = 64 * 2**20
_OPENING_BYTES = 256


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
        yield from batches_up_to(_GROUP_BYTES, _copies_together(owned), lambda file: file.file.size)


def _copies_together(files: Iterable[SourceFile]) -> Iterator[SourceFile]:
    """Moves up the files that begin as an earlier one does, such as a session's checkpoints.

    A text is masked once for each group that holds it.
    """
    by_opening = defaultdict(list)
    for file in files:
        opening = None
        # A remote file would take a request. The reader reports one that cannot be opened.
        if "://" not in file.file.path:
            with suppress(OSError), file.file.open() as stream:
                opening = hash(stream.read(_OPENING_BYTES))
        by_opening[opening].append(file)
    return chain.from_iterable(by_opening.values())
