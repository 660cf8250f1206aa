"""Great Expectations suites built from the table contracts, and the gate."""

import os

os.environ["GX_ANALYTICS_ENABLED"] = "false"
