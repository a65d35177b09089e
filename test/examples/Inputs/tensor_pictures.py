"""Runs the tensor examples, which are built in the given folder, and checks their pictures."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from pictures import RGB, decode, encode

folder = Path(sys.argv[1])
source, result = folder / "in.png", folder / "out.png"


def picture_from(program, *arguments):
    subprocess.run([folder / program, *arguments], check=True)
    return decode(result.read_bytes()).astype(int)


# A bright disc on a dark ground, with so much noise that no threshold separates them.
y, x = np.indices((30, 41))
radius = np.hypot(y - 14, x - 22)
noise = np.random.default_rng(1).normal(0, 22, radius.shape)
grey = np.clip(np.where(radius < 9, 170, 70) + noise, 0, 255).round()
assert grey[radius < 8].min() < grey[radius > 10].max()
source.write_bytes(encode(np.stack([grey] * 3, -1).astype(np.uint8), RGB))

padded = np.pad(grey, 1, "edge")
steepness = np.hypot(padded[2:, 1:-1] - padded[:-2, 1:-1], padded[1:-1, 2:] - padded[1:-1, :-2])
assert np.abs(picture_from("gradient", source, result) - np.minimum(steepness, 255)[..., None]).max() < 0.51

outlined = picture_from("segment", source, result)
red = (outlined == [255, 0, 0]).all(-1)
assert red.sum() > 50 and np.abs(radius[red] - 9).max() < 2, (red.sum(), radius[red])
assert (outlined[~red] == grey[~red, None]).all()

points = np.linspace(-2.2, 1, 40) + 1j * np.linspace(1.2, -1.2, 30)[:, None]
z, turns = np.zeros_like(points), np.zeros(points.shape)
for _ in range(100):
    bounded = abs(z) <= 2
    turns += bounded
    z[bounded] = z[bounded] ** 2 + points[bounded]
expected = np.where(turns[..., None] == 100, 0, np.minimum(turns[..., None] * [4, 9, 20], 255))
# Floats and doubles may part ways at the edge of the set.
assert (picture_from("mandelbrot", result, "40") == expected).mean() > 0.99
