/* VTK's image data, in one piece or several. */
#include <math.h>

#include "data_array.h"

static struct box box_of(const struct grid *grid, const xmlNode *piece, const double first_index[3]) {
    struct box box = {.size = {grid->size[0], grid->size[1], grid->size[2]}};
    double extent[6];
    for (size_t d = 0; d < 3 && numbers_attribute(piece, "Extent", extent, 6); d++) {
        double start = extent[2 * d] - first_index[d], end = extent[2 * d + 1] - first_index[d] + 1;
        if (start < 0 || end < start || end > (double)grid->size[d])
            fail_at(piece, "the piece's Extent \"%s\" is not within the WholeExtent",
                    attribute(piece, "Extent"));
        box.start[d] = (size_t)start;
        box.size[d] = (size_t)end - box.start[d];
    }
    return box;
}

void read_image(const struct vtk_file *file, struct pattern *pattern) {
    xmlNode *image = required_child(file->root, "ImageData");
    double extent[6], size[3];
    required_attribute(image, "WholeExtent");
    numbers_attribute(image, "WholeExtent", extent, 6);
    for (size_t d = 0; d < 3; d++) {
        pattern->first_index[d] = extent[2 * d];
        size[d] = extent[2 * d + 1] - extent[2 * d] + 1;
        if (size[d] < 1 || extent[2 * d] != floor(extent[2 * d]) || size[d] != floor(size[d]))
            fail_at(image, "the WholeExtent \"%s\" is not three rising pairs of integers",
                    attribute(image, "WholeExtent"));
    }
    numbers_attribute(image, "Origin", pattern->origin, 3);
    numbers_attribute(image, "Spacing", pattern->spacing, 3);

    struct grid *grid = &pattern->grid;
    find_chemicals(grid, required_child(required_child(image, "Piece"), "PointData"));
    reset_grid(grid, size, pattern->path);
    size_t covered = 0; /* pieces share their edges, so this may exceed the grid */
    EACH_CHILD(piece, image) {
        if (!is_element(piece, "Piece"))
            continue;
        struct box box = box_of(grid, piece, pattern->first_index);
        read_chemicals(file, grid, required_child(piece, "PointData"), box, "the grid");
        covered += box.size[0] * box.size[1] * box.size[2];
    }
    if (covered < cell_count(grid))
        fail_at(image, "the data is too short: its pieces have %zu cells, and the grid has %zu", covered,
                cell_count(grid));
}
