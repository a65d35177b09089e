/* Each cell's neighbours, in the order that Ready gives them, since rules read them as a ring.
 *
 * A cell's candidates are, part by part, the other cells that have all the part's points. Neighbours by edge
 * or face are those, each once. For neighbours by vertex Ready goes round and round the candidates, taking
 * each that shares an edge with the one taken last. Done so, a cell with n neighbours costs n * n steps or
 * more. Here the next is looked for among the last one's few neighbours by edge. */
#include <stdlib.h>

#include "mesh.h"

enum { FEW = 32 };
#define NOWHERE SIZE_MAX

struct finder {
    const struct mesh *mesh;
    struct lists cells_at; /* each point */
    struct lists by_edge;  /* for neighbours by vertex; a list of more than FEW is sorted */

    /* Of one cell. A place is an index of the candidates, plus 1, so that 0 is none. */
    struct lists parts, candidates;
    uint32_t *first_place; /* for each candidate that is not yet taken */
    uint32_t *next_place;  /* for each index, the next place of the same cell */
    size_t next_place_room;
};

static bool sorted_list_has(struct list list, uint32_t item) {
    while (list.count > 1) {
        size_t half = list.count / 2;
        list.at += list.at[half] <= item ? half : 0;
        list.count -= half;
    }
    return list.count && *list.at == item;
}

static bool has_point(const struct finder *finder, uint32_t cell, uint32_t point) {
    struct list cells = list_at(&finder->cells_at, point);
    if (cells.count <= FEW || list_at(&finder->mesh->cells, cell).count > FEW)
        return sorted_list_has(cells, cell);
    struct list points = list_at(&finder->mesh->cells, cell);
    for (size_t i = 0; i < points.count; i++)
        if (points.at[i] == point)
            return true;
    return false;
}

static _Noreturn void fail_with_too_many(const struct mesh *mesh, size_t cell, size_t count) {
    fail("%s: the cells have over %d neighbours in all, which is the limit; cell %zu has %zu or more",
         mesh->path, MAX_NEIGHBOURS, cell, count);
}

/* The cells that have all the part's points are among those of its least used point. */
static void add_candidates(struct finder *finder, uint32_t cell, struct list part) {
    size_t rarest = 0, before = finder->candidates.item_count;
    for (size_t i = 1; i < part.count; i++)
        if (list_at(&finder->cells_at, part.at[i]).count < list_at(&finder->cells_at, part.at[rarest]).count)
            rarest = i;
    struct list cells = list_at(&finder->cells_at, part.at[rarest]);
    for (size_t i = 0; i < cells.count; i++) {
        bool has_all = cells.at[i] != cell;
        for (size_t p = 0; has_all && p < part.count; p++)
            has_all = p == rarest || has_point(finder, cells.at[i], part.at[p]);
        if (has_all)
            add_item(&finder->candidates, cells.at[i]);
    }
    size_t count = finder->candidates.item_count - before;
    if (count * count > MAX_NEIGHBOURS || finder->candidates.item_count > MAX_NEIGHBOURS)
        fail_with_too_many(finder->mesh, cell, count);
}

static struct list find_candidates(struct finder *finder, uint32_t cell, enum part_kind kind) {
    list_parts(finder->mesh, cell, kind, &finder->parts);
    clear_lists(&finder->candidates);
    for (size_t i = 0; i < finder->parts.count; i++)
        add_candidates(finder, cell, list_at(&finder->parts, i));
    struct list candidates = {finder->candidates.items, finder->candidates.item_count};
    while (finder->next_place_room < candidates.count)
        make_room(&finder->next_place, &finder->next_place_room);
    for (size_t i = candidates.count; i-- > 0;) {
        finder->next_place[i] = finder->first_place[candidates.at[i]];
        finder->first_place[candidates.at[i]] = (uint32_t)i + 1;
    }
    return candidates;
}

/* The index of the first candidate after `last`, going round, that is not taken and shares an edge with it. */
static size_t next_in_ring(const struct finder *finder, struct list candidates, size_t last) {
    struct list touching = list_at(&finder->by_edge, candidates.at[last]);
    /* Where many touch it, one of the next few candidates will, or else there are few of those. */
    for (size_t step = 1; touching.count > FEW && step <= touching.count; step++) {
        size_t index = last + step - (last + step < candidates.count ? 0 : candidates.count);
        if (step == candidates.count)
            return NOWHERE;
        if (finder->first_place[candidates.at[index]] && sorted_list_has(touching, candidates.at[index]))
            return index;
    }
    size_t best = NOWHERE;
    for (size_t i = 0; i < touching.count; i++) {
        size_t first = finder->first_place[touching.at[i]], place = first;
        while (place && place - 1 <= last)
            place = finder->next_place[place - 1];
        size_t index = place ? place - 1 : first ? first - 1 + candidates.count : NOWHERE;
        best = index < best ? index : best;
    }
    return best == NOWHERE || best < candidates.count ? best : best - candidates.count;
}

/* Each step round a ring depends on the last, so in a mesh that is numbered at random it would wait for memory
 * three times. Asked for together, the waits overlap. */
static void prefetch_ring(const struct finder *finder, struct list candidates) {
    for (size_t i = 0; i < candidates.count; i++)
        __builtin_prefetch(list_at(&finder->by_edge, candidates.at[i]).at);
    for (size_t i = 0; i < candidates.count; i++) {
        struct list touching = list_at(&finder->by_edge, candidates.at[i]);
        for (size_t j = 0; touching.count <= FEW && j < touching.count; j++)
            __builtin_prefetch(&finder->first_place[touching.at[j]]);
    }
}

static void take(struct finder *finder, uint32_t cell, struct lists *neighbours) {
    if (finder->first_place[cell])
        add_item(neighbours, cell);
    finder->first_place[cell] = 0;
}

static struct lists list_all(struct finder *finder, enum part_kind kind) {
    struct lists neighbours = {0};
    for (uint32_t cell = 0; cell < finder->mesh->cells.count; cell++) {
        struct list candidates = find_candidates(finder, cell, kind);
        if (kind == PART_VERTEX && candidates.count <= (size_t)FEW * FEW)
            prefetch_ring(finder, candidates);
        for (size_t i = 0; kind == PART_VERTEX && i < candidates.count;
             i = next_in_ring(finder, candidates, i))
            take(finder, candidates.at[i], &neighbours);
        for (size_t i = 0; i < candidates.count; i++)
            take(finder, candidates.at[i], &neighbours);
        end_list(&neighbours);
        if (neighbours.item_count > MAX_NEIGHBOURS)
            fail_with_too_many(finder->mesh, cell, list_at(&neighbours, cell).count);
    }
    return neighbours;
}

/* A cell has at least the neighbours of its most used point. That tells of most meshes that are over the
 * limit, before the memory is spent. */
static void check_crowded_points(const struct finder *finder) {
    size_t total = 0;
    for (size_t cell = 0; cell < finder->mesh->cells.count; cell++) {
        struct list points = list_at(&finder->mesh->cells, cell);
        size_t most = 0;
        for (size_t i = 0; i < points.count; i++) {
            size_t others = list_at(&finder->cells_at, points.at[i]).count - 1;
            most = others > most ? others : most;
        }
        if ((total += most) > MAX_NEIGHBOURS)
            fail_with_too_many(finder->mesh, cell, most);
    }
}

static int rising(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

static void sort_long_lists(struct lists *lists) {
    for (size_t i = 0; i < lists->count; i++) {
        struct list list = list_at(lists, i);
        bool sorted = true;
        for (size_t j = 1; list.count > FEW && j < list.count; j++)
            sorted &= list.at[j - 1] < list.at[j];
        if (!sorted)
            qsort(lists->items + (list.at - lists->items), list.count, sizeof *list.at, rising);
    }
}

struct lists find_neighbours(const struct mesh *mesh, enum part_kind kind) {
    struct finder finder = {.mesh = mesh,
                            .cells_at = invert_lists(&mesh->cells, mesh->point_count),
                            .first_place = allocate(mesh->cells.count * sizeof *finder.first_place)};
    if (kind == PART_VERTEX) {
        check_crowded_points(&finder);
        finder.by_edge = list_all(&finder, PART_EDGE);
        sort_long_lists(&finder.by_edge);
    }
    struct lists neighbours = list_all(&finder, kind);
    free_lists(&finder.cells_at);
    free_lists(&finder.by_edge);
    free_lists(&finder.parts);
    free_lists(&finder.candidates);
    free(finder.first_place);
    free(finder.next_place);
    return neighbours;
}
