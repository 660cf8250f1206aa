"""Dagster definitions, jobs, the planner, the schedule and the sensors."""

import os
import warnings

CODE_LOCATION = "pipelines.definitions"

os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
# Checks by partition are a preview in Dagster; pyproject.toml holds it to one minor version.
warnings.filterwarnings("ignore", message=".*is currently in (preview|beta)")
