"""Dagster definitions, jobs, the planner, the schedule and the sensors."""

import warnings

from netlift.core.telemetry import disable_telemetry

CODE_LOCATION = "pipelines.definitions"

disable_telemetry()
# Checks by partition are a preview in Dagster; pyproject.toml holds it to one minor version.
warnings.filterwarnings("ignore", message=".*is currently in (preview|beta)")
