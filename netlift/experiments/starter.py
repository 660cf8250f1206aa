"""Writes a new experiment into netlift.toml, for the agents and models that the logs show."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl
import tomli_w

from netlift.causal.ranking import OVERALL
from netlift.core.errors import InputError
from netlift.core.model_names import canonical_model
from netlift.core.user_files import atomic_write
from netlift.experiments.agents import HARNESSES, command_for, makers_program
from netlift.queries.experiments import likeliest_models, starting_planner
from netlift.queries.segments import has_segments, stored_segments
from netlift.queries.trials import recent_segments
from netlift.settings.config import CONFIG_FILE, parse_config
from netlift.settings.experiments import DEFAULT_METRIC, check_name
from netlift.settings.metrics import metrics_for
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import partition_key, published_days, read_parquet

# A name may come from a log, and must not read as an option.
_MODEL = re.compile(r"[^\W_][\w./:@\[\]+-]*")
_PROGRAMS = {harness: program for program, harness in HARNESSES.items()}
_USES = pl.Schema({"day": pl.Date, "model": pl.String, "harness": pl.String})


@dataclass(frozen=True)
class _Choice:
    model: str
    # As its agent spells it.
    spelling: str
    program: str | None


def create_experiment(
    home: Home, name: str, models: Sequence[str], choices: Mapping[str, Any]
) -> list[str]:
    """Appends the experiment, leaving the rest of the file as it is. Returns what to tell."""
    check_name(name)
    path = home.path / CONFIG_FILE
    if name in home.config.experiments:
        raise InputError(f"{path} already has [experiments.{name}]. Choose another name.")
    uses = stored_segments(home, columns=_USES.names()).frame if has_segments(home) else None
    uses = _USES.to_frame() if uses is None else uses
    models = models or likeliest_models(uses)
    if len(models) < 2:
        raise InputError("name two models, or more: --models MODEL MODEL")
    chosen = [_choice(home, uses, typed) for typed in models]
    if len(set(chosen)) < len(chosen):
        raise InputError("two of those arms would be the same. Name different models.")
    arms = dict(zip(_arm_names(chosen), chosen, strict=True))
    can_launch = all(each.program for each in chosen)
    settings = {"unit": "session", "metric": DEFAULT_METRIC, **choices}
    if "min_gain" not in settings:
        settings["min_gain"] = _gain_within_reach(home, settings, len(arms))
    text = tomli_w.dumps({"experiments": {name: settings}})
    for arm, each in arms.items():
        text += "\n" + tomli_w.dumps(
            {"experiments": {name: {"arms": {arm: {"model": each.model}}}}}
        )
        if each.program:
            # The pattern of a model's name leaves nothing to escape.
            words = ", ".join(f'"{word}"' for word in command_for(each.program, each.spelling))
            text += f"command = [{words}]\n"
    before = path.read_bytes() if path.exists() else b""
    added = (b"\n" if before.endswith(b"\n") else b"\n\n" if before else b"") + text.encode()
    content = before + (added.replace(b"\n", b"\r\n") if b"\r\n" in before else added)
    parse_config(content.decode("utf-8-sig"))
    home.create()
    with atomic_write(path) as file:
        file.write(content)
    return [f"Added to {path}:", "", text, *_next_steps(home, name, can_launch=can_launch), ""]


def _gain_within_reach(home: Home, settings: Mapping[str, Any], arms: int) -> float:
    metric, segments = settings["metric"], recent_segments(home)[0]
    planner = starting_planner(segments, home.config, metric, arms)
    # An unknown metric is refused once the settings are parsed.
    is_known = metric == OVERALL or any(m.name == metric for m in metrics_for(home.config.metrics))
    return (planner.within_reach(settings["unit"]) if is_known else planner).min_gain


def _choice(home: Home, uses: pl.DataFrame, typed: str) -> _Choice:
    program, _, spelling = typed.rpartition("=")
    if typed == "OTHER_MODEL":
        raise InputError("put the model that you want to try in place of OTHER_MODEL")
    if program and program not in HARNESSES:
        raise InputError(f"--models: {program!r} is not one of {', '.join(HARNESSES)}")
    if not _MODEL.fullmatch(spelling):
        raise InputError(f"--models: {spelling!r} is not the name of a model")
    model = canonical_model(spelling, home.config.models)
    own = uses.filter(model=model).sort("day", "harness")
    if program or uses.is_empty():
        return _Choice(model, spelling, program or makers_program(model))
    if own.is_empty():
        usual = _PROGRAMS.get(uses.sort("day", "harness")["harness"][-1])
        is_open = usual in (None, "opencode")
        return _Choice(model, spelling, usual if is_open else makers_program(model) or usual)
    latest = own.row(-1, named=True)
    if spelling == model and latest["day"] in published_days(home.store, "events"):
        key = partition_key("events", latest["day"])
        events = read_parquet(home.store, key, ["model", "model_raw", "harness"])
        logged = events.filter(model=model, harness=latest["harness"] or "")["model_raw"]
        spelling = next(filter(_MODEL.fullmatch, logged.reverse()), spelling)
    return _Choice(model, spelling, _PROGRAMS.get(latest["harness"]))


def _arm_names(chosen: Sequence[_Choice]) -> Iterator[str]:
    plain = [re.sub(r"[^A-Za-z0-9]+", "-", each.model).strip("-")[:60] or "arm" for each in chosen]
    for number, name in enumerate(plain, 1):
        yield name if plain.count(name) == 1 else f"{name}-{number}"


def _next_steps(home: Home, name: str, *, can_launch: bool) -> Iterator[str]:
    at_home = f"{name} --home {shlex.quote(str(home.path))}"
    if can_launch:
        yield "Choose each task first, then start your agent through netlift:"
        yield f"  alias agent={shlex.quote(f'netlift launch {at_home} --')}"
    else:
        yield "Give each arm a command for netlift launch, or have your router ask for a model:"
        yield f"  netlift assign {at_home} KEY"
    yield "Then, as often as you like:"
    yield f"  netlift run --home {shlex.quote(str(home.path))} && netlift experiment {at_home}"
