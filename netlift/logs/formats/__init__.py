"""One module a log format. Each defines `FORMAT`, which the registry lists."""
