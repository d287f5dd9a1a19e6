"""The programs of examples/."""

import subprocess


def lines_of(build, name):
    done = subprocess.run([build / "examples" / name], capture_output=True, text=True, check=True)
    return done.stdout.splitlines()


def test_counting_sort(build):
    rising, falling = lines_of(build, "counting_sort")
    assert rising == "-8 -3 -3 0 0 5 5 5 7 12"
    assert falling.split() == rising.split()[::-1]


def test_image_histogram(build):
    before = ["3072 0 0 0", "0 3072 0 0", "0 0 3072 0"]
    assert lines_of(build, "image_histogram") == before + ["768 768 768 768"] * 3
