"""The [judge] section of netlift.toml."""

import re
from pathlib import PurePath
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

import msgspec

from netlift.settings.section import Count, Section, Share

_OWN_PARAMETERS = {"model", "messages", "stream"}


class JudgeSettings(Section, frozen=True):
    # An OpenAI-compatible endpoint, or else a program and its arguments.
    url: str | None = None
    command: tuple[str, ...] = ()
    model: str | None = None
    # The name of the variable that holds the endpoint's key.
    api_key_env: str | None = None
    # Further fields of each request.
    parameters: dict[str, Any] = msgspec.field(default_factory=lambda: {"temperature": 0})
    structured_output: bool = True
    # The turns that the pipeline has the judge label.
    classify: Literal["off", "unsure", "all"] = "off"
    unsure_below: Share = 0.8
    max_tokens_per_day: Count = 5_000_000
    max_refused_share: Share = 0.02
    concurrency: Annotated[int, msgspec.Meta(ge=1, le=64)] = 4
    timeout_seconds: Annotated[float, msgspec.Meta(gt=0, le=3600)] = 120
    retries: Count = 4

    def __post_init__(self) -> None:
        if self.url is not None:
            _check_url(self.url)
        if self.url and self.command:
            raise ValueError("give either url or command, not both")
        if self.classify != "off" and not self.is_set:
            raise ValueError("classify needs a judge: give url or command")
        if self.is_set and not re.fullmatch(r"\S(?:.{0,198}\S)?", self.model or ""):
            raise ValueError("model must name the model that judges, since results cite it")
        if self.api_key_env is not None and not re.fullmatch(r"[A-Z_][A-Z\d_]*", self.api_key_env):
            raise ValueError(
                "api_key_env is the name of a variable, such as OPENAI_API_KEY, not the key itself"
            )
        if own := _OWN_PARAMETERS.intersection(self.parameters):
            raise ValueError(f"parameters.{min(own)} is set by netlift; remove it")
        # The schedule, the UI and the command line each run in a folder of their own.
        program = self.command[0] if self.command else ""
        is_path = PurePath(program).name != program
        if is_path and not (program.startswith("~") or PurePath(program).is_absolute()):
            raise ValueError("command must begin with a program on the PATH, or an absolute path")

    @property
    def is_set(self) -> bool:
        return bool(self.url or self.command)

    @property
    def identity(self) -> tuple[object, ...]:
        """The settings on which an answer depends."""
        if self.command:
            return self.model, self.command
        return self.model, (self.url or "").rstrip("/"), self.parameters, self.structured_output

    @property
    def classifier_identity(self) -> tuple[object, ...] | None:
        """The settings on which `user_turns` depends; None if the judge has no part in it."""
        if self.classify == "off":
            return None
        return *self.identity, self.classify == "unsure" and self.unsure_below, self.classify


def _check_url(url: str) -> None:
    # The address is never quoted, since it may hold a key.
    try:
        parts = urlsplit(url)
        is_usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_usable = False
    if not is_usable or re.search(r"\s", url):
        raise ValueError("url must be an address such as http://localhost:11434/v1")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError("url may hold no login or query. Name a key's variable in api_key_env")
    if parts.path.rstrip("/").endswith("/chat/completions"):
        raise ValueError("url is the base address: leave out /chat/completions")
