"""Model files: downloads from the Hugging Face hub, and folders in the user's cache."""

import logging
import tempfile
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from netlift.core.errors import NetliftError
from netlift.core.user_cache import user_cache_dir


def download(model: str, file: str, revision: str | None) -> Path:
    """The file's path in the hub's cache. Failures may be the errors of several libraries."""
    from huggingface_hub import hf_hub_download

    hub_log = logging.getLogger("huggingface_hub")
    level = hub_log.level
    hub_log.setLevel(logging.ERROR)
    try:
        return Path(hf_hub_download(model, file, revision=revision))
    finally:
        hub_log.setLevel(level)


def cached_folder(name: str, build: Callable[[Path], None]) -> Path:
    """A folder in the user's cache, which one process builds and all others see only whole."""
    root = user_cache_dir()
    folder = root / name
    if folder.is_dir():
        return folder
    try:
        root.mkdir(parents=True, exist_ok=True)
        with FileLock(root / f"{name}.lock"), tempfile.TemporaryDirectory(dir=root) as scratch:
            if not folder.is_dir():
                staged = Path(scratch) / name
                staged.mkdir()
                build(staged)
                staged.rename(folder)
    except OSError as error:
        raise NetliftError(
            f"cannot write the intent model to {root} ({error.strerror}). "
            "Set NETLIFT_CACHE to a folder that you can write to, with 300 MB free, or 800 MB "
            "with `large` under [intent]."
        ) from None
    return folder
