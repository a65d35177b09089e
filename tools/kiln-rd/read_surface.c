/* The mesh that --mesh names. */
#include <stdlib.h>

#include "data_array.h"

static int compare_places(const struct point *a, const struct point *b) {
    for (int d = 0; d < 3; d++)
        if (a->at[d] != b->at[d])
            return a->at[d] < b->at[d] ? -1 : 1;
    return 0;
}

static int by_place(const void *a, const void *b, void *points) {
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    int order = compare_places((struct point *)points + first, (struct point *)points + second);
    return order ? order : (first > second) - (first < second);
}

/* Modelling programs repeat a point for each normal or texture coordinate that it has. Nothing would flow
 * across such a seam, so the faces get the first of the points that are in one place. */
static void weld(struct mesh *mesh) {
    uint32_t *order = allocate(mesh->point_count * sizeof *order),
             *first = allocate(mesh->point_count * sizeof *first);
    for (uint32_t i = 0; i < mesh->point_count; i++)
        order[i] = i;
    qsort_r(order, mesh->point_count, sizeof *order, by_place, mesh->points);
    for (size_t i = 0; i < mesh->point_count; i++) {
        bool repeats = i && !compare_places(&mesh->points[order[i - 1]], &mesh->points[order[i]]);
        first[order[i]] = repeats ? first[order[i - 1]] : order[i];
    }
    for (size_t i = 0; i < mesh->cells.item_count; i++)
        mesh->cells.items[i] = first[mesh->cells.items[i]];
    free(order);
    free(first);
}

static struct mesh *read_polygons(const char *path, void (*read)(struct mesh *, struct mapping)) {
    struct mesh *mesh = allocate(sizeof *mesh);
    struct mapping file = map_file(path);
    *mesh = (struct mesh){.path = path, .has_double_points = true};
    read(mesh, file);
    unmap_file(file);
    if (!mesh->cells.count)
        fail("'%s' has no faces, and a rule runs on the faces of a surface", path);
    mesh->type = find_cell_type(mesh->cells.item_count == 3 * mesh->cells.count ? VTK_TRIANGLE : VTK_POLYGON);
    weld(mesh);
    return mesh;
}

struct mesh *read_surface(const char *path) {
    if (ends_with(path, ".obj") || ends_with(path, ".ply"))
        return read_polygons(path, ends_with(path, ".obj") ? read_obj : read_ply);
    if (!ends_with(path, ".vtu"))
        fail("--mesh takes a file that ends in .obj, .ply or .vtu, not '%s'", path);
    struct vtk_file file = open_vtk_file(path);
    struct mesh *mesh = read_mesh(&file);
    unmap_file(file.whole);
    return mesh;
}
