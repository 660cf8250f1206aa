"""Short digests of settings and of netlift's own code, by which stale results are found."""

import hashlib
from functools import cache
from pathlib import Path

import msgspec

_PACKAGE = Path(__file__).parents[1]
_CODE_SUFFIXES = (".py", ".toml")


def digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts, order="deterministic")).hexdigest()[:20]


@cache
def code_digest(name: str) -> str:
    """Of a file or folder of the package."""
    root = _PACKAGE / name
    paths = sorted(root.rglob("*")) if root.is_dir() else [root]
    return digest(*(p.read_text(encoding="utf-8") for p in paths if p.suffix in _CODE_SUFFIXES))
