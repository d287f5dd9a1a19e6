"""The installed package, moved away from where it was installed."""

import os
import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ANSWER = "3 in range, 1 above\n"


def run(*command, **environment):
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(build, tmp_path_factory):
    if "BINTALLY_SANITIZE:STRING=\n" not in (build / "CMakeCache.txt").read_text():
        pytest.skip("a build with sanitizers is not for installing")
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", build, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture
def shared_library(prefix):
    return next(prefix.glob("**/libbintally.so"))


def test_cmake_package(prefix, tmp_path):
    run("cmake", "-S", HERE, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    assert run(tmp_path / "from_c") == run(tmp_path / "from_cxx") == ANSWER


@pytest.mark.parametrize("static", [False, True])
@pytest.mark.parametrize("compiler", ["cc -std=c11", "c++ -std=c++11 -xc++"])
def test_pkg_config(shared_library, tmp_path, compiler, static):
    folder = shared_library.parent
    query = ["pkg-config", "--cflags", "--libs", *["--static"] * static, "bintally"]
    flags = run(*query, PKG_CONFIG_PATH=str(folder / "pkgconfig"))
    flags = flags.replace("-lbintally", "-l:libbintally.a") if static else flags
    strict = [*compiler.split(), "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    run(*strict, HERE / "consumer.c", "-xnone", *flags.split(), "-o", tmp_path / "program")
    assert run(tmp_path / "program", LD_LIBRARY_PATH="" if static else str(folder)) == ANSWER


def test_the_program_in_the_manual(shared_library, tmp_path):
    page = (HERE.parents[1] / "docs/c.md").read_text()
    source, printed = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)
    (tmp_path / "program.c").write_text(source)
    folder = shared_library.parent
    query = ["pkg-config", "--cflags", "--libs", "bintally"]
    flags = run(*query, PKG_CONFIG_PATH=str(folder / "pkgconfig")).split()
    run("cc", "-Wall", "-Werror", tmp_path / "program.c", *flags, "-o", tmp_path / "program")
    assert run(tmp_path / "program", LD_LIBRARY_PATH=str(folder)) == printed


def test_the_tool_runs(prefix):
    assert run(prefix / "bin/bintally", "--version").startswith("bintally ")


def test_an_mpi_program_builds_against_it(prefix, shared_library, on_ranks, tmp_path):
    folder = shared_library.parent
    query = ["pkg-config", "--cflags", "--libs", "bintally-mpi"]
    flags = run(*query, PKG_CONFIG_PATH=str(folder / "pkgconfig")).split()
    source = HERE.parents[1] / "examples/distributed_correlation.c"
    run("mpicc", source, *flags, f"-Wl,-rpath,{folder}", "-o", tmp_path / "program")
    assert on_ranks(2, tmp_path / "program")().out.endswith("verified\n")
    assert on_ranks(2, prefix / "bin/bintally-mpi")("--version").out.count("bintally ") == 1


def test_only_the_api_is_exported(prefix):
    headers = "".join(path.read_text() for path in (prefix / "include").iterdir())
    declared = set(re.findall(r"^BTY_API [^(]*?(\w+)\(", headers, re.MULTILINE))
    libraries = list(prefix.glob("**/libbintally*.so"))
    listing = "".join(run("nm", "--dynamic", "--defined-only", path) for path in libraries)
    assert {line.split()[-1] for line in listing.splitlines()} == declared
    released = (HERE / "exported.txt").read_text().split()
    assert declared == {name for name in released if len(libraries) > 1 or "_mpi_" not in name}


def test_each_shell_finds_its_completions(prefix):
    for name in (
        "bash-completion/completions/",
        "zsh/site-functions/_",
        "fish/vendor_completions.d/",
    ):
        (script,) = (prefix / "share").glob(f"{name}bintally*")
        assert "stats" in script.read_text()


def test_the_library_is_small_and_needs_no_cuda_library(shared_library):
    assert shared_library.stat().st_size < 30e6
    assert not re.search(r"NEEDED.*(cuda|stdc)", run("readelf", "--dynamic", shared_library))
