"""The classifier's version, which is stored in rows and keys its cached results."""

import hashlib
from functools import cache
from pathlib import Path

from netlift.core.code_version import code_version
from netlift.core.errors import InputError
from netlift.settings.intent import IntentSettings

ADAPTER_FILE = "adapter.safetensors"


def classifier_version(settings: IntentSettings) -> str:
    """A digest of the adapter's weights and the classifier's code. Downloads nothing."""
    path = settings.model_folder / ADAPTER_FILE
    try:
        status = path.stat()
        return _version_of(path, status.st_size, status.st_mtime_ns)
    except OSError as error:
        raise InputError(
            f"intent.model: cannot read {path} ({error.strerror}). "
            "Name a folder that `netlift train` wrote, or remove the setting."
        ) from None


@cache
def _version_of(path: Path, _size: int, _modified_ns: int) -> str:
    return hashlib.sha256(path.read_bytes() + classifier_code_version().encode()).hexdigest()[:12]


def classifier_code_version() -> str:
    return code_version("netlift.intent.classifier", "Classifier").digest
