"""A bad mesh gets a message with its file and the cause, within a small memory, and the output stays."""

import resource
import subprocess
from pathlib import Path

import numpy as np
from mesh import DIFFUSION, TABLES, Mesh, fan, mesh_text, rough_torus, with_neighbourhood
from rd import formula_rule, kernel_rule, pattern_text, run_tests

RULE = formula_rule(DIFFUSION)
PAIR = Mesh(np.eye(4)[:, :3], [[0, 1, 2], [2, 1, 3]], 5)
SOLID = Mesh(PAIR.points, [[0, 1, 2, 3]], 42)
FACES = [4, 3, 0, 1, 2, 3, 0, 1, 3, 3, 0, 2, 3, 3, 1, 2, 3]
NUMBERED = {
    "face_connectivity": [0, 1, 2, 0, 1, 3, 0, 2, 3, 1, 2, 3],
    "face_offsets": [3, 6, 9, 12],
    "polyhedron_to_faces": [0, 1, 2, 3],
    "polyhedron_offsets": [4],
}


def text_of(mesh=PAIR, rule=RULE, chemicals=1, **changed):
    return mesh_text(rule, mesh, [np.zeros(len(mesh.cells), np.float32)] * chemicals, **changed)


def refuses(name, data, message, *arguments, memory=200 << 20):
    Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
    Path("out.vtu").write_text("earlier")
    result = subprocess.run(
        ["kiln-rd", "run", "-o", "out.vtu", *(arguments or [name])],
        capture_output=True,
        text=True,
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (memory, memory)),
    )
    assert result.returncode == 1 and message in result.stderr, f"wanted '{message}' in:\n{result.stderr}"
    assert Path("out.vtu").read_text() == "earlier"
    return result.stderr


def test_broken_meshes():
    good = text_of()
    for text, message in {
        text_of(connectivity=[0, 1, 2, 2, 1, 4]): "entry 5 of 'connectivity' is 4, and there are 4 points",
        text_of(connectivity=[0, -1, 2, 2, 1, 3]): "a point index is out of range: entry 1",
        text_of(connectivity=[0, 1 << 32, 2, 2, 1, 3]): "is 4294967296, and there are 4",
        text_of(connectivity=[0, np.nan, 2, 2, 1, 3]): "a point index is out of range",
        text_of(connectivity=[0, 1, 2]): "it has 24 bytes, and the last of 'offsets' needs 48",
        text_of(offsets=[6, 3]): "the offsets go backwards: entry 1 of 'offsets' is 3, after 6",
        text_of(offsets=[0, 6]): "the offsets leave a cell or face empty",
        text_of(offsets=[2, 6]): "cell 0 has 2 points, but a triangle has 3",
        text_of(offsets=[3, 1 << 27]): "'connectivity' is too short",
        text_of(offsets=[3, 1 << 40]): "over the limit of 268435456",
        text_of(types=[5, 7]): "the cell types are mixed: cell 1 is a polygon, and the first is a triangle",
        text_of(types=[22, 22]): "cell 0 has VTK's cell type 22",
        text_of(PAIR._replace(points=PAIR.points * np.nan)): "point 0: the coordinate",
        text_of(chemicals=0): "no data for chemical 'a' in <CellData>",
        text_of(rule=with_neighbourhood(RULE, "corner")): 'is "corner", but must be vertex, edge or face',
        good.replace('Cells="2"', 'Cells="16000000"'): 'it has 2 bytes, and NumberOfCells="16000000" needs',
        good.replace('Cells="2"', 'Cells="1"'): "'types' is too long",
        good.replace('Cells="2"', 'Cells="0"'): "the mesh has no cells",
        good.replace('Cells="2"', 'Cells="-2"'): "is not a count",
        good.replace('Cells="2"', 'Cells="4000000000"'): "over the limit of 16777216",
        good.replace('Points="4"', 'Points="60000000"'): "'Points' is too short",
        good.replace('Components="3"', 'Components="2"'): "must have 3 components",
        good.replace('"offsets"', '"other"'): "no array named 'offsets'",
        good.replace('"UInt8"', '"String"'): "not a type of number",
        good.replace('"binary">AgAAAAUF', '"ascii">5 5').replace('Cells="2"', 'Cells="9000000"'): "too short",
        good.replace("RD", "Other"): "give it with --mesh",
        mesh_text(RULE, PAIR, [np.zeros(3)]): "the data of 'a' is too long",
        text_of(SOLID): "no array named 'faceoffsets'",
        text_of(SOLID, faces=[5, *FACES[1:]], faceoffsets=[17]): "the faces of cell 0 do not fit",
        text_of(SOLID, faces=[4, 1 << 30, *FACES[2:]], faceoffsets=[17]): "the faces of cell 0 do not fit",
        text_of(SOLID, faces=[3, *FACES[1:]], faceoffsets=[17]): "end at entry 13, but 'faceoffsets' has 17",
        text_of(SOLID, faces=[*FACES[:-1], 9], faceoffsets=[17]): "entry 16 of 'faces' is 9",
        text_of(SOLID, **NUMBERED | {"polyhedron_to_faces": [0, 1, 2, 4]}): "has 4, and there are 4 faces",
        text_of(SOLID, **NUMBERED | {"polyhedron_to_faces": [0, 1, 2, -1]}): "a face index is out of range",
        text_of(SOLID, **NUMBERED | {"face_offsets": [3, 9, 6, 12]}): "the offsets go backwards",
    }.items():
        assert refuses("in.vtu", text, message).startswith("in.vtu:"), message


def test_too_many_neighbours():
    crowd = fan(100000)
    book = crowd._replace(cells=np.where([0, 1, 0], 1, crowd.cells))
    for mesh, kind in ((crowd, "vertex"), (book, "edge")):
        text = text_of(mesh, with_neighbourhood(RULE, kind))
        refuses("in.vtu", text, "in.vtu: the cells have over 536870912 neighbours in all", memory=600 << 20)
    torus = rough_torus(120, 100, shuffled=False)
    lid = Mesh(torus.points, [*torus.cells, np.arange(12000)])
    refuses("in.vtu", text_of(lid, TABLES, 2), "the table of neighbours needs 576024000", memory=600 << 20)


def test_broken_surfaces():
    points = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"
    header = "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n"
    header += "element face 1\nproperty list uchar int vertex_indices\nend_header\n"
    ply = header + "0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n"
    binary = header.replace("ascii", "binary_little_endian").replace("vertex 3", "vertex 60000000")
    for name, data, message in (
        ("in.obj", points + "f 1 2 4\nf 1 2 3", "in.obj:4: error: the point index 4 is out of range"),
        ("in.obj", points + "f 0 1 2", "points count from 1"),
        ("in.obj", points + "f 1 2 -4", "the point index -4 is out of range"),
        ("in.obj", points + "f 1 2", "a face needs at least 3 points"),
        ("in.obj", points + "f 1 2 x", '"x" is not the number of a point'),
        ("in.obj", points, "'in.obj' has no faces"),
        ("in.obj", "v 0,5 0 0", 'in.obj:1: error: "0,5" is not a number'),
        ("in.obj", "v 0 0\nv 0 0 0", "a point needs 3 coordinates"),
        ("in.obj", points.encode("utf-16"), "save it in UTF-8"),
        ("in.obj", bytes(100), "this is not text"),
        ("in.ply", points, "this is not a PLY file"),
        (
            "in.ply",
            ply.replace("1 2\n", "1 3\n"),
            "in.ply:13: error: the point index 3 of face 0 is out of range",
        ),
        ("in.ply", ply.replace("face 1", "face 2"), "too short for the 2 of 'face'"),
        ("in.ply", ply + "3 0 1 2\n", "more data than the header counts"),
        ("in.ply", ply.replace("face 1", "face 99999999999"), "the limit of 16777216"),
        ("in.ply", ply.replace("float z", "float w"), "needs the properties x, y and z"),
        ("in.ply", ply.replace("float z", "real z"), '"real" is not one of PLY\'s types'),
        ("in.ply", ply.replace("end_header", ""), "no end_header"),
        ("in.ply", binary + "0" * 50, "in.ply: error: the data is too short for the 60000000 of 'vertex'"),
        ("in.stl", "solid", "ends in .obj, .ply or .vtu"),
    ):
        refuses(name, data, message, "--formula", DIFFUSION, "--mesh", name)


def test_what_does_not_suit_a_mesh():
    Path("grid.vti").write_text(pattern_text(kernel_rule(""), [np.zeros((1, 1, 4))]))
    for message, arguments in {
        "'a_n' means something only on a grid": ["in.vtu", "--formula", "a = a_n;"],
        "'x_gradient_a' means something only on a grid": ["in.vtu", "--formula", "a = x_gradient_a;"],
        "--size is for grids": ["in.vtu", "--size", "8"],
        "must end in .vtu, as this is a mesh": ["in.vtu", "-o", "out.vti"],
        "must end in .vti, as this is a grid": ["grid.vti"],
        "a mesh is drawn whole": ["in.vtu", "--slice", "1", "-o", "out.png"],
        "which is at most 16": ["in.vtu", "--zoom", "17", "-o", "out.png"],
        "--turn is for meshes": ["grid.vti", "--turn", "1,2", "-o", "out.png"],
        "no generator to make a new one": ["in.vtu", "--mesh", "in.vtu"],
        "which is a kernel for a grid": ["grid.vti", "--mesh", "in.vtu"],
    }.items():
        refuses("in.vtu", text_of(), message, *arguments, memory=2 << 30)
    rule = kernel_rule("kernel void rd_compute(global float *a, global float *out) {}")
    refuses("in.vtu", text_of(rule=rule), "and the int max_neighbors", memory=2 << 30)


run_tests(globals())
