"""Generates the demo's pictures: one shape, of any colour, size and angle, on a noisy gradient."""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

LABELS = ("circle", "triangle", "square", "star", "cross")
CANVAS = 128
MIN_CONTRAST = 70


def outline(label: str) -> NDArray[np.complex128]:
    """The shape's corners, inside the unit circle."""

    def ring(corners: int) -> NDArray[np.complex128]:
        return np.asarray(np.exp(2j * np.pi * np.arange(corners) / corners))

    if label == "star":
        return np.asarray(ring(10) * np.tile([1, 0.42], 5))
    if label == "cross":
        return np.outer(ring(4), [0.95 - 0.28j, 0.95 + 0.28j, 0.28 + 0.28j]).ravel()
    return ring({"circle": 48, "triangle": 3, "square": 4}[label])


def draw(label: str, size: int, noise: float, random: np.random.Generator) -> NDArray[np.uint8]:
    """An RGB picture of size x size pixels."""
    radius = random.uniform(0.26, 0.48)
    centre = complex(*random.uniform(radius, 1 - radius, 2))
    turn = np.exp(2j * np.pi * random.random())
    corners = (centre + radius * turn * outline(label)) * CANVAS
    mask = Image.new("L", (CANVAS, CANVAS))
    ImageDraw.Draw(mask).polygon([(corner.real, corner.imag) for corner in corners], fill=255)
    cover = np.asarray(mask.resize((size, size), Image.Resampling.BOX))[..., np.newaxis] / 255

    paper = ink = random.uniform(0, 255, 3)
    while np.abs(ink - paper).max() < MIN_CONTRAST:
        ink = random.uniform(0, 255, 3)
    ramp = np.linspace(-1, 1, size)[:, np.newaxis]
    background = paper + ramp * random.uniform(-20, 20, 3)
    pixels = cover * ink + (1 - cover) * background + random.normal(0, noise, (size, size, 3))
    return np.asarray(pixels.clip(0, 255), dtype=np.uint8)


def generate(count: int, size: int, seed: int) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """Pictures and their classes."""
    random = np.random.default_rng(seed)
    classes = random.integers(len(LABELS), size=count)
    pictures = [draw(LABELS[index], size, random.uniform(0, 10), random) for index in classes]
    return np.stack(pictures), classes


def main() -> None:
    parser = argparse.ArgumentParser(description="Writes pictures, in a folder for each class.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--size", type=int, default=32, help="of a side, in pixels")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    pictures, classes = generate(options.count, options.size, options.seed)
    for number, (picture, index) in enumerate(zip(pictures, classes, strict=True)):
        folder = options.folder / LABELS[index]
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).save(folder / f"{number:04}.png")


if __name__ == "__main__":
    main()
