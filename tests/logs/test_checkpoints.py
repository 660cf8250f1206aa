"""A file that begins with all of another is read from that one's end, to the same result."""

import gc
import gzip
from pathlib import Path

import pytest

from netlift.logs import checkpoints
from netlift.logs.checkpoints import link_checkpoints
from netlift.logs.files import list_files
from netlift.logs.formats import claude_code
from netlift.logs.parsing import read_events
from netlift.logs.streams import HEAD_BYTES
from netlift.settings.logs import LogSettings
from tests.logs.samples import Claude, Codex, jsonl

USAGE = {"input_tokens": 10, "output_tokens": 3}
THINKING = {"type": "thinking", "thinking": "hm"}


def transcript_lines():
    """Rows that each change an earlier event or wait for a later row, and lines of no use."""
    log = Claude().user("start").assistant("x" * HEAD_BYTES, usage=USAGE)
    log.user("<ide_opened_file>a.py</ide_opened_file>run it")
    log.assistant(THINKING, "m1", USAGE).assistant("Running", "m1", USAGE)
    log.assistant("Running now", "m1", USAGE | {"output_tokens": 9})
    log.call("make", message_id="m1", usage=USAGE | {"output_tokens": 20})
    log.queue("enqueue", "never mind").queue("popAll").queue("enqueue", "and lint")
    log.result("Exit code 2\nfailed", is_error=True).user("and lint")
    log.user("look around", isSidechain=True).assistant("Found it", isSidechain=True)
    log.assistant(THINKING, "m2", USAGE).row("newfangled").row("user").user("thanks")
    log.rows.append(log.rows[2])
    lines = jsonl(log.rows).splitlines(keepends=True)
    return [*lines[:6], b"\n", b'{"type": "user", "cut\n', *lines[6:], b"nonsense\n", lines[-2]]


@pytest.fixture
def series(save, tmp_path):
    def write(contents):
        for number, content in enumerate(contents):
            save(content, f"{number:03}.jsonl")
        return list_files(str(tmp_path))

    return write


@pytest.fixture
def rows_added(monkeypatch):
    rows, add = [], claude_code._Transcript.add
    monkeypatch.setattr(
        claude_code._Transcript, "add", lambda *call: rows.append(call[1]) or add(*call)
    )
    return rows


def read(files):
    return [list(read_events(file, LogSettings())) for file in files]


def test_a_checkpoint_after_each_line_is_read_as_it_is_alone(series, rows_added):
    lines = transcript_lines()
    files = series(b"".join(lines[:end]) for end in [*range(2, len(lines) + 1), len(lines)])
    linked = read(link_checkpoints(files))
    rows_linked = len(rows_added)
    [[longest]] = read(files[-1:])
    assert len(rows_added) == 2 * rows_linked
    assert (len(longest.rejects), longest.unknown.total()) == (3, 1)
    assert linked == read(files)


def test_checkpoints_need_not_end_in_a_line_break(series, rows_added):
    lines = transcript_lines()
    files = series(b"".join(lines[:end]).rstrip() for end in (3, 5, 12, len(lines)))
    linked = read(link_checkpoints(files))
    rows_linked = len(rows_added)
    read(files[-1:])
    assert len(rows_added) == 2 * rows_linked
    assert linked == read(files)


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda first: first[:-40], id="cut within a line"),
        pytest.param(lambda first: first[: first.rindex(b"3}") + 2], id="cut after an inner brace"),
        pytest.param(lambda first: first.replace(b"run it", b"ran it"), id="other words"),
        pytest.param(gzip.compress, id="compressed"),
    ],
)
def test_a_file_that_is_not_the_first_lines_of_the_next_is_not_linked(series, change):
    lines = transcript_lines()
    files = series([change(b"".join(lines[:4])), b"".join(lines)])
    assert list(link_checkpoints(files)) == files


def test_files_too_large_to_hold_are_not_linked(series, monkeypatch):
    files = series([b"".join(transcript_lines())] * 2)
    monkeypatch.setattr(checkpoints, "_MAX_BYTES", files[0].size - 1)
    assert list(link_checkpoints(files)) == files


def test_a_file_that_grows_or_goes_after_it_was_listed_is_read_as_it_is_then(series):
    lines = transcript_lines()
    files = series([b"".join(lines[:4])] * 3)
    Path(files[1].path).write_bytes(b"".join(lines))
    Path(files[2].path).unlink()
    assert list(link_checkpoints(files)) == files


def test_a_checkpoint_is_read_whole_if_the_one_before_it_was_not_read(series):
    lines = transcript_lines()
    files = series([b"".join(lines[:4]), b"".join(lines)])
    assert read([*link_checkpoints(files)][1:]) == read(files[1:])


def test_a_state_too_deep_to_copy_is_given_up(series):
    deep = b'{"type": "assistant", "message": {"content": "hi"}, "origin": %b}\n'
    first = b"".join(transcript_lines()[:3]) + deep % (b"[" * 600 + b"]" * 600)
    files = series([first, first + transcript_lines()[-1]])
    linked = list(link_checkpoints(files))
    assert read(linked[:1]) == read(files[:1])
    assert linked[1].start.state is None
    assert read(linked[1:]) == read(files[1:])


def test_a_format_that_cannot_resume_is_read_whole(series):
    log = Codex().user("start").assistant("x" * HEAD_BYTES)
    files = series([jsonl(log.rows), jsonl(log.user("more").assistant("done").rows)])
    assert read(link_checkpoints(files)) == read(files)


@pytest.mark.parametrize("log", [Claude, Codex])
def test_a_reader_leaves_nothing_to_the_garbage_collector(series, log):
    files = series([jsonl(log().user("start").assistant("done").rows)])
    read(files)
    gc.collect()
    read(files)
    assert gc.collect() == 0
