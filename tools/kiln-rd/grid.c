#include <stdlib.h>

#include "pattern.h"

size_t cell_count(const struct grid *grid) {
    return grid->size[0] * grid->size[1] * grid->size[2];
}

size_t value_size(const struct grid *grid) {
    return grid->is_double ? sizeof(double) : sizeof(float);
}

unsigned dimensions_of(const struct grid *grid) {
    unsigned count = (grid->size[0] > 1) + (grid->size[1] > 1) + (grid->size[2] > 1);
    return count ? count : 1;
}

double get_value(const struct grid *grid, unsigned chemical, size_t cell) {
    return grid->is_double ? ((double *)grid->values[chemical])[cell]
                           : ((float *)grid->values[chemical])[cell];
}

void set_value(struct grid *grid, unsigned chemical, size_t cell, double value) {
    if (grid->is_double)
        ((double *)grid->values[chemical])[cell] = value;
    else
        ((float *)grid->values[chemical])[cell] = (float)value;
}

void release_values(struct grid *grid) {
    for (unsigned c = 0; c < MAX_CHEMICALS; c++) {
        free(grid->values[c]);
        grid->values[c] = NULL;
    }
}

void reset_grid(struct grid *grid, const double size[3], const char *asker) {
    if (size[0] * size[1] * size[2] * grid->chemicals > MAX_VALUES)
        fail("%s: a grid of %.0f x %.0f x %.0f cells with %u chemical%s is over the limit of %d values",
             asker, size[0], size[1], size[2], grid->chemicals, grid->chemicals == 1 ? "" : "s", MAX_VALUES);
    release_values(grid);
    for (int d = 0; d < 3; d++)
        grid->size[d] = (size_t)size[d];
    for (unsigned c = 0; c < grid->chemicals; c++)
        grid->values[c] = allocate(cell_count(grid) * value_size(grid));
}

void reset_to_mesh(struct grid *grid, const struct mesh *mesh) {
    grid->mesh = mesh;
    reset_grid(grid, (double[]){(double)mesh->cells.count, 1, 1}, mesh->path);
}

const char *chemical_name(unsigned chemical) {
    static char names[MAX_CHEMICALS][3];
    char *name = names[chemical];
    name[0] = (char)('a' + (chemical < 26 ? chemical : chemical / 26 - 1));
    name[1] = (char)(chemical < 26 ? 0 : 'a' + chemical % 26);
    return name;
}

int chemical_number(const char *name, size_t len) {
    int number = 0;
    for (size_t i = 0; i < len; i++) {
        if (len > 2 || name[i] < 'a' || name[i] > 'z')
            return -1;
        number = 26 * number + name[i] - 'a' + 1;
    }
    return number - 1;
}
