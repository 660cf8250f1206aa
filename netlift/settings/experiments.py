"""The [experiments] section of netlift.toml."""

import math
import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from netlift.core.errors import InputError
from netlift.core.fingerprints import digest
from netlift.core.metrics import BUILT_IN_METRICS
from netlift.settings.section import Section
from netlift.settings.signals import SHIPPED_SIGNALS

Unit = Literal["session", "day", "user"]
UNITS: tuple[Unit, ...] = ("session", "day", "user")
SESSION_ID = "{session_id}"
DEFAULT_METRIC = "first_pass"
# The `min_gain` that a new experiment is written with. Half of it takes four times as long.
STARTING_GAIN = 0.1

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")
_NAME_RULE = "a name is up to 64 letters, digits, dots, hyphens and underscores"


class Arm(Section, frozen=True):
    model: Annotated[str, msgspec.Meta(pattern=r"\S")]
    weight: Annotated[float, msgspec.Meta(gt=0, le=1e9)] = 1.0
    # The program and its arguments. A gateway's arms need none.
    command: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.command and not self.command[0].strip():
            raise ValueError("command must begin with a program")
        for word in self.command:
            if "\0" in word:
                raise ValueError("command holds a NUL character")
            for found in re.findall(r"(?i)\{ *session[ _-]?id *\}|\A\{model\}\Z", word):
                if found != SESSION_ID:
                    raise ValueError(f"command: {found} is not filled in; only {SESSION_ID} is")

    @property
    def takes_session_id(self) -> bool:
        return any(SESSION_ID in word for word in self.command)


class ExperimentSettings(Section, frozen=True):
    arms: dict[str, Arm]
    unit: Unit = "session"
    metric: str = DEFAULT_METRIC
    # The smallest gap worth having: a difference of rates, or a share of what is spent.
    min_gain: float = 0.05
    # A folder that gets a copy of each draw, so that draws travel with the logs.
    copy_to: str | None = None

    def __post_init__(self) -> None:
        if len(self.arms) < 2:
            raise ValueError("arms: an experiment needs two or more")
        for name in self.arms:
            if not _NAME.fullmatch(name):
                raise ValueError(f'arms."{name}": {_NAME_RULE}')
        if not 0.001 <= self.min_gain < 1:
            raise ValueError("min_gain is a fraction from 0.001 to under 1: 0.05 is 5 points")
        if self.copy_to is not None and not re.match(r"~|/|[A-Za-z]:[/\\]|\\\\", self.copy_to):
            raise ValueError("copy_to must be the absolute path of a folder, or begin with ~")

    @property
    def copy_folder(self) -> Path | None:
        return Path(os.path.expanduser(self.copy_to)) if self.copy_to else None  # noqa: PTH111

    @property
    def shares(self) -> dict[str, float]:
        """Each arm's chance of being drawn."""
        total = math.fsum(arm.weight for arm in self.arms.values())
        return {name: arm.weight / total for name, arm in self.arms.items()}

    @property
    def version(self) -> str:
        """Changes with the unit, the arms or their shares. Each version is its own experiment."""
        arms = {
            name: (arm.model, arm.command, round(self.shares[name], 9))
            for name, arm in self.arms.items()
        }
        # In letters alone, which no rule of redaction takes for a key or a phone number.
        return digest(self.unit, arms)[:8].translate(str.maketrans("0123456789", "ghijklmnop"))


def check_experiments(
    experiments: Mapping[str, ExperimentSettings], signals: Collection[str]
) -> None:
    metrics = ["overall", *(each.name for each in BUILT_IN_METRICS), *SHIPPED_SIGNALS, *signals]
    for name, experiment in experiments.items():
        check_name(name)
        if experiment.metric not in metrics:
            raise ValueError(
                f"experiments.{name}.metric: there is no metric {experiment.metric!r}; "
                f"choose from {', '.join(dict.fromkeys(metrics))}"
            )


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise InputError(f'experiments."{name}": {_NAME_RULE}')


def named_experiment(
    experiments: Mapping[str, ExperimentSettings], name: str, where: object
) -> ExperimentSettings:
    if name not in experiments:
        known = f"It has: {', '.join(experiments)}." if experiments else ""
        advice = known or f"Give --home, or write one with: netlift experiment {name} --create"
        raise InputError(f"there is no [experiments.{name}] in {where}. {advice}")
    return experiments[name]
