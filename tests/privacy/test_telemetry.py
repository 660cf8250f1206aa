"""Nothing is sent anywhere, and nothing is left outside netlift's own folders."""

import os
import subprocess
import sys

import pytest

from netlift import classify_turns
from netlift.core.user_cache import user_cache_dir
from pipelines.instance import open_instance
from tests.homes import day_of_sessions, write_log
from tests.privacy import no_network

WHOLE_RUN = """
import subprocess, sys
for arguments in (["run", "../logs"], ["report"], ["redact"], ["sql", "from events"]):
    subprocess.run([sys.executable, "-m", "netlift", *arguments], check=True)
"""
LIBRARY = "import netlift; netlift.classify_turns(['it still fails'])"
FIRST_IMPORTS = """
import importlib, os, sys

NEEDS = {
    "onnxruntime": ("ORT_DISABLE_TELEMETRY", "1"),
    "huggingface_hub": ("HF_HUB_DISABLE_TELEMETRY", "1"),
    "great_expectations": ("GX_ANALYTICS_ENABLED", "false"),
    "dagster": ("DAGSTER_DISABLE_TELEMETRY", "1"),
}

def on_import(event, arguments):
    if event == "import" and arguments[0] in NEEDS:
        name, value = NEEDS[arguments[0]]
        os._exit(0 if os.environ.get(name) == value else 3)

sys.addaudithook(on_import)
importlib.import_module(sys.argv[1])
import onnxruntime
"""


class Machine:
    """An empty home folder, temporary folder and working folder, and no inherited opt-out."""

    def __init__(self, root):
        self.folders = home, temporary, self.work = [root / n for n in ("user", "tmp", "work")]
        for folder in self.folders:
            folder.mkdir()
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "TMPDIR": str(temporary),
            "NETLIFT_HOME": str(root / "netlift"),
            "NETLIFT_CACHE": str(user_cache_dir()),
            "PYTHONDONTWRITEBYTECODE": "1",
        }

    def attempts(self, program):
        command = [sys.executable, "-c", program]
        return no_network.connection_attempts(command, self.environment, self.work)

    def stray_files(self):
        return [path for folder in self.folders for path in folder.rglob("*")]


@pytest.fixture
def offline(tmp_path):
    if not no_network.is_available():
        pytest.skip("this user cannot make a network namespace")
    return Machine(tmp_path)


@pytest.mark.parametrize("program", [WHOLE_RUN, LIBRARY], ids=["commands", "library"])
def test_a_run_connects_to_nothing_and_leaves_no_stray_file(offline, logs, program):
    classify_turns(["fetches the encoder, if this is its first use"])
    write_log(logs / "a.jsonl", day_of_sessions("2026-03-01"))
    assert offline.attempts(program) == 0
    assert offline.stray_files() == []


def test_a_connection_from_native_code_in_a_child_would_be_noticed(offline):
    # Port 9 of the namespace's own loopback, through the C library alone.
    connect = (
        "import ctypes, struct; c = ctypes.CDLL(None); "
        "c.connect(c.socket(2, 1, 0), struct.pack('=H6B8x', 2, 0, 9, 127, 0, 0, 1), 16)"
    )
    parent = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {connect!r}])"
    assert offline.attempts(parent) > 0


def test_onnx_runtime_on_its_own_would_be_noticed(offline):
    offline.attempts("import onnxruntime")
    assert offline.stray_files()


@pytest.mark.parametrize(
    "entry",
    [
        "netlift.bert.runtime",
        "netlift.cli.main",
        "pipelines.definitions",
        "pipelines.cluster.worker",
        "quality_checks.suites",
    ],
)
def test_each_entry_opts_out_before_its_first_such_import(entry):
    switches = ("TELEMETRY", "ANALYTICS")
    inherited = {k: v for k, v in os.environ.items() if not any(s in k for s in switches)}
    assert (
        subprocess.run([sys.executable, "-c", FIRST_IMPORTS, entry], env=inherited).returncode == 0
    )


@pytest.mark.parametrize(
    ("written", "is_enabled"),
    [
        ("", False),
        ("concurrency:\n  runs:\n    max_concurrent_runs: 1", False),
        ("telemetry:\n  enabled: true\n", True),
    ],
)
def test_the_ui_reports_usage_only_if_the_team_asks_for_it(cli, written, is_enabled):
    settings = cli.path / "dagster" / "dagster.yaml"
    settings.parent.mkdir(parents=True)
    settings.write_text(written)
    for _ in range(2):
        with open_instance(cli.home) as instance:
            assert (instance.telemetry_enabled, instance.nux_enabled) == (is_enabled, False)
    assert written in settings.read_text()
    assert settings.read_text().count("telemetry") == 1
