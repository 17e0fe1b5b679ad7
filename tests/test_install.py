"""The package works away from the checkout, with nothing compiled yet."""

import os
import subprocess
import sys

import pytest

from support import ROOT


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_demo_runs(tmp_path, source):
    if source == "wheel":
        subprocess.run([sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, ROOT], check=True)
        package = next(tmp_path.glob("*.whl"))
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this is not a git checkout")
    site = tmp_path / "site"
    subprocess.run([sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, package], check=True)
    environment = os.environ | {"PYTHONPATH": str(site)}
    done = subprocess.run([site / "bin/quidpro", "demo"], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert f"Report: {tmp_path}/results/demo/report.html" in done.stdout, done.stderr
    assert "<svg" in (tmp_path / "results/demo/report.html").read_text()
    assert list(site.rglob("*.nbi")), "the installed copy must be the one that ran"
