"""The private list of registered sources, and the files under them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

import msgspec
import polars as pl
from msgspec.structs import asdict

from netlift.core.draws import DRAWS_FOLDER
from netlift.core.errors import InputError
from netlift.intake.tables import RAW_LOGS
from netlift.intake.tombstones import Tombstones
from netlift.logs.files import LogFile, list_files
from netlift.logs.s3_files import list_s3_files
from netlift.privacy.hashing import keyed_hash
from netlift.privacy.redactor import redact_texts
from netlift.warehouse.home import Home
from netlift.warehouse.staged_write import Audit, StagedWrite, StageResult

RAW_LOGS_KEY = "warehouse/raw_logs.parquet"

_SOURCES_KEY = "sources.json"
_HOME_FOLDER = r"(?i)([/\\](?:homes?|users)[/\\])[^/\\]+([/\\])"


class Source(msgspec.Struct, frozen=True):
    path: str
    # Keyed hashes of --user and --namespace.
    user_id: str | None = None
    namespace: str | None = None

    def contains(self, path: str) -> bool:
        return PurePath(path).is_relative_to(self.path)


class Owner(msgspec.Struct, frozen=True):
    """The namespace and user of a file's sessions, where the log does not say."""

    namespace: str
    is_namespace_named: bool
    source_user_id: str | None


@dataclass(frozen=True)
class SourceFile:
    file: LogFile
    file_id: str
    shown_path: str
    owner: Owner

    @property
    def columns(self) -> dict[str, object]:
        return {"file_id": self.file_id, "source": self.shown_path, **asdict(self.owner)}


def load_sources(home: Home) -> list[Source]:
    return home.read_record(_SOURCES_KEY, list[Source]) or []


def absolute_source(path: str) -> str:
    return path.rstrip("/") if "://" in path else str(Path(path).expanduser().resolve())


def register(
    home: Home, paths: Sequence[str], user: str | None = None, namespace: str | None = None
) -> None:
    """Add sources. An option that is not given keeps the value that the source had."""
    user_id = user and keyed_hash(home.key, "user", user)
    namespace_id = namespace and keyed_hash(home.key, "namespace", namespace)
    home.create()
    with home.store.lock("sources"):
        sources = {source.path: source for source in load_sources(home)}
        for path in map(absolute_source, paths):
            known = sources.get(path, Source(path))
            sources[path] = Source(path, user_id or known.user_id, namespace_id or known.namespace)
        home.write_record(_SOURCES_KEY, list(sources.values()))


def unregister(home: Home, paths: Sequence[str]) -> None:
    """Stop reading sources. What was read from them stays."""
    unwanted = set(map(absolute_source, paths))
    if unknown := unwanted - {source.path for source in load_sources(home)}:
        raise InputError(f"{min(unknown)} is not a registered source; see netlift sources")
    with home.store.lock("sources"):
        home.write_record(_SOURCES_KEY, [s for s in load_sources(home) if s.path not in unwanted])


def source_exists(path: str) -> bool:
    return "://" in path or Path(path).exists()


def source_files(home: Home) -> list[SourceFile]:
    """Every file under the sources that still exist, once, and the home's own draws."""
    sources = sorted(load_sources(home), key=lambda source: len(source.path))
    files: dict[str, tuple[LogFile, Owner]] = {}
    for source in sources:
        if source_exists(source.path):
            owner = _owner(home, [outer for outer in sources if outer.contains(source.path)])
            files.update({file.path: (file, owner) for file in _files_under(source)})
    if own := _own_draws(home):
        owner = _owner(home, [Source(DRAWS_FOLDER)])
        files = {file.path: (file, owner) for file in own} | files
    # A file's name need not be valid UTF-8.
    names = {path: os.fsencode(path).decode(errors="backslashreplace") for path in sorted(files)}
    shown_paths = _desensitized(home, list(names.values()))
    return [
        SourceFile(files[path][0], keyed_hash(home.key, "file", name), shown, files[path][1])
        for (path, name), shown in zip(names.items(), shown_paths, strict=True)
    ]


def file_fingerprints(home: Home) -> list[str]:
    """Those of the same files. Unlike `source_files`, this needs no hashing key."""
    sources = (source for source in load_sources(home) if source_exists(source.path))
    files = [*_own_draws(home), *(file for source in sources for file in _files_under(source))]
    return list({file.path: file.fingerprint for file in files}.values())


def _files_under(source: Source) -> list[LogFile]:
    return (list_s3_files if "://" in source.path else list_files)(source.path)


def _own_draws(home: Home) -> list[LogFile]:
    folder = (home.path / DRAWS_FOLDER).resolve()
    listed = list_files(str(folder)) if folder.is_dir() else []
    return [file for file in listed if file.path.endswith(".json")]


def _desensitized(home: Home, paths: list[str]) -> list[str]:
    """Redact paths, masking the name below any folder called home or users, at any depth."""
    masked = pl.Series(paths, dtype=pl.String).str.replace_all(_HOME_FOLDER, "${1}[USER]${2}")
    redacted = redact_texts(masked, home.config.privacy.for_column("source")).texts
    return Tombstones(home).mask_forgotten_names(redacted)


def _owner(home: Home, nested: Sequence[Source]) -> Owner:
    """The innermost source's options win. The outermost's path is the default namespace."""
    namespace = next((s.namespace for s in reversed(nested) if s.namespace), None)
    return Owner(
        namespace=namespace or keyed_hash(home.key, "source", nested[0].path),
        is_namespace_named=namespace is not None,
        source_user_id=next((s.user_id for s in reversed(nested) if s.user_id), None),
    )


def publish_raw_logs(home: Home, audit: Audit) -> StageResult:
    files = source_files(home)
    rows = [
        {**f.columns, "size_bytes": f.file.size, "fingerprint": f.file.fingerprint} for f in files
    ]
    with home.staging() as folder:
        output = StagedWrite(RAW_LOGS, folder, home.config.privacy, rows_in=len(files))
        output.write(pl.DataFrame(rows, schema=RAW_LOGS.schema))
        output.end_file()
        [failures] = audit([output])
        if not failures:
            home.store.publish(output.files[0], RAW_LOGS_KEY)
    return StageResult(failures, len(files), {"bytes": sum(f.file.size for f in files)})
