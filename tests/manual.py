"""The manual's commands, and made-up files of the names that they use."""

import gzip
import re
import subprocess
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image
from scipy.io import wavfile

ROOT = Path(__file__).parents[1]


def blocks_of(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def commands_of(text):
    lines = (line for block in blocks_of(text, "sh") for line in block.splitlines())
    return [line for line in lines if re.search(r"(^|\| |-np \d+ )bintally", line)]


def write_files(tool, rng):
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
    rows = (f"web{ms % 3},/page{ms % 7},{ms}.5,{ms * 90}\n" for ms in range(1, 99))
    tool.write("requests.csv", "host,path,ms,bytes\n" + "".join(rows))
    tool.write("latencies.txt", "".join(f"{ms}.5\n" for ms in range(99)))
    events = "mass,w\n" + "".join(f"{mass}.25,0.5\n" for mass in range(150))
    for name in "events.csv.gz", "run1/events.csv.gz":
        tool.write(name, gzip.compress(events.encode()))
    for name in "labels", "keys", "signal":
        tool.write(f"{name}.npy", pixels.ravel())
    for name in "room", "kernel":
        tool.write(f"{name}.npy", rng.random(9))
    tool("hist", "events.csv.gz", "-c", "mass", "-o", "run1.json")


def check_command(command, folder, environment):
    shell = ["bash", "-o", "pipefail", "-c", command]
    done = subprocess.run(shell, cwd=folder, env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    output = re.search(r" -o (\S+)", command)
    assert (folder / output[1]).read_bytes() if output else done.stdout
