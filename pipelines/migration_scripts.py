"""Has Alembic read Dagster's migration scripts once for a command.

Dagster looks up its latest migration twice for each SQLite file that it creates, and every run has
a file. Alembic imports all the scripts each time, and has no setting to keep them.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from alembic.config import Config
from alembic.script import ScriptDirectory

_READ: dict[str | None, ScriptDirectory] = {}


@contextmanager
def scripts_read_once() -> Iterator[None]:
    method, read = vars(ScriptDirectory)["from_config"], ScriptDirectory.from_config

    def from_config(config: Config) -> ScriptDirectory:
        location = config.get_main_option("script_location")
        if location not in _READ:
            _READ[location] = read(config)
        return _READ[location]

    ScriptDirectory.from_config = staticmethod(from_config)  # type: ignore[method-assign]
    try:
        yield
    finally:
        ScriptDirectory.from_config = method  # type: ignore[method-assign]
