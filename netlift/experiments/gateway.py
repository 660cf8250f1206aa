"""Routes a LiteLLM proxy's request that names an experiment as its model."""

import logging
from pathlib import Path
from typing import Any

from netlift.core.errors import InputError, NetliftError
from netlift.experiments.drawing import Experiment
from netlift.logs.formats.litellm_callers import caller
from netlift.settings.config import CONFIG_FILE, load_experiments

_log = logging.getLogger("netlift")


def open_experiments(home: Path) -> dict[str, Experiment]:
    experiments = load_experiments(home)
    if not experiments:
        raise InputError(f"{home / CONFIG_FILE} has no [experiments]. Set NETLIFT_HOME.")
    return {name: Experiment(home, name, settings) for name, settings in experiments.items()}


def route(
    experiment: Experiment, request: dict[str, Any], end_user: str | None, key_user: str | None
) -> None:
    """Gives the request its arm's model, and notes the draw where LiteLLM will log it."""
    # On some routes `metadata` is the provider's own field, and the proxy's has another name.
    field = "litellm_metadata" if "litellm_metadata" in request else "metadata"
    metadata = request[field] = request.get(field) or {}
    named = request.get("litellm_session_id") or metadata.get("session_id")
    user, session = caller(end_user and str(end_user), key_user, named and str(named))
    is_by_session = experiment.settings.unit == "session"
    if not (key := session if is_by_session else user):
        wanted = "an x-litellm-session-id header" if is_by_session else "a user, or a user's key"
        raise InputError(f"The experiment {experiment.name} needs {wanted} on each request.")
    draw = experiment.draw_for_key(key)
    try:
        experiment.record(draw)
    except NetliftError as error:
        # The key's next request gets the same arm, and records it then.
        _log.error("netlift: %s", error)
    noted = {"netlift_experiment": draw.experiment, "netlift_arm": draw.arm}
    noted |= {"session_id": session} if session else {}
    metadata["spend_logs_metadata"] = (metadata.get("spend_logs_metadata") or {}) | noted
    request["model"] = draw.model
