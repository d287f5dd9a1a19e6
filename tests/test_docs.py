"""The manual: its links, and its commands, run on made-up files of the names that they use."""

import os
import re

import pytest
from manual import ROOT, check_command, commands_of, write_files

MANUAL = "".join(page.read_text() for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))])


@pytest.mark.parametrize("command", commands_of(MANUAL))
def test_commands(request, build, tool, rng, command):
    if "mpirun" in command:
        launcher = request.getfixturevalue("on_ranks")(2).launcher
        command = re.sub(r"mpirun -np \d+", " ".join(map(str, launcher)), command)
    write_files(tool, rng)
    check_command(command, tool.folder, os.environ | {"PATH": f"{build}:{os.environ['PATH']}"})


def test_links():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for name, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page, name)
            if anchor:
                titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert anchor in [title.lower().replace(" ", "-") for title in titles], page
