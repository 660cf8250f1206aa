"""Which folder is the home."""

import os
from pathlib import Path

HOME_VARIABLE = "NETLIFT_HOME"


def home_path(chosen: str | None = None) -> Path:
    return Path(chosen or os.environ.get(HOME_VARIABLE) or ".netlift").expanduser().absolute()
