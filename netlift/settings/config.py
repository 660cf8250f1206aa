"""netlift.toml: every setting, its default, and errors that name the key."""

import re
import tomllib
from datetime import date
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec.structs import replace

from netlift.core.errors import InputError
from netlift.settings.alerts import AlertSettings
from netlift.settings.estimation import EstimationSettings
from netlift.settings.experiments import ExperimentSettings, check_experiments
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
_Settings = TypeVar("_Settings")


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
    experiments: dict[str, ExperimentSettings] = {}  # noqa: RUF012

    def __post_init__(self) -> None:
        if self.cluster.workers and not self.storage.url:
            raise ValueError("cluster.workers needs storage.url, since workers share no disk")
        check_aliases(self.models)
        self.alerts.check_metrics(self.metrics)
        check_experiments(self.experiments, self.metrics.signals)

    @property
    def currency(self) -> str | None:
        return currency_of(self.pricing, self.models)

    @property
    def all_prices(self) -> Pricing:
        return pricing_of(self.pricing, self.models)

    @property
    def model_names(self) -> dict[str, Aliases]:
        return renamings(self.models)

    def without_prices(self) -> "Config":
        models = {name: replace(model, prices=None) for name, model in self.models.items()}
        return replace(self, models=models, pricing=PricingSettings(list_prices=False))


class _Experiments(msgspec.Struct):
    experiments: dict[str, ExperimentSettings] = {}
    metrics: dict[str, Any] = {}

    def __post_init__(self) -> None:
        signals = self.metrics.get("signals")
        check_experiments(self.experiments, signals if isinstance(signals, dict) else ())


def load_config(home: Path) -> Config:
    return _load(home, Config)


def load_experiments(home: Path) -> dict[str, ExperimentSettings]:
    """That section alone, since checking the patterns of others would load Polars."""
    return _load(home, _Experiments).experiments


def _load(home: Path, kind: type[_Settings]) -> _Settings:
    path = home / CONFIG_FILE
    if not path.exists():
        return kind()
    try:
        return _parse(path.read_text(encoding="utf-8-sig"), kind)
    except (InputError, OSError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: {error}") from None


def parse_config(text: str) -> Config:
    return _parse(text, Config)


def _parse(text: str, kind: type[_Settings]) -> _Settings:
    try:
        document = tomllib.loads(text)
        return msgspec.convert(document, kind)
    except tomllib.TOMLDecodeError as error:
        raise InputError(str(error)) from None
    except msgspec.ValidationError as error:
        problem, _, where = str(error).partition(" - at `")
        key = _name_table_keys(where.strip("`$."), document, kind, str(error))
        raise InputError(f"{key}: {problem}" if key else problem) from None


def _name_table_keys(where: str, document: dict[str, Any], kind: type, message: str) -> str:
    """`where`, with the name of the faulty entry in place of each of msgspec's `[...]`."""
    table, named = document, ""
    while (parts := where.partition("[...]"))[1] and re.fullmatch(r"[\w.]+", parts[0]):
        for part in parts[0].strip(".").split("."):
            table = table[part]
        for name in list(table):
            entry = table.pop(name)
            if not _fails_with(message, document, kind):
                break
        # The last entry at fault is put back alone, so that the search can go on inside it.
        table.clear()
        table[name] = entry
        table, named, where = entry, f"{named}{parts[0]}.{name}", parts[2]
    return named + where


def _fails_with(message: str, document: dict[str, Any], kind: type) -> bool:
    try:
        msgspec.convert(document, kind)
    except msgspec.ValidationError as error:
        return str(error) == message
    return False
