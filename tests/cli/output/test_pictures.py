"""SVG, the options of plots, the man page, progress and pipes."""

import os
import pty
import re
import signal
import subprocess
import time
from xml.etree import ElementTree

import numpy as np
import pytest

NAME = "<a&b>\x1b[31m" + "long" * 20


def texts_of(svg):
    return [each.text for each in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def test_svg_has_labelled_axes_and_steps_to_scale(tool):
    svg = tool("hist", "-c", "ms", "--format", "svg", stdin="ms\n0\n1\n1\n1\n1\n2\n2").out
    assert {"ms", "count", "0", "3", "4"} <= set(texts_of(svg))
    ground, *tops, _ = map(
        float, re.findall(r"[ V]([\d.]+)", re.search(r'round" d="(.*?)"', svg)[1])
    )
    assert [(ground - top) / (ground - tops[0]) for top in tops] == [1, 4, 2]


@pytest.mark.parametrize(
    "options",
    [
        ["--log-counts", "--error-bars"],
        ["--weight", "y", "--error-bars", "--density"],
        ["--edges", "-inf,0,inf"],
        ["--range", "1e300:1e301", "--log-counts"],
        ["--bins", 100000, "--log"],
        ["-c", "y", "--log-counts"],
        ["-c", "y", "--bins", 300],
    ],
    ids=str,
)
def test_pictures_keep_names_as_text_and_fit(tool, rng, options):
    rows = "".join(f"{x},{y}\n" for x, y in rng.standard_normal((500, 2)))
    tool.write(os.fsdecode(b"\xff.csv"), f"{NAME},y\n{rows}")
    arguments = ["hist", os.fsdecode(b"\xff.csv"), "--per", "file", "-c", NAME, *options]
    svg = tool(*arguments, "--format", "svg").out
    assert any(text and text.endswith("longlong") for text in texts_of(svg))
    assert not re.search(r'd="[^"]*(nan|inf)', svg)
    for width in (40, 131):
        plot = tool(*arguments, "--format", "plot", env=os.environ | {"COLUMNS": str(width)}).out
        assert max(map(len, plot.splitlines())) <= width
        assert "\x1b" not in plot


def test_markup_in_a_name_stays_text(tool):
    svg = tool("hist", "-c", "<b>&", "--format", "svg", stdin="<b>&\n1\n").out
    assert "<b>&" in texts_of(svg)


def test_log_counts_and_error_bars_in_the_terminal(tool):
    tool.write("in.npy", np.repeat([0, 1, 2], [1, 100, 10000]))
    lengths = [
        line.count("█") for line in tool("hist", "in.npy", "--log-counts").out.splitlines()[1:]
    ]
    assert lengths == pytest.approx([lengths[2] / 5, lengths[2] * 3 / 5, lengths[2]], abs=1)
    plot = tool("hist", "--error-bars", stdin="1\n" * 16).out
    assert "16 +-4" in plot
    assert plot.count("█") == pytest.approx(4 * plot.count("─"), abs=8)
    assert "for plots" in tool("hist", "in.npy", "--log-counts", "-o", "x.csv", status=2).err


def test_the_man_page_has_every_command_and_option(tool, build):
    page = (build / "bintally.1").read_text().replace("\\-", "-")
    commands = re.findall(r"^  (\w+) ", tool("--help").out, re.MULTILINE)
    assert len(commands) == 15
    for command in commands:
        text = tool(command, "--help").out
        assert f"bintally {command}" in text.split("example")[-1]
        assert f".SS {command}:" in page
        assert all(option in page for option in re.findall(r"--[a-z-]+", text))


def test_progress_shows_on_a_terminal_and_is_cleared(tool):
    ours, theirs = pty.openpty()
    command = [tool.program, "hist", "--dtype", "u8", "--range", "0:0"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=theirs
    ) as process:
        process.stdin.write(bytes(20 << 20))
        time.sleep(1.1)
        process.communicate(bytes(1))
    os.close(theirs)
    assert re.match(
        rb"\rstandard input, \d+ s.*\r\x1b\[K20971521 samples", os.read(ours, 9999), re.DOTALL
    )
    os.close(ours)


def test_a_closed_pipe_is_quiet_even_if_the_signal_is_ignored(tool):
    command = [tool.program, "generate", "--n", "1e9", "--dtype", "u8"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, restore_signals=False
    ) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", -signal.SIGPIPE)
