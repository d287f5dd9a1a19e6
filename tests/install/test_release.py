"""Programs and commands that were written for the last release still work, unchanged."""

import os
import subprocess

import pytest
from manual import ROOT, check_command, commands_of, write_files

RELEASE = "9765361"


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    parts = "README.md", "docs", "examples", "include"
    archive = subprocess.run(["git", "-C", ROOT, "archive", RELEASE, *parts], capture_output=True)
    if archive.returncode != 0:
        pytest.skip("this checkout lacks the history back to the last release")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return folder


@pytest.mark.parametrize("headers", ["its own", "today's"])
@pytest.mark.parametrize(
    ("name", "ranks", "last_line"),
    [
        ("counting_sort", 0, "12 7 5 5 5 0 0 -3 -3 -8"),
        ("image_histogram", 0, "768 768 768 768"),
        ("distributed_correlation", 2, "verified"),
        ("hybrid_histogram", 2, "verified"),
    ],
)
def test_its_examples(request, build, release, tool, name, ranks, last_line, headers):
    """With its own headers, a program is as it was compiled then, with shorter option structs."""
    if "BINTALLY_SANITIZE:STRING=\n" not in (build / "CMakeCache.txt").read_text():
        pytest.skip("a build with sanitizers links only to programs that have them")
    if ranks:
        tool = request.getfixturevalue("on_ranks")(ranks)
    tool.program, include = (
        tool.folder / name,
        (release if headers == "its own" else ROOT) / "include",
    )
    compiler = ["mpicc", "-fopenmp"] if ranks else ["cc"]
    libraries = [
        f"-L{build}",
        f"-Wl,-rpath,{build}",
        *["-lbintally_mpi"] * bool(ranks),
        "-lbintally",
    ]
    source = release / f"examples/{name}.c"
    subprocess.run([*compiler, f"-I{include}", source, *libraries, "-o", tool.program], check=True)
    assert tool().out.splitlines()[-1] == last_line


def test_the_commands_of_its_manual(build, release, tool, rng):
    pages = [release / "README.md", *sorted(release.glob("docs/*.md"))]
    commands = commands_of("".join(page.read_text() for page in pages))
    assert len(commands) >= 10
    write_files(tool, rng)
    for command in (each for each in commands if "mpirun" not in each):
        check_command(command, tool.folder, os.environ | {"PATH": f"{build}:{os.environ['PATH']}"})
