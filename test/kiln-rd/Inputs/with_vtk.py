"""kiln-rd reads whatever VTK writes, and VTK reads what kiln-rd writes."""

import itertools
from pathlib import Path

import numpy as np
from mesh import TABLES, Mesh, check_tables, in_ready_order, mesh_step, rough_torus, with_neighbourhood
from rd import formula_rule, run, run_tests, same, step
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkIdList
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkFiltersSources import vtkCellTypeSource
from vtkmodules.vtkIOXML import (
    vtkXMLImageDataReader,
    vtkXMLImageDataWriter,
    vtkXMLUnstructuredGridReader,
    vtkXMLUnstructuredGridWriter,
)

RULE = formula_rule("delta_a = b;")
VALUES = np.random.default_rng(3).normal(size=(2, 3, 5, 8))
ENCODINGS = list(
    itertools.product(
        ["SetDataModeToAscii", "SetDataModeToBinary", "SetDataModeToAppended", "EncodeAppendedDataOff"],
        [f"SetCompressorTypeTo{name}" for name in ("None", "ZLib", "LZ4", "LZMA")],
        ["SetByteOrderToLittleEndian", "SetByteOrderToBigEndian"],
        ["SetHeaderTypeToUInt32", "SetHeaderTypeToUInt64"],
    )
)


def save(writer, data, path, settings, rule=RULE):
    writer.SetInputData(data)
    writer.SetFileName(path)
    writer.SetBlockSize(160)
    for setting in settings:
        name, _, value = setting.partition("=")
        getattr(writer, name)(*([int(value)] if value else []))
    assert writer.Write()
    tag = f"<{data.GetClassName().removeprefix('vtk')}".encode()
    rd = f'<RD format_version="6">{rule}</RD>'.encode()
    Path(path).write_bytes(Path(path).read_bytes().replace(tag, rd + tag, 1))


def write_with_vtk(arrays, interleaved, settings):
    image = vtkImageData()
    image.SetExtent(2, 9, 0, 4, -1, 1)
    parts = (
        {"Scalars_": np.stack(arrays, -1).reshape(-1, 2)} if interleaved else {"b": arrays[1], "a": arrays[0]}
    )
    for name, values in parts.items():
        array = numpy_to_vtk(values if interleaved else values.ravel(), deep=True)
        array.SetName(name)
        image.GetPointData().AddArray(array)
    save(vtkXMLImageDataWriter(), image, "vtk.vti", settings)


def test_every_encoding():
    for i, settings in enumerate(ENCODINGS):
        arrays = list(VALUES.astype(np.float32 if i % 3 else np.float64))
        write_with_vtk(arrays, i % 5 < 2, settings)
        assert same(run("vtk.vti", steps=0), arrays), settings


def test_pieces():
    write_with_vtk(list(VALUES), False, ["SetDataModeToBinary", "SetNumberOfPieces=3"])
    assert Path("vtk.vti").read_text().count("<Piece") == 3
    assert same(run("vtk.vti", steps=0), VALUES)


def test_vtk_reads_the_output():
    kept = '<description>a &lt; b</description><render_settings><low value="-2"/></render_settings>'
    generator = '<initial_pattern_generator apply_when_loading="true" zero_first="false"/>'
    for dtype, shape in ((np.float32, (1, 128, 128)), (np.float64, (3, 41, 52))):
        a, b = np.random.default_rng(4).normal(size=(2, *shape)).astype(dtype)
        step(RULE, [a, b], extra=kept + generator)
        reader = vtkXMLImageDataReader()
        reader.SetFileName("out.vti")
        reader.Update()
        image = reader.GetOutput()
        assert image.GetDimensions() == shape[::-1]
        assert same([vtk_to_numpy(image.GetPointData().GetArray(n)).reshape(shape) for n in "ab"], [a + b, b])
        text = Path("out.vti").read_text()
        assert kept in text and 'apply_when_loading="false"' in text and "vtkZLibDataCompressor" in text


def read_mesh(path):
    reader = vtkXMLUnstructuredGridReader()
    reader.SetFileName(path)
    reader.Update()
    return reader.GetOutput()


def block_of(cell_type, dtype=np.float32):
    """A block of cells of one type, with two chemicals."""
    source = vtkCellTypeSource()
    source.SetCellType(cell_type)
    source.SetBlocksDimensions(3, 2, 2)
    source.Update()
    mesh = source.GetOutput()
    arrays = list(np.random.default_rng(5).normal(size=(2, mesh.GetNumberOfCells())).astype(dtype))
    for name, values in zip("ab", arrays, strict=True):
        array = numpy_to_vtk(values, deep=True)
        array.SetName(name)
        mesh.GetCellData().AddArray(array)
    return mesh, arrays


def ids(id_list):
    return [id_list.GetId(i) for i in range(id_list.GetNumberOfIds())]


def parts_of(mesh, number, kind):
    cell = mesh.GetCell(number)
    if kind == "vertex":
        return [[point] for point in ids(cell.GetPointIds())]
    if kind == "edge":
        return [ids(cell.GetEdge(i).GetPointIds()) for i in range(cell.GetNumberOfEdges())]
    return [ids(cell.GetFace(i).GetPointIds()) for i in range(cell.GetNumberOfFaces())]


def shape_of(mesh):
    cells = range(mesh.GetNumberOfCells())
    parts = [[mesh.GetCellType(i), parts_of(mesh, i, "vertex"), parts_of(mesh, i, "face")] for i in cells]
    return vtk_to_numpy(mesh.GetPoints().GetData()).tolist(), parts


def candidates_of(mesh, number, kind):
    found = []
    for part in parts_of(mesh, number, kind):
        points, cells = vtkIdList(), vtkIdList()
        for point in part:
            points.InsertNextId(point)
        mesh.GetCellNeighbors(number, points, cells)
        found += sorted(ids(cells))
    return found


def check_against_vtk(mesh):
    """Each neighbourhood is that of VTK's queries, and the saved file has the same shape."""
    cells = range(mesh.GetNumberOfCells())
    by_edge = [candidates_of(mesh, i, "edge") for i in cells]
    for kind in ("vertex", "edge", "face"):
        save(vtkXMLUnstructuredGridWriter(), mesh, "vtk.vtu", [], with_neighbourhood(TABLES, kind))
        wanted = [in_ready_order(candidates_of(mesh, i, kind), kind, by_edge) for i in cells]
        check_tables(run("vtk.vtu"), wanted)
    assert shape_of(read_mesh("out.vtu")) == shape_of(mesh)


def test_every_cell_type():
    for cell_type in (3, 5, 7, 9, 10, 12, 13, 14, 15, 16, 42):
        mesh = block_of(cell_type)[0]
        assert mesh.GetCellType(0) == cell_type
        check_against_vtk(mesh)
    # VTK has no source of pixels and voxels, whose last two points of each four are swapped.
    for cell_type, swapped in ((9, 8), (12, 11)):
        mesh, arrays = block_of(cell_type)
        cells = vtk_to_numpy(mesh.GetCells().GetConnectivityArray()).reshape(-1, 4)[:, [0, 1, 3, 2]]
        points = vtk_to_numpy(mesh.GetPoints().GetData())
        mesh_step(RULE, Mesh(points, cells.reshape(len(arrays[0]), -1), swapped), arrays, steps=0)
        check_against_vtk(read_mesh("out.vtu"))


def test_every_encoding_of_a_mesh():
    for i, settings in enumerate(ENCODINGS):
        mesh, arrays = block_of(42 if i % 3 else 5, np.float32 if i % 5 < 2 else np.float64)
        save(vtkXMLUnstructuredGridWriter(), mesh, "vtk.vtu", [*settings, f"SetIdTypeToInt{64 >> i % 7 % 2}"])
        assert (b"polyhedron_offsets" in Path("vtk.vtu").read_bytes()) == (i % 3 > 0)
        assert same(run("vtk.vtu", steps=0), arrays), settings
        assert shape_of(read_mesh("out.vtu")) == shape_of(mesh), settings


def test_pieces_of_a_mesh():
    mesh, arrays = block_of(42)
    save(vtkXMLUnstructuredGridWriter(), mesh, "vtk.vtu", ["SetDataModeToBinary", "SetNumberOfPieces=2"])
    assert same(run("vtk.vtu", steps=0), [np.tile(array, 2) for array in arrays])
    # VTK 9.6 itself leaves the second piece's faces on the first one's points.
    points, cells = shape_of(mesh)
    moved = [[kind, *(np.add(part, len(points)).tolist() for part in parts)] for kind, *parts in cells]
    # This also reads polyhedra in the older form, which kiln-rd writes.
    Path("out.vtu").rename("older.vtu")
    run("older.vtu", steps=0)
    assert shape_of(read_mesh("out.vtu")) == (points * 2, cells + moved)


def test_vtk_reads_a_mesh():
    mesh = rough_torus(90, 50)
    a, b = np.random.default_rng(4).normal(size=(2, len(mesh.cells)))
    mesh_step(RULE, mesh, [a, b])
    saved = read_mesh("out.vtu")
    assert same([vtk_to_numpy(saved.GetCellData().GetArray(name)) for name in "ab"], [a + b, b])
    assert (vtk_to_numpy(saved.GetCells().GetConnectivityArray()) == mesh.cells.ravel()).all()


run_tests(globals())
