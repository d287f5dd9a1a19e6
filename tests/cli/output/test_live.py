"""Pipes that stay open, on a real pseudo-terminal."""

import fcntl
import gzip
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios
import time

import pytest

ROWS = 24
CODES = re.compile(r"\x1b\[(\??\d*(?:;\d+)*)([A-Za-z])|(.)", re.DOTALL)


def screen_of(written):
    """What a terminal shows, for the codes that the tool uses."""
    lines, row, column = [""], 0, 0
    for count, code, character in CODES.findall(written):
        if character == "\n":
            row += 1
            lines += [""] * (row == len(lines))
        elif character == "\r":
            column = 0
        elif character:
            lines[row] = lines[row][:column] + character + lines[row][column + 1 :]
            column += 1
        elif code == "A":
            assert int(count) <= min(row, ROWS - 1)
            row -= int(count)
        elif code in "JK":
            lines[row] = lines[row][:column]
            lines = lines[: row + 1] if code == "J" else lines
        else:
            assert code in "mhl"
    return "\n".join(lines)


class Live:
    """The tool reads a pipe, and has a terminal of its own, at which Ctrl-C can be typed."""

    def __init__(self, tool, *arguments):
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", ROWS, 90, 0, 0))
        self.written = b""
        self.modes = termios.tcgetattr(self.master)
        self.child = subprocess.Popen(
            [tool.program, *arguments],
            stdin=subprocess.PIPE,
            stdout=slave,
            stderr=slave,
            cwd=tool.folder,
            env={**os.environ, "TERM": "xterm", "COLUMNS": "90"},
            bufsize=0,
            start_new_session=True,
            preexec_fn=self.take_terminal,
        )
        os.close(slave)

    @staticmethod
    def take_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        fcntl.ioctl(1, termios.TIOCSCTTY, 0)

    def feed(self, text):
        """Returns once the tool has taken it."""
        self.child.stdin.write(text.encode() if isinstance(text, str) else text)
        while fcntl.ioctl(self.child.stdin, termios.FIONREAD, bytes(4)) != bytes(4):
            self.read(0.01)

    def read(self, seconds):
        if select.select([self.master], [], [], seconds)[0]:
            self.written += os.read(self.master, 1 << 16)
        return screen_of(self.written.decode(errors="ignore"))

    def expect(self, pattern):
        deadline = time.monotonic() + 60
        while not re.search(pattern, screen := self.read(0.1)):
            assert time.monotonic() < deadline, screen
        return screen

    def end(self, status):
        with pytest.raises(OSError, match="Input/output"):
            self.expect("(?!)")
        assert self.child.wait() == status
        assert termios.tcgetattr(self.master) == self.modes
        self.child.stdin.close()
        os.close(self.master)
        return screen_of(self.written.decode())

    def interrupt(self):
        os.write(self.master, b"\x03")
        return self.end(130)


def test_the_plot_follows_the_pipe_and_ends_as_that_of_a_file(tool):
    live = Live(tool, "hist", "--log", "--bins", "2")
    live.feed("ms\n1\n100\n")
    live.expect(r"10 . +100  1 .*\n2 samples")
    live.feed("10000\n10000\n10")
    assert live.expect(r"100 . 10000  3 .*\n4 samples").count("count") == 1
    live.feed("00\n")
    live.child.stdin.close()
    tool.write("in", "ms\n1\n100\n10000\n10000\n1000\n")
    assert live.end(0) == Live(tool, "hist", "in", "--log", "--bins", "2").end(0)


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        (["hist", "-c", "v", "--by", "k"], r"a: count +b: count"),
        (["count", "-c", "k"], r"a  2 │█+.?\nb  1 "),
        (["stats"], r"\n3\t0\t1\t3\t2\t"),
    ],
)
def test_ctrl_c_gives_the_result_of_the_whole_rows_so_far(tool, arguments, shown):
    live = Live(tool, *arguments)
    live.feed("k,v\na,1\nb,2\na,3\nc,4")
    live.expect(shown)
    screen = live.interrupt()
    assert len(re.findall(shown, screen)) == 1
    assert "partial" in screen


def test_ctrl_c_while_a_preview_is_on_its_way(tool):
    """The preview is longer than the 4 KiB that wait at the terminal's end."""
    live = Live(tool, "count")
    live.feed("".join(f"key{letter}\n" for letter in "abcdefghijklmnopqrstuv"))
    select.select([live.master], [], [], 60)
    time.sleep(0.1)
    os.write(live.master, b"\x03")
    time.sleep(0.1)
    assert live.end(130).count("keya") == 1


def test_a_fatal_signal_leaves_the_terminal_as_it_was(tool):
    live = Live(tool, "count")
    live.feed("a\n")
    live.expect("1 counted")
    assert termios.tcgetattr(live.master) != live.modes
    live.child.terminate()
    live.end(-signal.SIGTERM)


def test_previews_after_threads_have_started(tool):
    live = Live(tool, "count", "--threads", "3")
    for rounds in 1, 2:
        live.feed("".join(f"key {chr(97 + i % 26)}{i % 100:_<30}\n" for i in range(130_000)))
        screen = live.expect(rf"key a0_+ +{100 * rounds} (?s:.*)…\n$")
        assert screen.count("\n") == ROWS - 1
    assert "260000 counted" in live.interrupt()


def test_a_bad_row_shows_at_once(tool):
    live = Live(tool, "hist")
    live.feed("1\n2\noops\n")
    live.expect("line 3: 'oops'")
    live.child.stdin.close()
    assert live.end(1).count("oops") == 1


@pytest.mark.parametrize(
    ("options", "content"),
    [
        ([], b'v,note\n7,a\n7,b\n7,"c\nd\n'),
        (["--dtype", "u16"], b"\7\0\7\0\7"),
        ([], gzip.compress(b"7\n7\n7")[:-8]),
    ],
    ids=["quote", "raw", "gzip"],
)
@pytest.mark.parametrize("name", ["old.csv", "new.npy"])
def test_ctrl_c_writes_no_file(tool, options, content, name):
    kept = tool.write("old.csv", "kept")
    live = Live(tool, "count", "-o", name, *options)
    live.feed(content)
    assert re.search(r"7  2 │(?s:.*)partial", live.interrupt())
    assert (os.listdir(tool.folder), kept.read_text()) == (["old.csv"], "kept")


def test_ctrl_c_without_a_terminal(tool):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(
        [tool.program, "count"],
        **pipes,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as child:
        child.stdin.write(b"a\n" * 100_000)
        child.stdin.flush()
        child.send_signal(signal.SIGINT)
        assert child.wait() == 130
        assert child.stdout.read() == b"value\tcount\na\t100000\n"
        assert b"partial" in child.stderr.read()


@pytest.mark.parametrize("options", [[], ["-c", "k"]])
def test_sorted_text_has_no_control_codes_on_a_terminal(tool, options):
    tool.write("in", "k\tv\n\x1b[2Jb\tx\n\x07a\ty\n")
    assert "\\x07a\ty\n\\x1b[2Jb\tx\n" in Live(tool, "sort", "in", *options).end(0)
