/* VTK's unstructured grids. Memory grows only as values are read, so a count that the data does not have
 * costs nothing. Several pieces are joined end to end, as VTK does. */
#include <math.h>

#include "data_array.h"

struct piece {
    const struct vtk_file *file;
    struct mesh *mesh;
    xmlNode *element, *arrays; /* the Piece and its Cells */
    size_t cell_count, point_count;
    size_t first_cell, first_point; /* in the whole mesh */
};

static size_t read_count(const xmlNode *piece, const char *name, size_t earlier, size_t limit) {
    double count = number_attribute(piece, name);
    if (count < 0 || count != floor(count))
        fail_at(piece, "%s is \"%.40s\", which is not a count", name, attribute(piece, name));
    if (count + (double)earlier > (double)limit)
        fail_at(piece, "%s is %.0f, over the limit of %zu", name, count + (double)earlier, limit);
    return (size_t)count;
}

static const char *cell_needer(const xmlNode *piece) {
    return text_of("NumberOfCells=\"%s\"", attribute(piece, "NumberOfCells"));
}

static xmlNode *required_array(const struct piece *piece, const char *name) {
    xmlNode *array = array_named(piece->arrays, name);
    if (!array)
        fail_at(piece->arrays, "<Cells> has no array named '%s'", name);
    return array;
}

static void read_types(const struct piece *piece) {
    struct mesh *mesh = piece->mesh;
    xmlNode *array = required_array(piece, "types");
    struct array_reader *reader =
        open_array(piece->file, array, piece->cell_count, cell_needer(piece->element));
    for (size_t i = 0; i < piece->cell_count; i++) {
        double number = read_value(reader);
        const struct cell_type *type = find_cell_type(number);
        if (!type)
            fail_at(array, "cell %zu has VTK's cell type %.17g, which is not a polygon or a linear solid", i,
                    number);
        if (mesh->type && type != mesh->type)
            fail_at(array,
                    "the cell types are mixed: cell %zu is a %s, and the first is a %s; as in Ready, a mesh "
                    "has one type, such as polygon or polyhedron",
                    i, type->name, mesh->type->name);
        mesh->type = type;
    }
    close_array(reader);
}

/* Adds `count` lists that have yet to get their items, and returns how many they need. */
static size_t read_offsets(const struct piece *piece, const char *name, size_t count, const char *needer,
                           struct lists *lists) {
    xmlNode *array = required_array(piece, name);
    struct array_reader *reader = open_array(piece->file, array, count, needer);
    double last = 0;
    for (size_t i = 0; i < count; i++) {
        double offset = read_value(reader);
        if (offset != floor(offset))
            fail_at(array, "entry %zu of '%s' is %g, which is not a whole number", i, name, offset);
        if (offset <= last)
            fail_at(array, "the offsets %s: entry %zu of '%s' is %.0f, after %.0f",
                    offset < last ? "go backwards" : "leave a cell or face empty", i, name, offset, last);
        if (offset + (double)lists->item_count > MAX_CORNERS)
            fail_at(array, "entry %zu of '%s' is %.0f, over the limit of %d", i, name, offset, MAX_CORNERS);
        end_list_at(lists, lists->item_count + (size_t)offset);
        last = offset;
    }
    close_array(reader);
    return (size_t)last;
}

static uint32_t point_index(const struct piece *piece, const xmlNode *array, size_t entry, double index) {
    if (!(index >= 0 && index < (double)piece->point_count && index == floor(index)))
        fail_at(array, "a point index is out of range: entry %zu of '%s' is %.17g, and there are %zu points",
                entry, attribute(array, "Name"), index, piece->point_count);
    return (uint32_t)(piece->first_point + (size_t)index);
}

/* Adds `count` lists of points, from an array of their offsets and an array of their items. */
static void read_point_lists(const struct piece *piece, const char *offsets, const char *items, size_t count,
                             const char *needer, struct lists *lists) {
    size_t total = read_offsets(piece, offsets, count, needer, lists);
    xmlNode *array = required_array(piece, items);
    struct array_reader *reader = open_array(piece->file, array, total, text_of("the last of '%s'", offsets));
    for (size_t i = 0; i < total; i++)
        add_item(lists, point_index(piece, array, i, read_value(reader)));
    close_array(reader);
}

static void read_cells(const struct piece *piece) {
    struct mesh *mesh = piece->mesh;
    read_point_lists(piece, "offsets", "connectivity", piece->cell_count, cell_needer(piece->element),
                     &mesh->cells);
    for (size_t i = 0; mesh->type->points && i < piece->cell_count; i++) {
        size_t count = list_at(&mesh->cells, piece->first_cell + i).count;
        if (count != mesh->type->points)
            fail_at(required_array(piece, "offsets"), "cell %zu has %zu points, but a %s has %u", i, count,
                    mesh->type->name, mesh->type->points);
    }
}

/* The array 'faces' has, for each cell, its number of faces, and for each of those its size and its points. */
struct face_stream {
    const xmlNode *array;
    struct array_reader *reader;
    size_t cell, at, end;
};

static size_t read_stream_count(struct face_stream *stream) {
    double count = stream->at++ < stream->end ? read_value(stream->reader) : 0;
    if (!(count >= 1 && count <= (double)(stream->end - stream->at) && count == floor(count)))
        fail_at(stream->array, "the faces of cell %zu do not fit the place that 'faceoffsets' gives them",
                stream->cell);
    return (size_t)count;
}

static void read_face_stream(const struct piece *piece) {
    struct mesh *mesh = piece->mesh;
    struct lists places = {0};
    size_t total =
        read_offsets(piece, "faceoffsets", piece->cell_count, cell_needer(piece->element), &places);
    xmlNode *array = required_array(piece, "faces");
    if (total + mesh->faces.item_count > MAX_CORNERS)
        fail_at(array, "the faces have over %d points in all, which is the limit", MAX_CORNERS);
    struct face_stream stream = {
        .array = array, .reader = open_array(piece->file, array, total, "the last of 'faceoffsets'")};
    for (; stream.cell < piece->cell_count; stream.cell++) {
        stream.end = places.ends[stream.cell];
        for (size_t faces = read_stream_count(&stream); faces--;) {
            for (size_t points = read_stream_count(&stream); points--; stream.at++)
                add_item(&mesh->faces, point_index(piece, array, stream.at, read_value(stream.reader)));
            add_item(&mesh->cell_faces, (uint32_t)mesh->faces.count);
            end_list(&mesh->faces);
        }
        end_list(&mesh->cell_faces);
        if (stream.at != stream.end)
            fail_at(array, "the faces of cell %zu end at entry %zu, but 'faceoffsets' has %zu", stream.cell,
                    stream.at, stream.end);
    }
    close_array(stream.reader);
    free_lists(&places);
}

/* Since version 9.4, VTK lists the faces as it does cells, and each polyhedron lists the numbers of its own. */
static void read_numbered_faces(const struct piece *piece) {
    struct mesh *mesh = piece->mesh;
    size_t total = read_offsets(piece, "polyhedron_offsets", piece->cell_count, cell_needer(piece->element),
                                &mesh->cell_faces);
    xmlNode *array = required_array(piece, "polyhedron_to_faces");
    struct array_reader *reader = open_array(piece->file, array, total, "the last of 'polyhedron_offsets'");
    size_t face_count = 0;
    for (size_t i = 0; i < total; i++) {
        double face = read_value(reader);
        if (!(face >= 0 && face + (double)mesh->faces.count < MAX_CORNERS && face == floor(face)))
            fail_at(array, "a face index is out of range: entry %zu of 'polyhedron_to_faces' is %.17g", i,
                    face);
        face_count = (size_t)face < face_count ? face_count : (size_t)face + 1;
        add_item(&mesh->cell_faces, (uint32_t)(mesh->faces.count + (size_t)face));
    }
    close_array(reader);
    /* No attribute counts the faces, and some may belong to no cell. */
    size_t stored = count_values(piece->file, required_array(piece, "face_offsets"));
    if (face_count > stored)
        fail_at(array, "a face index is out of range: 'polyhedron_to_faces' has %zu, and there are %zu faces",
                face_count - 1, stored);
    read_point_lists(piece, "face_offsets", "face_connectivity", stored, "its header", &mesh->faces);
}

static void read_points(const struct piece *piece) {
    struct mesh *mesh = piece->mesh;
    xmlNode *array = required_child(required_child(piece->element, "Points"), "DataArray");
    if (number_or(array, "NumberOfComponents", 3) != 3)
        fail_at(array, "a point must have 3 components, not %s", attribute(array, "NumberOfComponents"));
    mesh->has_double_points |= !is(attribute(array, "type"), "Float32");
    struct array_reader *reader = open_array(piece->file, array, 3 * piece->point_count,
                                             text_of("NumberOfPoints=\"%zu\"", piece->point_count));
    for (size_t i = 0; i < piece->point_count; i++) {
        struct point point;
        for (int d = 0; d < 3; d++)
            point.at[d] = read_value(reader);
        const char *problem = add_point(mesh, point);
        if (problem)
            fail_at(array, "point %zu: %s", i, problem);
    }
    close_array(reader);
}

static void read_piece(const struct vtk_file *file, struct mesh *mesh, xmlNode *element) {
    struct piece piece = {
        .file = file,
        .mesh = mesh,
        .element = element,
        .cell_count = read_count(element, "NumberOfCells", mesh->cells.count, MAX_MESH_CELLS),
        .point_count = read_count(element, "NumberOfPoints", mesh->point_count, MAX_MESH_POINTS),
        .first_cell = mesh->cells.count,
        .first_point = mesh->point_count,
    };
    if (piece.point_count)
        read_points(&piece);
    if (!piece.cell_count)
        return;
    piece.arrays = required_child(element, "Cells");
    read_types(&piece);
    read_cells(&piece);
    if (mesh->type->number == VTK_POLYHEDRON)
        (array_named(piece.arrays, "polyhedron_offsets") ? read_numbered_faces : read_face_stream)(&piece);
}

/* Cells may share a face, so a short file can describe many. */
static void check_face_corners(const struct mesh *mesh, const xmlNode *element) {
    size_t total = 0;
    for (size_t i = 0; i < mesh->cell_faces.item_count; i++)
        total += list_at(&mesh->faces, mesh->cell_faces.items[i]).count + 1;
    if (total + mesh->cell_faces.count > MAX_CORNERS)
        fail_at(element, "the cells' faces have over %d points in all, which is the limit", MAX_CORNERS);
}

struct mesh *read_mesh(const struct vtk_file *file) {
    struct mesh *mesh = allocate(sizeof *mesh);
    xmlNode *element = required_child(file->root, "UnstructuredGrid");
    mesh->path = element->doc->_private;
    EACH_CHILD(piece, element)
    if (is_element(piece, "Piece"))
        read_piece(file, mesh, piece);
    if (!mesh->cells.count)
        fail_at(element, "the mesh has no cells");
    check_face_corners(mesh, element);
    return mesh;
}

void read_mesh_with_values(const struct vtk_file *file, struct grid *grid) {
    const struct mesh *mesh = read_mesh(file);
    struct box box = {.size = {0, 1, 1}};
    EACH_CHILD(piece, child_named(file->root, "UnstructuredGrid")) {
        if (!is_element(piece, "Piece") || !number_attribute(piece, "NumberOfCells"))
            continue;
        xmlNode *data = required_child(piece, "CellData");
        if (!grid->mesh) {
            find_chemicals(grid, data);
            reset_to_mesh(grid, mesh);
        }
        box.start[0] += box.size[0];
        box.size[0] = (size_t)number_attribute(piece, "NumberOfCells");
        read_chemicals(file, grid, data, box, cell_needer(piece));
    }
}
