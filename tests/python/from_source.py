"""pip's own build, in a clean environment. It is slow, so pytest runs it only by name."""

import subprocess
import sys
from pathlib import Path


def test_pip_installs_from_git_without_cuda(tmp_path):
    source = f"git+{Path(__file__).parents[2].resolve().as_uri()}"
    without_cuda = "--config-settings", "cmake.define.BINTALLY_CUDA=OFF"
    subprocess.run([sys.executable, "-m", "venv", tmp_path], check=True)
    subprocess.run([tmp_path / "bin/pip", "install", *without_cuda, source], check=True)
    script = "import bintally; print(bintally.bincount([1, 1]))"
    printed = subprocess.check_output([tmp_path / "bin/python", "-c", script], cwd=tmp_path)
    assert printed == b"[0 2]\n"
    counted = subprocess.check_output([tmp_path / "bin/bintally", "count"], input=b"7\n7\n")
    assert counted.split()[2:] == [b"7", b"2"]
