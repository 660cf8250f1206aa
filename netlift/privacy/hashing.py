"""Keyed hashes, which keep ids distinct without keeping them."""

import hmac

HASH_PATTERN = r"(?:user|project|session|task|agent|event|value)_[0-9a-f]{24}"


def keyed_hash(key: bytes, kind: str, value: str) -> str:
    """`kind`, an underscore and 96 bits of HMAC-SHA256. Kinds cannot be matched to each other."""
    message = f"{kind}\0{value}".encode(errors="surrogatepass")
    return f"{kind}_{hmac.digest(key, message, 'sha256')[:12].hex()}"
