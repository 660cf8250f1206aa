"""Any amount of real-shaped logs: copies of the public ones that share no id and few lines."""

import re
from pathlib import Path

PUBLIC_LOGS = Path(__file__).resolve().parents[2] / "shared" / "logs"
CODING_LOGS = (PUBLIC_LOGS / "claude-code", PUBLIC_LOGS / "codex")

_MARK = b"\0"
_UUID_END = re.compile(rb"(?<=[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{9})\w{3}")
_ID_START = re.compile(rb'(?<=")(?:msg|toolu|call|req)_(?=\w{16})')
# Not of the headers that a reader must recognize, which are short or end in a number or "seconds".
_LINE_END = re.compile(rb"(?=\\n)(?<=[^\\]{12}[^\d\\])(?<!seconds)(?<!ID: \w{6})")


def write_copies(folder: Path, size: int) -> None:
    """Ids and lines of text carry the copy's number, so that no copy is spared any work."""
    originals = [path for logs in CODING_LOGS for path in logs.rglob("*.jsonl")]
    copies = -(-size // sum(path.stat().st_size for path in originals))
    for path in originals:
        name = _marked(bytes(path.relative_to(PUBLIC_LOGS)))
        content = _LINE_END.sub(b" " + _MARK, _marked(path.read_bytes().replace(_MARK, b"")))
        for number in (b"%03d" % copy for copy in range(copies)):
            target = folder / number.decode() / name.replace(_MARK, number).decode()
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content.replace(_MARK, number))


def _marked(content: bytes) -> bytes:
    return _ID_START.sub(rb"\g<0>" + _MARK, _UUID_END.sub(_MARK, content))
