"""Great Expectations suites built from the table contracts, and the gate."""

from netlift.core.telemetry import disable_telemetry

disable_telemetry()
