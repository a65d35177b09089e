"""--mesh and its formats, and the pictures of meshes."""

import struct
import xml.etree.ElementTree as ET
import zlib
from pathlib import Path

import numpy as np
from mesh import DIFFUSION, Mesh, mesh_text, rough_torus
from rd import decode, formula_rule, kiln_rd, load, pattern_text, run, run_tests, same

POINTS = [[0, 0, 0], [1, 0, 0], [1, 1, 0.5], [0, 1, 0], [2, 0.25, -1]]
CELLS = [[0, 1, 2, 3], [1, 4, 2]]
OBJ = "v 0 0 0\nv 1 0 0\nv 1 1 0.5\nv 0 1 0\nv 2 0.25 -1\nf 1 2 3 4\nf 2 5 3\n"


def ply(kind, order=""):
    header = (
        f"ply\nformat {kind} 1.0\ncomment any text\nelement vertex 5\nproperty uchar red\nproperty float x\n"
        "property float32 y\nproperty double z\nelement edge 1\nproperty list uchar short ends\n"
        "element face 2\nproperty list uchar int vertex_indices\nproperty float quality\nend_header\n"
    )
    rows = [("Bffd", [10, *point]) for point in POINTS] + [("Bhh", [2, 0, -1])]
    rows += [(f"B{len(cell)}if", [len(cell), *cell, 0.5]) for cell in CELLS]
    if order:
        return header.encode() + b"".join(struct.pack(order + types, *row) for types, row in rows)
    return (header + "".join(" ".join(map(str, row)) + "\n" for _, row in rows)).encode()


def saved_shape(name, data):
    Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
    kiln_rd("run", "--formula", DIFFUSION, "--mesh", name, "--steps", 1, "-o", "out.vtu")
    arrays = {array.get("Name"): decode(array) for array in ET.parse("out.vtu").iter("DataArray")}
    cells = np.split(arrays["connectivity"], arrays["offsets"][:-1])
    return arrays["Points"].reshape(-1, 3).tolist(), [cell.tolist() for cell in cells]


def test_formats():
    exported = (
        "# made by a program\nmtllib a.mtl\no Shape\nv 0 0 0 1\nv\t1.0 0 0 0.5 0.5 0.5\n  v 1 1 5e-1\nv +0 1 0\n"
        "vt 0 0\nvn 0 0 1\n\nusemtl it's\ns off\nf -4/1/1 -3//1 \\\n -2/1 -1 # a quad\nl 1 2\nf 2 5 3\nv 2 .25 -1"
    )
    bare = mesh_text("", Mesh(POINTS, CELLS), []).replace('<RD format_version="6">\n\n</RD>', "")
    for name, data in {
        "plain.obj": OBJ,
        "exported.obj": exported,
        "from windows.OBJ": "\ufeff" + exported.replace("\n", "\r\n"),
        "mac.obj": exported.replace("\n", "\r"),
        "text.ply": ply("ascii"),
        "windows.ply": ply("ascii").replace(b"\n", b"\r\n"),
        "little.ply": ply("binary_little_endian", "<"),
        "big.ply": ply("binary_big_endian", ">"),
        "bare.vtu": bare,
    }.items():
        assert saved_shape(name, data) == (POINTS, CELLS), name


def test_seams_are_welded():
    split = OBJ.replace("f 2 5 3", "v 1 0 -0\nv 1 1 0.5\nf 6 5 7")
    assert saved_shape("seam.obj", split)[1] == CELLS


def test_a_bare_formula_seeds_a_hollow_surface():
    Path("torus.vtu").write_text(mesh_text("", rough_torus(40, 20), []))
    kiln_rd("run", "--formula", DIFFUSION, "--mesh", "torus.vtu", "--steps", 0, "-o", "start.vtu")
    assert 0.005 < (load("start.vtu")[0] != 1).mean() < 0.1
    assert same(run("start.vtu", "--mesh", "torus.vtu", steps=2), run("start.vtu", steps=2))


def test_a_grids_start_is_stretched_over_a_mesh():
    mesh = rough_torus(40, 20)
    mesh = mesh._replace(points=mesh.points[:, [0, 2, 1]] * [1, 1, 3])
    Path("torus.vtu").write_text(mesh_text("", mesh, []))
    generator = (
        '<initial_pattern_generator><overlay chemical="a"><add/><constant value="1"/><circle radius="0.25">'
        '<point3D x="0" y="0.5" z="0"/></circle></overlay></initial_pattern_generator>'
    )
    text = pattern_text(formula_rule(DIFFUSION), [np.zeros((1, 8, 8), np.float32)], generator)
    Path("in.vti").write_text(text)
    x, _, z = ((mesh.points[mesh.cells].mean(1) - mesh.points.min(0)) / np.ptp(mesh.points, axis=0)).T
    assert (run("in.vti", "--mesh", "torus.vtu", steps=0)[0] == (np.hypot(x, z - 0.5) < 0.25)).all()
    Path("in.vti").write_text(text.replace('x="0"', 'x="0.5"').replace("0.25", "0.1"))
    errors = kiln_rd("run", "in.vti", "--mesh", "torus.vtu", "--steps", 0, "-o", "out.vtu").stderr
    assert "no cell of 'torus.vtu' lies in this overlay's shapes" in errors


def colours(path):
    """The first frame of an RGB PNG, indexed [row, column, colour]."""
    data, at, packed = Path(path).read_bytes(), 8, b""
    width, height = struct.unpack_from(">II", data, 16)
    while at < len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        packed += data[at + 8 : at + 8 + size] if kind == b"IDAT" else b""
        at += size + 12
    rows = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(height, 3 * width + 1)
    assert not rows[:, 0].any(), "this reader knows no filters"
    return rows[:, 1:].reshape(height, width, 3).astype(int)


def picture(mesh, values, *options):
    Path("in.vtu").write_text(mesh_text(formula_rule(DIFFUSION), mesh, [np.float32(values)]))
    kiln_rd("run", "in.vtu", "--steps", 0, "-o", "out.png", *options)
    return colours("out.png")


WHITE, LOW = [255, 255, 255], [16, 12, 64]


def test_flat_and_concave_cells():
    """A dart, and the triangle that fills its notch."""
    points = np.array([[0, 0, 0], [2, 0.5, 0], [4, 0, 0], [2, 2, 0]])
    for axes in ([0, 1, 2], [0, 2, 1]):
        mesh = Mesh((points * [1, 1 if axes[1] == 1 else -1, 1])[:, axes], [[0, 1, 2, 3], [0, 2, 1]])
        got = picture(mesh, [0, 1])
        assert got.shape == (264, 512, 3) and got[20, 20].tolist() == WHITE and got[100, 256].tolist() == LOW
        assert got[230, 256, 0] > 240 and got[230, 256, 2] < 130
    # No sample falls between two cells.
    row, column = np.indices(got.shape[:2])
    inside = (row < 255) & (row - 10 > abs(column - 256))
    assert (picture(mesh, [0, 0])[inside] == LOW).all()
    assert picture(mesh, [0, 0], "--zoom", 2).shape == (520, 1024, 3)


def test_the_nearer_cell_shows():
    """Two squares that cut through each other."""
    square = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    points = np.vstack([np.column_stack([square, slope * square[:, 0]]) for slope in (1, -1)])
    mesh = Mesh(points, np.arange(8).reshape(2, 4), 9)
    for turn, left, right in (("0,0", 1, 0), ("180,0", 1, 0), ("0,180", 0, 1)):
        bright = picture(mesh, [0, 1], "--turn", turn)[256, :, 1] > 80
        assert (bright[9:255] == left).all() and (bright[257:503] == right).all(), turn


def test_solids_are_shaded():
    corners = [[x, y, z] for z in (0, 1) for y in (0, 1) for x in (0, 1)]
    got = picture(Mesh(corners, [list(range(8))], 11), [1], "--turn", "30,30")
    shades, counts = np.unique(got.reshape(-1, 3), axis=0, return_counts=True)
    assert len(shades[counts > 10000]) == 4, "the paper and three faces"


def test_animation():
    mesh = rough_torus(20, 10)
    first = picture(mesh, np.arange(400) % 2)
    kiln_rd("run", "in.vtu", "--steps", 4, "--every", 2, "-o", "film.png")
    assert (colours("film.png") == first).all() and Path("film.png").read_bytes().count(b"fcTL") == 3
    kiln_rd("run", "in.vtu", "--steps", 4, "--every", 4, "-o", "frame%d.png")
    assert colours("frame4.png")[first.sum(2) < 765].std(0).sum() < first[first.sum(2) < 765].std(0).sum()


run_tests(globals())
