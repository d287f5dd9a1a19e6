"""Tables, files and plots."""

import fcntl
import os
import pty
import resource
import signal
import struct
import subprocess
import termios
import time

import numpy as np
import pytest

BLOCKS = set("▁▂▃▄▅▆▇█▏▎▍▌▋▊▉")


def on_terminal(tool, *arguments, columns=80, **environment):
    main, child = pty.openpty()
    fcntl.ioctl(child, termios.TIOCSWINSZ, struct.pack("HHHH", 40, columns, 0, 0))
    command = [tool.program, *map(str, arguments)]
    environment = {**os.environ, "NO_COLOR": "", "COLUMNS": "", **environment}
    with subprocess.Popen(command, stdout=child, cwd=tool.folder, env=environment) as process:
        os.close(child)
        shown = b""
        try:
            while piece := os.read(main, 65536):
                shown += piece
        except OSError:  # how Linux reports that the other end has closed
            pass
    os.close(main)
    assert process.returncode == 0
    return shown.decode().splitlines()


@pytest.mark.parametrize("columns", [40, 80, 133])
@pytest.mark.parametrize("bins", [5, 60, 1000])
def test_a_plot_fits_and_shows_a_lone_sample(tool, columns, bins):
    tool.write("in.npy", np.append(np.zeros(10**6), 1))
    shown = on_terminal(tool, "hist", "in.npy", "--bins", bins, columns=columns, NO_COLOR="1")
    assert max(map(len, shown)) <= columns
    assert "\x1b" not in "".join(shown)
    marked = [line.rstrip() for line in shown if BLOCKS & set(line)]
    assert marked[-1][-1] in "▁▏"


def test_colour_is_for_terminals(tool):
    tool.write("in.txt", "1\n2\n")
    assert "\x1b[" in "".join(on_terminal(tool, "hist", "in.txt"))
    assert "\x1b" not in tool("hist", "in.txt", "--format", "plot").out


def test_a_heat_map_shows_a_lone_sample(tool):
    tool.write("in.npy", np.append(np.zeros((10**5, 2)), [[1, 1]], axis=0))
    shown = on_terminal(tool, "hist", "in.npy", "-c", 0, "-c", 1, columns=60, NO_COLOR="1")
    assert max(map(len, shown)) <= 60
    assert shown[1].rstrip().endswith("·")
    assert "│█" in shown[-6]


def test_file_names_stay_text(tool):
    tool.write('=1,"2"\x1b.txt', "1\n")
    result = tool("hist", '=1,"2"\x1b.txt', "--per", "file", "--format", "csv")
    assert result.out == 'file,lo,hi,count\n"\'=1,""2""?.txt",1,2,1\n'


@pytest.fixture
def kept(tool):
    """An existing output, which the test must leave whole and alone in its folder."""
    path = tool.write("out.tsv", "precious")
    yield path
    assert [each.name for each in tool.folder.iterdir()] == ["out.tsv"]
    assert path.read_text() == "precious"


def test_bad_input_leaves_the_output(tool, kept):
    assert "line 2" in tool("hist", "-o", kept, stdin="1\noops\n", status=1).err


def test_a_failed_write_leaves_the_output(tool, kept):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    result = tool("hist", "--range", "0:9999", "-o", kept, stdin="1\n", status=1, preexec_fn=limit)
    assert "cannot write" in result.err


def test_a_signal_leaves_the_output(tool, kept):
    with subprocess.Popen([tool.program, "hist", "-o", kept], stdin=subprocess.PIPE) as process:
        while process.poll() is None and len(list(tool.folder.iterdir())) == 1:
            time.sleep(0.01)
        process.terminate()
        assert process.wait() == -signal.SIGTERM


def test_a_full_disk(tool):
    assert "No space left" in tool("hist", "-o", "/dev/full", stdin="1\n", status=1).err
