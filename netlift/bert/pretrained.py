"""The pretrained encoders, pinned, and their files: from the hub or a folder, and checked."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from netlift.bert.files import download
from netlift.core.errors import InputError, NetliftError

WEIGHTS, TOKENIZER = "model.safetensors", "tokenizer.json"


@dataclass(frozen=True)
class Pretrained:
    """A model of the Hugging Face hub. `setting` is the key that names a folder of its files."""

    name: str
    revision: str
    megabytes: int
    setting: str
    sha256: dict[str, str]

    def file(self, name: str, folder: str | None) -> Path:
        """The file in that folder, or else in the environment's, or else in the hub's cache."""
        folder = folder or os.environ.get(self._variable)
        path = Path(folder).expanduser() / name if folder else self._download(name)
        if not path.is_file():
            raise InputError(
                f"the intent model's encoder is not there: no file {path}. {self._fix}"
            )
        with path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != self.sha256[name]:
                raise NetliftError(f"{path} is damaged, or belongs to another encoder. {self._fix}")
        return path

    def _download(self, name: str) -> Path:
        try:
            return download(self.name, name, self.revision)
        except Exception as error:
            raise NetliftError(
                f"cannot download the intent model's encoder, {self.name} ({self.megabytes} MB, "
                f"needed once): {type(error).__name__}. Check the network and run again. "
                + self._fix
            ) from None

    @property
    def _variable(self) -> str:
        return f"NETLIFT_{self.setting.upper()}"

    @property
    def _fix(self) -> str:
        return (
            f"On a machine that reaches the Hugging Face hub, run `hf download {self.name} "
            f"{WEIGHTS} {TOKENIZER} --revision {self.revision} --local-dir FOLDER`. Copy the "
            f"folder here, and name it in {self._variable} or as `{self.setting}` under [intent] "
            "in netlift.toml."
        )


SMALL = Pretrained(
    name="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    revision="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    megabytes=470,
    setting="encoder",
    sha256={
        TOKENIZER: "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
        WEIGHTS: "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
    },
)
LARGE = Pretrained(
    name="answerdotai/ModernBERT-large",
    revision="45bb4654a4d5aaff24dd11d4781fa46d39bf8c13",
    megabytes=1580,
    setting="large_encoder",
    sha256={
        TOKENIZER: "9fd55248d51d33976b324fc11592e28071da7d41e0e9401dfb7082e30574b7b1",
        WEIGHTS: "44510fec5d3a81a1877f225637b869495f18e55f6f23a09abb9be0acc030295f",
    },
)
