"""Dagster definitions, jobs, the schedule and the sensor."""

import os
import warnings

os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
# Checks by partition are a preview in Dagster; pyproject.toml holds it to one minor version.
warnings.filterwarnings("ignore", message=".*is currently in (preview|beta)")
