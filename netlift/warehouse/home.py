"""A home: the configuration, the hashing key and the warehouse of one team."""

import hashlib
import os
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self, TypeVar

import msgspec
from filelock import FileLock, Timeout

from netlift.core.draws import DRAWS_FOLDER
from netlift.core.errors import InputError
from netlift.core.s3 import Bucket
from netlift.core.user_files import atomic_write
from netlift.settings.config import CONFIG_FILE, Config, load_config
from netlift.warehouse.damage import DamagedFile
from netlift.warehouse.read_cache import ReadCache, empty_if_outdated, erase_cache
from netlift.warehouse.s3 import S3Store
from netlift.warehouse.store import LocalStore, Store

WAREHOUSE_FORMAT = 1
MARKER_FILE = "netlift-home.json"
# Named so that no folder of the user's is taken for it: forget deletes it.
CACHE_FOLDER = "netlift-cache"
# In a home that netlift demo made.
SIMULATED_FILE = "simulated"
KEY_FILE = "hashing.key"
KEY_VARIABLE = "NETLIFT_KEY"

_OWN_NAMES = (
    *(".gitignore", MARKER_FILE, KEY_FILE, CACHE_FOLDER, "dagster", "demo", "labels", "locks"),
    *("dagster-cluster", "report.html", "shadow", "sources.json", "staging", "warehouse"),
    DRAWS_FOLDER,
)
# A folder that holds no more than these is netlift's alone, and is closed to other users.
_MADE_EARLY = {CONFIG_FILE, CACHE_FOLDER, DRAWS_FOLDER, "dagster", "locks"}
_STAGING_PREFIX = "netlift-"
_FORMAT_KEY = "warehouse/format.json"
_ERASURE_KEY = "warehouse/erasure"
_Record = TypeVar("_Record")


class _Format(msgspec.Struct):
    format: int
    key_fingerprint: str


@dataclass(frozen=True)
class Home:
    path: Path
    config: Config
    store: Store

    @classmethod
    def under(cls, path: Path, config: Config) -> Self:
        """The home with a configuration that is already loaded. Nothing is read or checked."""
        storage = config.storage
        if storage.url is None:
            return cls(path, config, LocalStore(path))
        cache = ReadCache(path / CACHE_FOLDER / "s3", storage.cache_mb * 2**20)
        store = S3Store(*Bucket.from_url(storage.url), cache, storage.lease_seconds)
        return cls(path, config, store)

    @classmethod
    def open(cls, path: Path) -> Self:
        """Read the configuration and check the warehouse's format. Nothing is created."""
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file; --home needs a folder")
        config = load_config(path)
        home = cls.under(path, config)
        stored = home.read_record(_FORMAT_KEY, _Format)
        if stored and stored.format > WAREHOUSE_FORMAT:
            raise InputError(
                f"the warehouse in {path} has format {stored.format}, and this netlift reads up "
                f"to {WAREHOUSE_FORMAT}. Upgrade netlift."
            )
        if config.storage.url:
            empty_if_outdated(home.cache_dir, home.store.read(_ERASURE_KEY) or b"")
        return home

    @property
    def cache_dir(self) -> Path:
        return self.path / CACHE_FOLDER

    @property
    def labels_dir(self) -> Path:
        return self.path / "labels"

    @property
    def is_simulated(self) -> bool:
        return (self.path / SIMULATED_FILE).exists()

    def cache_rows(self, key: str, content: bytes, is_current: Callable[[], bool]) -> None:
        """Keep a copy of stored rows in the cache, so that it cannot outlive their erasure."""
        # It is staged in the cache too, in case this process is killed.
        cache = LocalStore(self.cache_dir)
        # Someone who may only read the home still gets the answer.
        with suppress(OSError):
            cache.write(key, content)
            # An erasure may have emptied the cache since the rows were read.
            if not is_current():
                cache.delete(key)

    def empty_caches(self) -> None:
        """Empty the caches here. Other machines empty theirs when they next open the home."""
        if self.config.storage.url:
            erasure = secrets.token_hex(8).encode()
            self.store.write(_ERASURE_KEY, erasure)
            empty_if_outdated(self.cache_dir, erasure)
        else:
            erase_cache(self.cache_dir)

    def create(self) -> None:
        if (self.path / MARKER_FILE).exists():
            return
        self.path.mkdir(parents=True, exist_ok=True)
        if {entry.name for entry in self.path.iterdir()} <= _MADE_EARLY:
            with suppress(PermissionError):
                self.path.chmod(0o700)
        # The home often lies in a repository.
        if not (self.path / ".gitignore").exists():
            with atomic_write(self.path / ".gitignore") as file:
                file.write("".join(f"/{name}\n" for name in _OWN_NAMES).encode())
        (self.path / MARKER_FILE).write_text("{}\n")

    @cached_property
    def key(self) -> bytes:
        """The hashing key, made on first use. Another key would split every user in two."""
        self.create()
        with nullcontext() if self.store.read(_FORMAT_KEY) else self.store.lock("key"):
            stored = self.read_record(_FORMAT_KEY, _Format)
            key = self._find_key(may_create=stored is None)
            fingerprint = hashlib.sha256(b"netlift key " + key).hexdigest()[:16]
            if stored is None:
                self.write_record(_FORMAT_KEY, _Format(WAREHOUSE_FORMAT, fingerprint))
            elif stored.key_fingerprint != fingerprint:
                raise InputError(
                    "this is not the hashing key that the warehouse was made with. Restore "
                    f"{self.path / KEY_FILE} or set {KEY_VARIABLE} to the original key."
                )
        return key

    def _find_key(self, *, may_create: bool) -> bytes:
        if from_environment := os.environ.get(KEY_VARIABLE, "").strip():
            return from_environment.encode()
        folder = LocalStore(self.path)
        if may_create and folder.read(KEY_FILE) is None:
            folder.write(KEY_FILE, secrets.token_hex(32).encode())
        return (folder.read(KEY_FILE) or b"").strip()

    def read_record(self, key: str, kind: type[_Record]) -> _Record | None:
        content = self.store.read(key)
        try:
            return None if content is None else msgspec.json.decode(content, type=kind)
        except msgspec.DecodeError:
            raise DamagedFile(key) from None

    def read_record_or(self, key: str, default: _Record) -> _Record:
        """The record, or `default` if it is missing or damaged."""
        with suppress(DamagedFile):
            return self.read_record(key, type(default)) or default
        return default

    def write_record(self, key: str, record: object) -> None:
        self.store.write(key, msgspec.json.encode(record))

    def run_lock(self) -> FileLock:
        """The lock that a command holds while it builds."""
        return FileLock(self.path / "locks" / "run.lock")

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """A temporary folder for staged writes, on the warehouse's disk."""
        root = self.path / "staging"
        root.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path / "locks" / "staging.lock"):
            _remove_abandoned(root)
            folder = Path(tempfile.mkdtemp(prefix=_STAGING_PREFIX, dir=root))
            in_use = FileLock(folder / "in-use.lock")
            in_use.acquire()
        try:
            yield folder
        finally:
            in_use.release()
            shutil.rmtree(folder, ignore_errors=True)


def _remove_abandoned(root: Path) -> None:
    """Remove what killed runs left behind."""
    for folder in filter(Path.is_dir, root.glob(f"{_STAGING_PREFIX}*")):
        with suppress(Timeout, FileNotFoundError):
            with FileLock(folder / "in-use.lock", blocking=False):
                pass
            shutil.rmtree(folder, ignore_errors=True)
