"""The built wheel, in an environment that has nothing else: no compiler, and no checkout."""

import re
import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import bintally as bt
import pytest
from manual import ROOT, blocks_of, check_command, commands_of, write_files

README = (ROOT / "README.md").read_text()
# What the README's Python takes to be there.
GIVEN = """
import numpy as np
samples, weights, energies = np.random.default_rng(0).random((3, 99))
image, stack, offsets = np.zeros((4, 5, 3), np.uint8), np.ones((3, 4, 5)), [0, 9, 99]
labels = np.zeros(image.shape, int)
"""


def output_of(*command, **options):
    return subprocess.check_output(command, text=True, timeout=300, **options)


@pytest.fixture(scope="module")
def wheel(build):
    (path,) = build.glob("wheel/*.whl")
    return path


@pytest.fixture(scope="module")
def programs(wheel, tmp_path_factory):
    """The only folder on the path."""
    folder = tmp_path_factory.mktemp("clean")
    output_of(sys.executable, "-m", "venv", folder)
    output_of(folder / "bin/pip", "install", wheel)
    for name in "bash", "cut":
        (folder / "bin" / name).symlink_to(shutil.which(name))
    return folder / "bin"


def test_what_it_holds(wheel):
    tag = re.fullmatch(rf"bintally-{bt.__version__}-cp311-abi3-(manylinux\w+)\.whl", wheel.name)[1]
    verdict = output_of(sys.executable, "-m", "auditwheel", "show", wheel)
    assert f'following platform tag: "{tag}"' in " ".join(verdict.split())
    with zipfile.ZipFile(wheel) as archive:
        assert {"bintally/py.typed", "bintally/_native.pyi"} < set(archive.namelist())
        metadata = archive.read(f"bintally-{bt.__version__}.dist-info/METADATA").decode()
    assert re.findall("Requires-Dist: (.*)", metadata) == ["numpy>=2"]


@pytest.mark.skipif(not shutil.which("nm"), reason="binutils is not installed")
def test_the_extension_exports_one_name():
    names = output_of("nm", "--dynamic", "--defined-only", bt._native.__file__).split()[2::3]
    assert names == ["PyInit__native"]


def test_the_readmes_examples(programs, tool, rng):
    tool.program, environment = programs / "bintally", {"PATH": str(programs)}
    write_files(tool, rng)
    for command in commands_of(README):
        if "mpirun" not in command:
            check_command(command, tool.folder, environment)
    script = GIVEN + blocks_of(README, "python")[0] + "print(per_channel[:, 0])"
    printed = output_of(programs / "python", "-c", script, cwd=tool.folder, env=environment)
    assert printed == "[20 20 20]\n"


def test_the_command_uses_only_the_wheels_file_libraries(programs):
    (tool,) = programs.parent.glob("lib/*/site-packages/bintally/bin/bintally")
    outside = [line for line in output_of("ldd", tool).splitlines() if "bintally.libs" not in line]
    allowed = r"linux-vdso|ld-linux|lib(c|m|dl|rt|pthread|z|expat|gcc_s|stdc\+\+)\.so"
    assert all(re.search(allowed, Path(line.split()[0]).name) for line in outside), outside


def test_a_closed_pipe_ends_the_command_quietly(programs):
    command = [programs / "bintally", "generate", "--n", "1e7", "--dtype", "f32"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(1)
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", -signal.SIGPIPE)
