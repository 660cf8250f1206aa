"""Errors whose message is written for the user. No message may hold session text."""


class NetliftError(Exception):
    """A stage or a gate failed. The command line exits 1."""


class InputError(NetliftError, ValueError):
    """Bad arguments, bad configuration or no usable input. The command line exits 2."""
