/* An order of a mesh's cells in which a step runs fast. Many files list their cells in no useful order. */
#include <stdlib.h>

#include "mesh.h"

enum { WINDOW = 1024 };

/* Breadth first, a cell's neighbours lie in three short stretches, which stay in the cache. */
static void order_breadth_first(const struct lists *neighbours, uint32_t *order) {
    bool *reached = allocate(neighbours->count);
    size_t count = 0, done = 0;
    for (uint32_t root = 0; root < neighbours->count; root++) {
        if (!reached[root])
            reached[order[count++] = root] = true;
        while (done < count) {
            struct list list = list_at(neighbours, order[done++]);
            for (size_t i = 0; i < list.count; i++)
                if (!reached[list.at[i]])
                    reached[order[count++] = list.at[i]] = true;
        }
    }
    free(reached);
}

static int by_neighbour_count(const void *a, const void *b, void *neighbours) {
    size_t first = list_at(neighbours, *(const uint32_t *)a).count,
           second = list_at(neighbours, *(const uint32_t *)b).count;
    return (first > second) - (first < second);
}

uint32_t *order_for_locality(const struct lists *neighbours) {
    size_t count = neighbours->count;
    uint32_t *order = allocate(count * sizeof *order);
    order_breadth_first(neighbours, order);
    /* Cells that run together wait for the one with the most neighbours, so they should have equally many. */
    for (size_t at = 0; at < count; at += WINDOW)
        qsort_r(order + at, count - at < WINDOW ? count - at : WINDOW, sizeof *order, by_neighbour_count,
                (void *)neighbours);
    return order;
}
