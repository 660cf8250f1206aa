"""Which files are read together."""

from pathlib import Path

import pytest

from netlift.core.batching import batches_up_to
from netlift.intake import grouping
from netlift.intake.ledger import load_ledger
from netlift.intake.sources import register, source_files


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [([], []), ([2, 3, 1], [[2, 3], [1]]), ([9, 0, 1, 9, 9], [[9], [0, 1], [9], [9]])],
)
def test_a_batch_passes_its_limit_only_with_a_single_item(sizes, expected):
    assert list(batches_up_to(5, sizes, int)) == expected


@pytest.fixture
def groups(cli, logs, monkeypatch):
    """Four files of 300 bytes, of which a and c begin alike, in groups of 600."""
    monkeypatch.setattr(grouping, "_GROUP_BYTES", 600)
    for name, opening in zip("abcd", "xyxz", strict=True):
        (logs / name).write_text(opening * 299 + name)
    register(cli.home, [str(logs)])

    def names(files):
        found = grouping.group_files(load_ledger(cli.home), files)
        return ["".join(Path(file.file.path).name for file in group) for group in found]

    return names


def test_checkpoints_of_one_session_share_a_group(cli, groups):
    assert groups(source_files(cli.home)) == ["ac", "bd"]


def test_checkpoints_come_shortest_first_and_count_for_less(cli, logs, groups):
    (logs / "a").write_text("x" * 400)
    (logs / "e").write_text("x" * 350)
    assert groups(source_files(cli.home)) == ["cea", "bd"]


def test_a_file_that_cannot_be_opened_is_still_handed_to_the_reader(cli, logs, groups):
    files = source_files(cli.home)
    (logs / "c").unlink()
    assert groups(files) == ["ab", "cd"]


def test_a_group_has_one_owner(cli, logs, groups):
    register(cli.home, [str(logs / "c")], user="someone")
    assert groups(source_files(cli.home)) == ["ab", "c", "d"]
