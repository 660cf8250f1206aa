"""Great Expectations suites built from the table contracts, and the gate."""
