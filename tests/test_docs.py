"""The manual: its links, and its commands, run on made-up files of the names that they use."""

import gzip
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy.io import wavfile

ROOT = Path(__file__).parents[1]
MANUAL = "".join(page.read_text() for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))])
COMMANDS = [
    line
    for block in re.findall(r"```sh\n(.*?)```", MANUAL, re.DOTALL)
    for line in block.splitlines()
    if re.search(r"(^|\| |-np \d+ )bintally", line)
]


@pytest.fixture
def folder(tool, rng):
    here = tool.folder
    pixels = rng.integers(0, 200, (30, 40, 3), np.uint8)
    for name in "plate", "run1":
        (here / name).mkdir()
    Image.fromarray(pixels).save(here / "photo.png")
    Image.fromarray(pixels[..., 0]).save(here / "xray.png")
    tifffile.imwrite(here / "plate/a1.tif", pixels[..., 0] * np.uint16(9))
    frames = pixels.transpose(2, 0, 1)
    tifffile.imwrite(here / "night.tif", frames, photometric="minisblack")
    for number, frame in enumerate(frames):
        Image.fromarray(frame).save(here / f"frame-{number}.png")
    wavfile.write(here / "voice.wav", 8000, pixels.ravel().astype(np.int16))
    tool.write("volume.raw", pixels.tobytes())
    tool.write("requests.log", "".join(f"GET\t/\t{ms}.5\n" for ms in range(1, 99)))
    tool.write("latencies.txt", "".join(f"{ms}.5\n" for ms in range(99)))
    events = "mass,w\n" + "".join(f"{mass}.25,0.5\n" for mass in range(150))
    for name in "events.csv.gz", "run1/events.csv.gz":
        tool.write(name, gzip.compress(events.encode()))
    for name in "labels", "keys", "signal":
        tool.write(f"{name}.npy", pixels.ravel())
    for name in "room", "kernel":
        tool.write(f"{name}.npy", rng.random(9))
    tool("hist", "events.csv.gz", "-c", "mass", "-o", "run1.json")
    return here


@pytest.mark.parametrize("command", COMMANDS)
def test_commands(request, build, folder, command):
    if "mpirun" in command:
        launcher = request.getfixturevalue("on_ranks")(2).launcher
        command = re.sub(r"mpirun -np \d+", " ".join(map(str, launcher)), command)
    path = f"{build}:{os.environ['PATH']}"
    shell = ["bash", "-o", "pipefail", "-c", command]
    done = subprocess.run(shell, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    output = re.search(r" -o (\S+)", command)
    assert (folder / output[1]).read_bytes() if output else done.stdout


def test_links():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for name, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page, name)
            if anchor:
                titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert anchor in [title.lower().replace(" ", "-") for title in titles], page
