"""Draws an arm for a session, a person's day or a person, and records the draw."""

import os
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from pathlib import Path
from typing import Any, Self

import msgspec

from netlift.causal.routing import assign
from netlift.core.draws import DRAWS_FOLDER, Draw
from netlift.core.errors import InputError, NetliftError
from netlift.core.fingerprints import digest
from netlift.core.user_files import fsync_folder
from netlift.settings.config import CONFIG_FILE, load_experiments
from netlift.settings.experiments import ExperimentSettings, named_experiment


@dataclass(frozen=True)
class Experiment:
    home: Path
    name: str
    settings: ExperimentSettings

    @classmethod
    def open(cls, home: Path, name: str) -> Self:
        return cls(home, name, named_experiment(load_experiments(home), name, home / CONFIG_FILE))

    def choose_arm(self, key: str, now: datetime) -> str:
        """The same for one key on any machine; where the unit is a day, for one local day."""
        day = str(now.date()) if self.settings.unit == "day" else ""
        salt = f"{self.name} {self.settings.version} {day}"
        return assign(key, self.settings.shares, salt=salt).model

    def describe(self, draw_id: str, arm: str, now: datetime, **facts: Any) -> Draw:
        """`now` is in the local zone."""
        arms, shares = self.settings.arms, self.settings.shares
        alike = [shares[name] for name in arms if arms[name].model == arms[arm].model]
        return Draw(
            netlift_draw=1,
            draw_id=draw_id,
            drawn_at=now.astimezone(UTC),
            local_day=now.date(),
            experiment=self.name,
            version=self.settings.version,
            unit=self.settings.unit,
            arm=arm,
            model=arms[arm].model,
            propensity=shares[arm],
            model_propensity=1.0 if len(alike) == len(arms) else sum(alike),
            **facts,
        )

    def draw_for_key(self, key: str, now: datetime | None = None) -> Draw:
        """A router's draw. Its id is the same for one session, or for one user on one day."""
        if not key.strip() or key != key.encode(errors="replace").decode():
            raise InputError("the key must be a session's or a user's id, as your logs spell it")
        now = now or datetime.now().astimezone()
        facts: dict[str, Any] = {"session_id": key, "passes_id": True, "all_pass_ids": True}
        if self.settings.unit != "session":
            midnight = datetime.combine(now.date() + timedelta(days=1), time(), now.tzinfo)
            facts = {"user": key, "valid_until": midnight.astimezone(UTC)}
        draw_id = uuid.uuid5(uuid.NAMESPACE_OID, digest(self.name, self.settings.version, facts))
        return self.describe(str(draw_id), self.choose_arm(key, now), now, kind="key", **facts)

    def record(self, draw: Draw) -> None:
        """Writes a file of its own, so that no lock is needed and folders of draws can merge."""
        content = msgspec.json.encode(draw) + b"\n"
        files = {folder / f"{draw.draw_id}.json": content for folder in self._folders()}
        # The home may lie in a repository, and a draw names a person and a folder.
        files = {self.home / DRAWS_FOLDER / ".gitignore": b"*\n"} | files
        for path, content in files.items():
            try:
                _write_once(path, content)
            except OSError as error:
                raise NetliftError(
                    f"cannot record the draw in {path.parent}: {error.strerror}"
                ) from error

    def _folders(self) -> Iterator[Path]:
        if copies := self.settings.copy_folder:
            yield copies / self.name
        yield self.home / DRAWS_FOLDER / self.name


def _write_once(path: Path, content: bytes) -> None:
    if path.exists():
        return
    if not path.parent.is_dir():
        mode = 0o700 if path.parent.name == DRAWS_FOLDER else 0o777
        path.parent.mkdir(mode, parents=True, exist_ok=True)
        fsync_folder(path.parent.parent)
    staged = path.with_name(f".{uuid.uuid4().hex}")
    try:
        with staged.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        staged.replace(path)
    finally:
        staged.unlink(missing_ok=True)
    fsync_folder(path.parent)
