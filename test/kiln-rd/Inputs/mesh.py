"""Writes mesh patterns, and finds their neighbours in the plainest way."""

import itertools
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rd import chemical, data_array, run

DIFFUSION = "delta_a = 0.125f * laplacian_a;"
# Each cell's entries of the two tables, as a hash and a sum that both depend on their order.
TABLES = """<rule name="Tables" type="kernel"><kernel number_of_chemicals="2">
kernel void rd_compute(global float *a, global float *b, global float *hash, global float *sum,
                       global int *indices, global float *weights, const int most) {
    int x = get_global_id(0), h = get_global_size(0) % 1000003;
    float total = 0;
    for (int i = 0; i != most; i++) {
        h = (h * 31 + indices[x * most + i]) % 1000003;
        total += (i + 1) * weights[x * most + i];
    }
    hash[x] = h;
    sum[x] = total;
}
</kernel></rule>"""


class Mesh(NamedTuple):
    points: np.ndarray
    cells: np.ndarray | list[list[int]]
    cell_type: int = 7


def mesh_text(rule, mesh, arrays, extra="", **changed):
    """`changed` replaces or adds arrays of the element Cells."""
    regular = isinstance(mesh.cells, np.ndarray)
    cells = {
        "connectivity": mesh.cells.ravel() if regular else np.concatenate(mesh.cells),
        "offsets": np.cumsum(np.full(*mesh.cells.shape) if regular else [len(cell) for cell in mesh.cells]),
        "types": np.full(len(mesh.cells), mesh.cell_type, np.uint8),
    } | {name: np.array(values) for name, values in changed.items()}
    points = data_array("Points", np.asarray(mesh.points, np.float64), 'NumberOfComponents="3" ')
    return (
        '<?xml version="1.0"?>\n<VTKFile type="UnstructuredGrid" version="0.1" byte_order="LittleEndian">\n'
        f'<RD format_version="6">\n{rule}\n{extra}</RD>\n<UnstructuredGrid>\n'
        f'<Piece NumberOfPoints="{len(mesh.points)}" NumberOfCells="{len(mesh.cells)}">\n'
        f"<CellData>\n{''.join(data_array(chemical(i), array) for i, array in enumerate(arrays))}</CellData>\n"
        f"<Points>\n{points}</Points>\n<Cells>\n{''.join(itertools.starmap(data_array, cells.items()))}</Cells>\n"
        "</Piece></UnstructuredGrid></VTKFile>\n"
    )


def mesh_step(rule, mesh, arrays, *options, steps=1, extra=""):
    Path("in.vtu").write_text(mesh_text(rule, mesh, arrays, extra))
    return run("in.vtu", *options, steps=steps)


def with_neighbourhood(rule, kind):
    return rule.replace("<rule ", f'<rule neighborhood_type="{kind}" ')


def rough_torus(around, across, thickness=0.4, shuffled=True):
    """Triangles, from quads that are cut either way at random, so that a point has from 4 to 8."""
    random = np.random.default_rng(7)
    i, j = np.indices((around, across)).reshape(2, -1)
    turn, tube = 2 * np.pi * i / around, 2 * np.pi * j / across
    radius = 1 + thickness * np.cos(tube)
    points = np.stack([radius * np.cos(turn), radius * np.sin(turn), thickness * np.sin(tube)], 1)
    corners = ((0, 0), (1, 0), (1, 1), (0, 1))
    quads = np.stack([(i + di) % around * across + (j + dj) % across for di, dj in corners], 1)
    quads = np.where(random.integers(2, size=(len(i), 1)), quads, np.roll(quads, 1, 1))
    cells = quads[:, [0, 1, 2, 2, 3, 0]].reshape(-1, 3)
    return Mesh(points, random.permutation(cells) if shuffled else cells, 5)


def fan(count):
    """Triangles around point 0."""
    rim = np.arange(count)
    points = np.stack([np.cos(2 * np.pi * rim / count), np.sin(2 * np.pi * rim / count), 0 * rim], 1)
    return Mesh(np.vstack([[0, 0, 0], points]), np.stack([0 * rim, 1 + rim, 1 + (rim + 1) % count], 1), 5)


def in_ready_order(candidates, kind, by_edge):
    listed, before = [], -1
    while kind == "vertex" and len(listed) > before:
        before = len(listed)
        for cell in candidates:
            if cell not in listed and (not listed or cell in by_edge[listed[-1]]):
                listed.append(cell)
    return list(dict.fromkeys(listed + candidates))


def neighbours_of(mesh, kind):
    """For a mesh of polygons."""
    cells = [list(cell) for cell in mesh.cells]
    having = [{i for i, cell in enumerate(cells) if point in cell} for point in range(len(mesh.points))]

    def candidates(i, along):
        pairs = zip(cells[i], cells[i][along:] + cells[i][:along], strict=True)
        return [other for p, q in pairs for other in sorted(having[p] & having[q]) if other != i]

    by_edge = [candidates(i, 1) for i in range(len(cells))]
    return [in_ready_order(candidates(i, int(kind == "edge")), kind, by_edge) for i in range(len(cells))]


def check_tables(got, neighbours):
    """`got` is the state after a step of TABLES."""
    most = max(1, *map(len, neighbours))
    for cell, listed in enumerate(neighbours):
        wanted = len(neighbours)
        for index in listed + [cell] * (most - len(listed)):
            wanted = (wanted * 31 + index) % 1000003
        assert got[0][cell] == wanted, (cell, listed)
        assert np.isclose(got[1][cell], (len(listed) + 1) / 2 if listed else 0), (cell, listed)


def check_neighbours(mesh, kind):
    zeros = np.zeros(len(mesh.cells), np.float32)
    check_tables(mesh_step(with_neighbourhood(TABLES, kind), mesh, [zeros] * 2), neighbours_of(mesh, kind))


def laplacian(values, neighbours):
    return 4 * (np.array([values[listed].mean() if listed else 0 for listed in neighbours]) - values)


def diffuse(values, neighbours, steps):
    for _ in range(steps):
        values = values + 0.125 * laplacian(values, neighbours)
    return values
