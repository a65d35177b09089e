/* How the readers add points and faces to a mesh, within its limits. */
#include <float.h>
#include <math.h>

#include "data_array.h"

const char *add_point(struct mesh *mesh, struct point point) {
    for (int d = 0; d < 3; d++)
        if (!(fabs(point.at[d]) <= FLT_MAX))
            return text_of("the coordinate %g is not a finite float", point.at[d]);
    if (mesh->point_count == MAX_MESH_POINTS)
        return text_of("the points are over the limit of %d", MAX_MESH_POINTS);
    APPEND(mesh->points, mesh->point_count, point);
    return NULL;
}

const char *add_corner(struct mesh *mesh, uint32_t point) {
    if (mesh->cells.item_count == MAX_CORNERS)
        return text_of("the faces have over %d points in all, which is the limit", MAX_CORNERS);
    add_item(&mesh->cells, point);
    return NULL;
}

const char *end_polygon(struct mesh *mesh) {
    if (mesh->cells.count == MAX_MESH_CELLS)
        return text_of("the faces are over the limit of %d cells", MAX_MESH_CELLS);
    end_list(&mesh->cells);
    size_t count = list_at(&mesh->cells, mesh->cells.count - 1).count;
    return count < 3 ? text_of("a face needs at least 3 points, and this has %zu", count) : NULL;
}
