"""Tables, files and plots."""

import fcntl
import json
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
    assert result.out == 'file,lo,hi,count\n"\'=1,""2""\\x1b.txt",1,2,1\n'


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


@pytest.mark.parametrize(
    "name", ["SIGALRM", "SIGUSR1", "SIGXCPU", "SIGPIPE", "SIGABRT", "SIGRTMIN"]
)
def test_any_fatal_signal_leaves_the_output(tool, kept, name):
    with subprocess.Popen(
        [tool.program, "hist", "-o", kept], stdin=subprocess.PIPE, cwd="/"
    ) as process:
        while process.poll() is None and len(list(tool.folder.iterdir())) == 1:
            time.sleep(0.01)
        process.send_signal(getattr(signal, name))
        assert process.wait() == -getattr(signal, name)


def test_a_killed_rank_leaves_the_output(tool, on_ranks, kept):
    command = [on_ranks(1).program, "hist", "-o", kept]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        while process.poll() is None and len(list(tool.folder.iterdir())) == 1:
            time.sleep(0.01)
        process.kill()
        assert process.stdout.read() == b""  # which ends once the janitor has gone too


def test_a_size_limit_on_standard_output_gets_a_message(tool):
    with open(tool.folder / "out", "w") as out:
        done = subprocess.run(
            [tool.program, "hist", "--range", "0:9999"],
            input=b"1",
            stdout=out,
            stderr=subprocess.PIPE,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
        )
    assert (done.returncode, b"File too large" in done.stderr) == (1, True)


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_standard_output_by_name_is_appended_to(tool, name):
    with open(tool.write("log", "earlier\n"), "a") as log:
        subprocess.run([tool.program, "sort", "-o", name], input=b"1", stdout=log, check=True)
    assert (tool.folder / "log").read_text() == "earlier\n1\n"


def test_a_file_is_left_as_the_shell_would_leave_it(tool):
    (tool.folder / "link.txt").symlink_to("far.txt")
    os.link(tool.write("first.txt", "a longer text"), tool.folder / "second.txt")
    owned = tool.write("owned.txt", "")
    owner = (1234, 4321) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(owned, *owner)
    owned.chmod(0o640)
    long = "n" * 251 + ".txt"
    for name in ("link.txt", "first.txt", "owned.txt", long):
        tool("sort", "-o", name, stdin="1")
    names = {"link.txt", "far.txt", "first.txt", "second.txt", "owned.txt", long}
    assert {path.name: path.read_text() for path in tool.folder.iterdir()} == dict.fromkeys(
        names, "1\n"
    )
    assert (tool.folder / "link.txt").is_symlink()
    assert (owned.stat().st_uid, owned.stat().st_gid, owned.stat().st_mode & 0o777) == (
        *owner,
        0o640,
    )


def test_a_growing_log_is_taken_as_it_was(tool):
    """The pipe is read between the log's first reading and its second."""
    log = tool.write("log", "1\n2\n")
    command = [tool.program, "hist", log, "-", "--threads", "1"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdin.write(b"1\n" * 10**6)
        with open(log, "a") as out:
            out.write("9\n")
        assert b"1000002 in range, 0 below, 0 above" in process.communicate()[1]


def test_names_in_tsv_stay_text_and_stay_apart(tool):
    shown = {
        b'"a': '"""a"',
        b"=1+1": "'=1+1",
        b"'=1": "''=1",
        b"-1": "-1",
        b"a\tb": r"a\tb",
        b"a\\tb": r"a\\tb",
        b"a\\b": r"a\b",
        b"\xe9": r"\xe9",
        b"\xe8\n": r"\xe8\n",
    }
    names = [tool.write(os.fsdecode(name), "1\n").name for name in shown]
    assert tool("stats", "--per", "file", "--", *names).text("file") == list(shown.values())
    tool("hist", "--per", "file", "-o", "saved.json", "--", *names)
    assert tool("merge", "saved.json", "saved.json").text("file") == list(shown.values())
    assert (
        json.loads((tool.folder / "saved.json").read_text())["histogram"]["axes"][0]["categories"]
        == names
    )
