"""Optional dependencies, and the variables that hold the addresses of services."""

import os
from importlib.util import find_spec

from netlift.core.errors import InputError

_MODULES = {
    "train": ("torch", "transformers"),
    "s3": ("boto3",),
    "celery": ("dagster_celery", "dagster_postgres", "redis"),
    "collect": ("pika", "opentelemetry", "uvicorn"),
}


def require_extra(name: str, purpose: str) -> None:
    if not all(map(find_spec, _MODULES[name])):
        # The environment that make builds has no pip, so a bare pip would install somewhere else.
        raise InputError(
            f"{purpose} needs the extra `{name}`. In netlift's checkout, run `make install "
            f'EXTRAS={name}`, or without make, `pip install -c constraints.txt -e ".[{name}]"`. '
            f'If it is a tool, install it again as "netlift[{name}] @ git+REPOSITORY_URL".'
        )


def service_url(variable: str, *schemes: str) -> str:
    """A service's address, from the environment. It holds a password, so is never shown."""
    url = os.environ.get(variable, "").strip()
    if url.partition("://")[0] not in schemes:
        raise InputError(f"set {variable} to the server's address, as {schemes[0]}://HOST:PORT")
    return url
