"""Cleans a made-up 16-bit picture of cells, and saves it before and after, side by side.

python examples/clean_an_image.py docs/cleaned.png
"""

import sys

import bintally as bt
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

SIDE, GAP = 300, 6


def photograph_cells() -> NDArray[np.uint16]:
    """The light falls off to one side, photons are few, and some pixels are hot or dead."""
    random = np.random.default_rng(7)
    rows, columns = np.indices((SIDE, SIDE))
    cells = np.ones((SIDE, SIDE))
    for row, column, radius in random.uniform((0, 0, 10), (SIDE, SIDE, 24), (45, 3)):
        distance = np.hypot(rows - row, columns - column) / radius
        cells += 0.5 * (distance < 1) + 0.8 * (distance < 0.35)
    light = 60 + 400 * (columns / SIDE) ** 2
    image = 40 * random.poisson(cells * light) + random.normal(0, 40, cells.shape)
    faults = random.random(image.shape)
    image[faults < 0.03], image[faults > 0.97] = 0, 65535
    return image.clip(0, 65535).astype(np.uint16)


def main(path: str) -> None:
    noisy = photograph_cells()
    clean = bt.median_filter(noisy, 5)
    even = bt.clahe(clean, clip=40, tiles=(4, 4))
    panels = {"as taken": noisy, "median_filter(image, 5)": clean, "and then clahe": even}
    picture = Image.new("L", (len(panels) * (SIDE + GAP) - GAP, SIDE + 22), 255)
    for index, (title, image) in enumerate(panels.items()):
        left = index * (SIDE + GAP)
        picture.paste(Image.fromarray(bt.stretch(image, dtype="u1")), (left, 22))
        ImageDraw.Draw(picture).text((left, 2), title, font_size=14)
    picture.save(path, optimize=True)


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "cleaned.png")
