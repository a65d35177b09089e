/* The types of cells, their parts, and where cells lie. */
#include "mesh.h"

#include <math.h>

static const struct cell_type cell_types[] = {
    {"vertex", 1, 0, 1, "", ""},
    {"line", 3, 1, 2, "", ""},
    {"polyline", 4, 1, 0, "", ""},
    {"triangle", VTK_TRIANGLE, 2, 3, "01 12 20", "012"},
    {"polygon", VTK_POLYGON, 2, 0, NULL, NULL},
    {"pixel", 8, 2, 4, "01 13 23 02", "0132"},
    {"quad", 9, 2, 4, "01 12 23 30", "0123"},
    {"tetrahedron", 10, 3, 4, "01 12 20 03 13 23", "013 123 203 021"},
    {"voxel", 11, 3, 8, "01 13 23 02 45 57 67 46 04 15 26 37", "2046 1375 0154 3267 1023 4576"},
    {"hexahedron", 12, 3, 8, "01 12 32 03 45 56 76 47 04 15 37 26", "0473 1265 0154 3762 0321 4567"},
    {"wedge", 13, 3, 6, "01 12 20 34 45 53 03 14 25", "012 354 0341 1452 2530"},
    {"pyramid", 14, 3, 5, "01 12 23 30 04 14 24 34", "0321 014 124 234 304"},
    {"pentagonal prism", 15, 3, 10, "01 12 23 34 40 56 67 78 89 95 05 16 27 38 49",
     "04321 56789 0165 1276 2387 3498 4059"},
    {"hexagonal prism", 16, 3, 12, "01 12 23 34 45 50 67 78 89 9a ab b6 06 17 28 39 4a 5b",
     "054321 6789ab 0176 1287 2398 34a9 45ba 506b"},
    {"polyhedron", VTK_POLYHEDRON, 3, 0, NULL, NULL},
};

const struct cell_type *find_cell_type(double number) {
    for (size_t i = 0; i < COUNT(cell_types); i++)
        if (cell_types[i].number == number)
            return &cell_types[i];
    return NULL;
}

static void add_words(struct lists *parts, const char *words, struct list points) {
    for (const char *digit = words; *digit; digit++) {
        if (*digit != ' ')
            add_item(parts, points.at[*digit < 'a' ? *digit - '0' : *digit - 'a' + 10]);
        if (digit[1] == ' ' || !digit[1])
            end_list(parts);
    }
}

static void add_polygon(struct lists *parts, struct list polygon, enum part_kind kind) {
    if (kind == PART_FACE)
        add_list(parts, polygon);
    for (size_t i = 0; kind == PART_EDGE && i < polygon.count; i++)
        add_list(parts, (struct list){(uint32_t[]){polygon.at[i], polygon.at[(i + 1) % polygon.count]}, 2});
}

static void add_edges_or_faces(const struct mesh *mesh, size_t cell, enum part_kind kind,
                               struct lists *parts) {
    const struct cell_type *type = mesh->type;
    if (type->number == VTK_POLYHEDRON) {
        struct list faces = list_at(&mesh->cell_faces, cell);
        for (size_t i = 0; i < faces.count; i++)
            add_polygon(parts, list_at(&mesh->faces, faces.at[i]), kind);
    } else if (type->number == VTK_POLYGON) {
        add_polygon(parts, list_at(&mesh->cells, cell), kind);
    } else {
        add_words(parts, kind == PART_EDGE ? type->edges : type->faces, list_at(&mesh->cells, cell));
    }
}

void list_parts(const struct mesh *mesh, size_t cell, enum part_kind kind, struct lists *parts) {
    struct list points = list_at(&mesh->cells, cell);
    clear_lists(parts);
    for (size_t i = 0; kind == PART_VERTEX && i < points.count; i++)
        add_list(parts, (struct list){points.at + i, 1});
    if (kind == PART_EDGE || (kind == PART_FACE && mesh->type->dimensions == 3))
        add_edges_or_faces(mesh, cell, kind, parts);
}

void list_polygons(const struct mesh *mesh, size_t cell, struct lists *polygons) {
    clear_lists(polygons);
    add_edges_or_faces(mesh, cell, PART_FACE, polygons);
}

/* As in VTK, points that no cell has count too. */
struct bounds bounds_of(const struct mesh *mesh) {
    struct bounds bounds;
    for (int d = 0; d < 3; d++) {
        double low = INFINITY, high = -INFINITY;
        for (size_t i = 0; i < mesh->point_count; i++) {
            low = fmin(low, mesh->points[i].at[d]);
            high = fmax(high, mesh->points[i].at[d]);
        }
        bounds.low[d] = low;
        bounds.extent[d] = high - low;
    }
    return bounds;
}

struct point cell_position(const struct mesh *mesh, const struct bounds *bounds, size_t cell) {
    struct list points = list_at(&mesh->cells, cell);
    struct point position = {0};
    for (int d = 0; d < 3; d++) {
        for (size_t i = 0; i < points.count; i++)
            position.at[d] += mesh->points[points.at[i]].at[d] - bounds->low[d];
        position.at[d] /= (double)points.count;
    }
    return position;
}
