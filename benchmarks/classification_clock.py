"""Runs a netlift command, and writes down the CPU seconds that it spent in the classifier.

python benchmarks/classification_clock.py SECONDS_FILE COMMAND...
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from netlift.cli.main import main as run_command
from netlift.intent.classifier import Classifier


def main() -> None:
    seconds_file, *command = sys.argv[1:]
    seconds: list[float] = []

    def timed(method: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            started = time.process_time()
            result = method(*args, **kwargs)
            seconds.append(time.process_time() - started)
            return result

        return call

    # Releases differ in their public methods, of which none calls another.
    for name, method in list(vars(Classifier).items()):
        if callable(method) and not name.startswith("_"):
            setattr(Classifier, name, timed(method))
    status = run_command(command)
    Path(seconds_file).write_text(str(sum(seconds)))
    sys.exit(status)


if __name__ == "__main__":
    main()
