"""Copies of the working folder, and faults planted in them."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from netlift.core.errors import InputError
from netlift.core.fingerprints import digest
from netlift.logs.files import HOME_MARKER

# Tools rewrite these without anyone having changed the project.
_TOOL_FOLDERS = {".git", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"}


def copy_folder(source: Path, copy: Path) -> None:
    """Copies a folder, except sockets, pipes and netlift homes, which hold the hashing key."""

    def is_left_out(path: Path) -> bool:
        is_special = not (path.is_symlink() or path.is_file() or path.is_dir())
        return is_special or path == copy.parent or (path / HOME_MARKER).exists()

    def left_out(folder: str, names: list[str]) -> list[str]:
        return [name for name in names if is_left_out(Path(folder, name))]

    shutil.copytree(source, copy, symlinks=True, ignore=left_out)
    for link in filter(Path.is_symlink, copy.rglob("*")):
        # A link within the folder must lead into the copy, and one out of it where it led before.
        target = Path(os.path.realpath(source / link.relative_to(copy)))
        if target.is_relative_to(source):
            target = Path(os.path.relpath(copy / target.relative_to(source), link.parent))
        link.unlink()
        link.symlink_to(target)


def folder_digest(folder: Path) -> str:
    """A digest of file names, sizes and times, which a copy keeps."""
    files = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    named = {path.relative_to(folder): path.stat() for path in files}
    return digest(
        sorted(
            (os.fsencode(name), stat.st_size, stat.st_mtime_ns)
            for name, stat in named.items()
            if _TOOL_FOLDERS.isdisjoint(name.parts)
        )
    )


def plant_fault(fault: Mapping[str, str | None], copy: Path) -> None:
    for name, text in fault.items():
        path = copy / name
        if not path.parent.resolve().is_relative_to(copy):
            raise InputError(f"the fault's path {name!r} leads out of the working folder")
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        elif text is None or path.is_symlink():
            path.unlink()
        if text is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
