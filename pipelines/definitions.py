"""The Dagster code location, for the home in NETLIFT_HOME (default: ./.netlift)."""

from netlift.warehouse.home import Home
from netlift.warehouse.location import home_path
from pipelines.assembly import build_definitions

defs = build_definitions(Home.open(home_path()))
