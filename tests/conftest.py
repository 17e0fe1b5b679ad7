import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from quidpro.negotiation.mqtt.broker import find_program

from support import ROOT

settings.register_profile(
    "quick", max_examples=60, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


def _missing(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def data():
    """The folder of outside negotiation files."""
    folder = Path(os.environ.get("QUIDPRO_DATA", ROOT.parent / "shared/data")) / "negotiation"
    if not folder.is_dir():
        _missing(f"the outside data is not in {folder}")
    return folder


@pytest.fixture(scope="session")
def chromium():
    return shutil.which("chromium") or _missing("chromium is not on the path")


@pytest.fixture(scope="session")
def mosquitto():
    return find_program("mosquitto") or _missing("Mosquitto is not installed")


@pytest.fixture
def write(tmp_path):
    """Writes a file under the test's folder and gives its path."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
