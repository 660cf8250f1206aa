"""The cache that all of a user's homes share."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def user_cache_dir() -> Path:
    return Path(os.environ.get("NETLIFT_CACHE") or user_cache_path("netlift")).expanduser()
