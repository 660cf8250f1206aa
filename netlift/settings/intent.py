"""The [intent] section of netlift.toml."""

from pathlib import Path

from netlift.settings.section import Section, Share

_SHIPPED_MODEL = Path(__file__).parents[1] / "intent" / "model"


class IntentSettings(Section, frozen=True):
    model: str | None = None
    encoder: str | None = None
    min_confidence: Share = 0.5
    large: bool = False
    large_encoder: str | None = None

    def __post_init__(self) -> None:
        # The schedule, the UI and the command line each run in a folder of their own.
        for key in ("model", "encoder", "large_encoder"):
            folder = getattr(self, key)
            if folder is not None and not Path(folder).expanduser().is_absolute():
                raise ValueError(f"{key} must be the absolute path of a folder")
        if self.large and self.model:
            raise ValueError("large goes with the shipped model; set it or model, not both")

    @property
    def model_folder(self) -> Path:
        return Path(self.model).expanduser() if self.model else _SHIPPED_MODEL
