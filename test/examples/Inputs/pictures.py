"""Makes PNG files of every kind for the demo, and checks what it writes against NumPy."""

import struct
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np

GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6
# Left, top, and the steps across and down, for each pass of an interlaced file.
PASSES = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)]


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def header(width, height, depth, colour, interlaced=False):
    return b"\x89PNG\r\n\x1a\n" + chunk(
        b"IHDR", struct.pack(">IIBBBBB", width, height, depth, colour, 0, 0, interlaced)
    )


def encode(samples, colour, depth=8, interlaced=False, extra=b""):
    def row_bytes(row):
        return (np.packbits(row) if depth == 1 else row.astype(f">u{depth // 8}")).tobytes()

    parts = [samples[y::dy, x::dx] for x, y, dx, dy in PASSES] if interlaced else [samples]
    rows = b"".join(b"\0" + row_bytes(row) for part in parts if part.size for row in part)
    height, width = samples.shape[:2]
    return (
        header(width, height, depth, colour, interlaced)
        + extra
        + chunk(b"IDAT", zlib.compress(rows))
        + chunk(b"IEND", b"")
    )


def pictures():
    """Maps each name to a file's bytes and the colours that a viewer shows for it."""
    random = np.random.default_rng(1)
    rgb = random.integers(60, 160, (19, 37, 3))
    grey, opaque = rgb[..., :1], random.integers(0, 2, (19, 37, 1))
    palette = random.integers(0, 256, (160, 3))
    return {
        "colour": (encode(rgb, RGB), rgb),
        "grey": (encode(grey, GREY), grey),
        "one-bit": (encode(opaque, GREY, depth=1), opaque * 255),
        "palette": (
            encode(grey, PALETTE, extra=chunk(b"PLTE", palette.astype("u1").tobytes())),
            palette[grey[..., 0]],
        ),
        "sixteen-bit": (encode(rgb * 257, RGB, depth=16), rgb),
        "alpha": (encode(np.dstack([rgb, opaque * 255]), RGBA), np.where(opaque, rgb, 255)),
        "grey-alpha": (encode(np.dstack([grey, opaque * 255]), GREY_ALPHA), np.where(opaque, grey, 255)),
        "interlaced": (encode(rgb, RGB, interlaced=True), rgb),
        "interlaced-sixteen-bit": (encode(rgb * 257, RGB, depth=16, interlaced=True), rgb),
        "one-pixel": (encode(rgb[:1, :1], RGB), rgb[:1, :1]),
        "one-column": (encode(rgb[:, :1], RGB), rgb[:, :1]),
    }


def make(folder):
    files = {name: data for name, (data, _) in pictures().items()}
    files["cut"] = files["colour"][:-200]
    files["huge"] = header(900_000, 900_000, 8, RGB) + chunk(b"IDAT", b"")
    files["text"] = b"This is no picture.\n"
    for name, data in files.items():
        (folder / f"{name}.png").write_bytes(data)


def convolve(picture, down, across):
    height, width = picture.shape[:2]
    padded = np.pad(picture, [(len(down) // 2,) * 2] * 2 + [(0, 0)], mode="edge")
    return sum(
        w * padded[y : y + height, x : x + width] for (y, x), w in np.ndenumerate(np.outer(down, across))
    )


def edges(picture):
    gauss, slope, smooth = [1, 4, 6, 4, 1], [-1, 0, 1], [1, 2, 1]
    blurred = (convolve(picture, gauss, gauss) + 128) // 256
    return np.minimum(abs(convolve(blurred, smooth, slope)) + abs(convolve(blurred, slope, smooth)), 255)


def decode(data):
    """Enough for the demo's files, whose rows are 8-bit colour without a filter."""
    width, height = struct.unpack_from(">II", data, 16)
    packed, at = b"", 8
    while at < len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        packed += data[at + 8 : at + 8 + size] if kind == b"IDAT" else b""
        at += size + 12
    rows = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(height, -1)
    assert not rows[:, 0].any()
    return rows[:, 1:].reshape(height, width, 3)


def check(demo, folder):
    for name, (_, colours) in pictures().items():
        subprocess.run([demo, folder / f"{name}.png", "-o", folder / "out.png"], check=True)
        got = decode((folder / "out.png").read_bytes())
        np.testing.assert_array_equal(got, np.broadcast_to(edges(colours), (*colours.shape[:2], 3)), name)


if __name__ == "__main__":
    make(Path(sys.argv[2]))
    check(sys.argv[1], Path(sys.argv[2]))
