/* The shape of an unstructured mesh. Its values are in a grid that has one row. */
#ifndef KILN_RD_MESH_H
#define KILN_RD_MESH_H

#include "lists.h"
#include "util.h"

enum {
    MAX_MESH_CELLS = 1 << 24,
    MAX_MESH_POINTS = 1 << 26,
    MAX_CORNERS = 1 << 28,    /* the points of all cells, or of all faces, counted at each use */
    MAX_NEIGHBOURS = 1 << 29, /* of all cells together, with any padding */
};

/* VTK's numbers for the types that have code of their own. */
enum { VTK_TRIANGLE = 5, VTK_POLYGON = 7, VTK_POLYHEDRON = 42 };

struct cell_type {
    const char *name;
    unsigned number, dimensions;
    unsigned points; /* 0 for any number */
    /* In VTK's order. Each is a word, with a hexadecimal digit for each of its points. */
    const char *edges, *faces;
};

struct point {
    double at[3];
};

struct mesh {
    const char *path;
    const struct cell_type *type;
    struct point *points;
    size_t point_count;
    bool has_double_points;
    struct lists cells;             /* each cell's points */
    struct lists faces, cell_faces; /* of polyhedra: each face's points, and each cell's faces */
};

/* What two cells must share to be neighbours. */
enum part_kind { PART_VERTEX, PART_EDGE, PART_FACE };

/* mesh.c */
const struct cell_type *find_cell_type(double number); /* or NULL */
/* Replaces `parts` by the points of each of the cell's parts. A polyhedron has each edge twice. */
void list_parts(const struct mesh *mesh, size_t cell, enum part_kind kind, struct lists *parts);
/* The same for the polygons that show a cell: its faces, or itself if it is flat. */
void list_polygons(const struct mesh *mesh, size_t cell, struct lists *polygons);
struct bounds {
    double low[3], extent[3];
};
struct bounds bounds_of(const struct mesh *mesh);
/* The mean of the cell's points, from the low corner of the bounds. */
struct point cell_position(const struct mesh *mesh, const struct bounds *bounds, size_t cell);

/* neighbours.c: each cell's neighbours, in Ready's order. */
struct lists find_neighbours(const struct mesh *mesh, enum part_kind kind);

/* renumber.c: the cells in an order in which neighbours are near each other. The caller frees it. */
uint32_t *order_for_locality(const struct lists *neighbours);

/* read_surface.c: the mesh of an OBJ, PLY or VTU file. */
struct mesh *read_surface(const char *path);
/* build_mesh.c, for the readers: these return what is wrong, or NULL. A corner counts from 0. */
const char *add_point(struct mesh *mesh, struct point point);
const char *add_corner(struct mesh *mesh, uint32_t point);
const char *end_polygon(struct mesh *mesh);

/* read_obj.c and read_ply.c: these add points and polygons. */
void read_obj(struct mesh *mesh, struct mapping file);
void read_ply(struct mesh *mesh, struct mapping file);

#endif
