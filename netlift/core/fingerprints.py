"""Short digests of data, by which stale results are found."""

import hashlib

import msgspec


def digest(*parts: object) -> str:
    """A hash of anything that msgspec can encode. The order of a dict's keys does not count."""
    return hashlib.sha256(msgspec.json.encode(parts, order="deterministic")).hexdigest()[:20]
