"""The names of shell verdicts."""

from typing import Literal, get_args

Verdict = Literal["ok", "benign", "check_failed", "model_error", "environment", "timeout"]
VERDICTS: tuple[str, ...] = get_args(Verdict)
