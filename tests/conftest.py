import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest


def pytest_addoption(parser):
    parser.addoption("--build", default="build-test", help="the CMake build folder to test")


@pytest.fixture(scope="session")
def build(request):
    return Path(request.config.getoption("--build")).resolve()


@dataclass
class Outcome:
    raw: bytes
    err: str

    @property
    def out(self):
        return self.raw.decode()

    @property
    def header(self):
        return self.out.split("\n", 1)[0].split("\t")

    def text(self, name):
        index = self.header.index(name)
        return [line.split("\t")[index] for line in self.out.splitlines()[1:]]

    def ints(self, name="count"):
        return [int(cell) for cell in self.text(name)]

    def floats(self, name):
        return [float(cell) for cell in self.text(name)]


class Tool:
    """Runs bintally in a scratch folder, and checks its exit status."""

    def __init__(self, program, folder, launcher=()):
        self.program, self.folder, self.launcher = program, folder, launcher

    def __call__(self, *arguments, stdin=b"", status=0, **options):
        stdin = stdin.encode() if isinstance(stdin, str) else stdin
        command = [*self.launcher, self.program, *map(str, arguments)]
        done = subprocess.run(
            command, input=stdin, capture_output=True, cwd=self.folder, timeout=300, **options
        )
        assert done.returncode == status, done.stderr.decode()
        return Outcome(done.stdout, done.stderr.decode())

    def write(self, name, content):
        path = self.folder / name
        if isinstance(content, np.ndarray):
            np.save(path, content)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def load(self, name):
        return np.load(self.folder / name)


@pytest.fixture
def tool(build, tmp_path):
    return Tool(build / "bintally", tmp_path)


@pytest.fixture
def on_ranks(build, tmp_path):
    """Makes a tool that runs a program of the build under MPI."""
    if not (build / "bintally-mpi").exists():
        pytest.skip("the build has no MPI")
    launch = Path(__file__).parents[1] / "scripts/launch"
    return lambda count, name="bintally-mpi": Tool(build / name, tmp_path, [launch, str(count)])


@pytest.fixture(scope="session")
def has_gpu(build):
    info = subprocess.run([build / "bintally", "info"], capture_output=True, text=True, check=True)
    return "cuda:0" in info.stdout


@pytest.fixture
def gpu(has_gpu):
    if not has_gpu:
        assert os.environ.get("BINTALLY_REQUIRE_GPU") != "1", "BINTALLY_REQUIRE_GPU is set"
        pytest.skip("there is no GPU")


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return "--device", request.param


@pytest.fixture
def data():
    if not os.environ.get("BINTALLY_TEST_DATA"):
        pytest.skip("BINTALLY_TEST_DATA does not name a folder of real files")
    return Path(os.environ["BINTALLY_TEST_DATA"]).resolve()


@pytest.fixture
def rng():
    return np.random.default_rng(5)
