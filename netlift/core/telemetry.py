"""Turns off the usage reports of netlift's dependencies."""

import os

_OPT_OUTS = {
    "DAGSTER_DISABLE_TELEMETRY": "1",
    "GX_ANALYTICS_ENABLED": "false",
    # Transformers reads it too. Xet, which carries the hub's downloads, has reports of its own.
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_XET_TELEMETRY_ENABLED": "0",
    "ORT_DISABLE_TELEMETRY": "1",
}
_AS_GIVEN = {name: os.environ[name] for name in _OPT_OUTS if name in os.environ}


def disable_telemetry() -> None:
    """Sets each library's opt-out, for this process and those that it starts.

    Call it before they are imported: ONNX Runtime writes a device id as soon as it loads.
    """
    os.environ.update(_OPT_OUTS)


def environment_as_given() -> dict[str, str]:
    """The environment without those opt-outs, for a program that is the user's own."""
    return {name: value for name, value in os.environ.items() if name not in _OPT_OUTS} | _AS_GIVEN
