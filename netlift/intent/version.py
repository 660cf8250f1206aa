"""The classifier's version, which is stored in rows and keys its cached results."""

import hashlib
from functools import cache
from pathlib import Path

from netlift.core.code_version import code_version
from netlift.core.errors import InputError
from netlift.settings.intent import IntentSettings

ADAPTER_FILE = "adapter.safetensors"
REFINEMENT_FILE = "refinement.safetensors"
LARGE_ADAPTER_FILE = "large-adapter.safetensors"


def classifier_version(settings: IntentSettings) -> str:
    """A digest of the weights and the classifier's code. Downloads nothing."""
    paths = [settings.model_folder / ADAPTER_FILE, refinement_path(settings)]
    if paths[1] is None:
        # The shipped model then gives the task kinds.
        paths[1:] = (IntentSettings().model_folder / n for n in (ADAPTER_FILE, REFINEMENT_FILE))
    if settings.large:
        paths.append(settings.model_folder / LARGE_ADAPTER_FILE)
    try:
        digests = "".join(_digest_of(path) for path in paths if path)
    except OSError as error:
        raise InputError(
            f"intent.model: cannot read {error.filename} ({error.strerror}). "
            "Name a folder that `netlift train` wrote, or remove the setting."
        ) from None
    return hashlib.sha256(f"{digests}{classifier_code_version()}".encode()).hexdigest()[:12]


def refinement_path(settings: IntentSettings) -> Path | None:
    """None for a model that has none, as one that `netlift train` wrote."""
    path = settings.model_folder / REFINEMENT_FILE
    return path if settings.model is None or path.exists() else None


def _digest_of(path: Path) -> str:
    status = path.stat()
    return _cached_digest(path, status.st_size, status.st_mtime_ns)


@cache
def _cached_digest(path: Path, _size: int, _modified_ns: int) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def classifier_code_version() -> str:
    return code_version("netlift.intent.classifier", "Classifier").digest
