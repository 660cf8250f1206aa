"""netlift.toml: every setting, its default, and errors that name the key."""

import re
import tomllib
from datetime import date
from pathlib import Path
from typing import Annotated, Any

import msgspec

from netlift.core.errors import InputError
from netlift.settings.alerts import AlertSettings
from netlift.settings.estimation import EstimationSettings
from netlift.settings.intent import IntentSettings
from netlift.settings.judge import JudgeSettings
from netlift.settings.logs import LogSettings
from netlift.settings.metrics import MetricSettings
from netlift.settings.models import Aliases, ModelSettings, check_aliases, renamings
from netlift.settings.pricing import Pricing, PricingSettings, currency_of, pricing_of
from netlift.settings.privacy import PrivacySettings
from netlift.settings.report import ReportSettings
from netlift.settings.section import Count, Positive, Section, Share
from netlift.settings.shell import ShellSettings

CONFIG_FILE = "netlift.toml"

_DEFAULT_SCHEDULE = "0 3 * * *"
_CRON_FIELDS = 5


class PipelineSettings(Section, frozen=True):
    first_day: date = date(2023, 1, 1)
    window_days: Positive = 28
    schedule: str = _DEFAULT_SCHEDULE
    max_rejected_share: Share = 0.5
    readers: Positive = 2

    def __post_init__(self) -> None:
        if self.schedule != _DEFAULT_SCHEDULE and not _is_schedule(self.schedule):
            raise ValueError(
                "schedule is not a cron line that ever fires. Give the minute, hour, day, month "
                f"and weekday, as in '{_DEFAULT_SCHEDULE}'"
            )


def _is_schedule(line: str) -> bool:
    from croniter import CroniterError, croniter  # Most configurations keep the default.

    try:
        times = croniter(line)
        return len(times.expanded) == _CRON_FIELDS and bool(times.get_next())
    except CroniterError:
        return False


class StorageSettings(Section, frozen=True):
    # Where the warehouse is, if not in the home.
    url: Annotated[str, msgspec.Meta(pattern="^s3://[^/]")] | None = None
    cache_mb: Positive = 10_000
    lease_seconds: Annotated[float, msgspec.Meta(gt=0)] = 60


class ClusterSettings(Section, frozen=True):
    # How many runs the days are split among. With 0, they are built on this machine.
    workers: Count = 0


class CollectSettings(Section, frozen=True):
    max_body_mb: Positive = 16
    # The least time between two runs that collected batches start.
    refresh_seconds: Count = 300


class Config(Section, frozen=True):
    pipeline: PipelineSettings = PipelineSettings()
    storage: StorageSettings = StorageSettings()
    cluster: ClusterSettings = ClusterSettings()
    collect: CollectSettings = CollectSettings()
    logs: LogSettings = LogSettings()
    privacy: PrivacySettings = PrivacySettings()
    intent: IntentSettings = IntentSettings()
    judge: JudgeSettings = msgspec.field(default_factory=JudgeSettings)
    shell: ShellSettings = ShellSettings()
    metrics: MetricSettings = MetricSettings()
    estimation: EstimationSettings = EstimationSettings()
    report: ReportSettings = ReportSettings()
    alerts: AlertSettings = AlertSettings()
    pricing: PricingSettings = PricingSettings()
    models: dict[str, ModelSettings] = {}  # noqa: RUF012 (msgspec copies it)

    def __post_init__(self) -> None:
        if self.cluster.workers and not self.storage.url:
            raise ValueError("cluster.workers needs storage.url, since workers share no disk")
        check_aliases(self.models)
        self.alerts.check_metrics(self.metrics)

    @property
    def currency(self) -> str | None:
        return currency_of(self.pricing, self.models)

    @property
    def all_prices(self) -> Pricing:
        return pricing_of(self.pricing, self.models)

    @property
    def model_names(self) -> dict[str, Aliases]:
        return renamings(self.models)


def load_config(home: Path) -> Config:
    path = home / CONFIG_FILE
    if not path.exists():
        return Config()
    try:
        return parse_config(path.read_text(encoding="utf-8-sig"))
    except (InputError, OSError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: {error}") from None


def parse_config(text: str) -> Config:
    try:
        document = tomllib.loads(text)
        return msgspec.convert(document, Config)
    except tomllib.TOMLDecodeError as error:
        raise InputError(str(error)) from None
    except msgspec.ValidationError as error:
        problem, _, where = str(error).partition(" - at `")
        key = _name_table_keys(where.strip("`$."), document, str(error))
        raise InputError(f"{key}: {problem}" if key else problem) from None


def _name_table_keys(where: str, document: dict[str, Any], message: str) -> str:
    """`where`, with the name of the faulty entry in place of msgspec's `[...]`."""
    table_path, found, rest = where.partition("[...]")
    if not found or not re.fullmatch(r"[\w.]+", table_path):
        return where
    table = document
    for part in table_path.split("."):
        table = table[part]
    for name in list(table):
        del table[name]
        try:
            msgspec.convert(document, Config)
        except msgspec.ValidationError as error:
            if str(error) == message:
                continue
        return f"{table_path}.{name}{rest}"
    return where
