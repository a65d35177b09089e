/* A mesh's neighbours on the device, in either of two forms.
 *
 * Ready's gives every cell as many entries as the cell with the most has, and a weight for each. The sliced
 * form (sliced ELLPACK) pads only to the most in each slice of cells, and interleaves a slice's lists, so
 * that work-items which run together read adjacent entries. */
#include <stdlib.h>
#include <string.h>

#include "simulation.h"

enum { UPLOAD_WORDS = 1 << 18 };

/* Fills an array on the device a part at a time, since a table may be too large to hold twice. */
struct upload {
    struct simulation *simulation;
    char *to;
    uint32_t *part;
    size_t count;
};

static struct upload start_upload(struct simulation *simulation, int argument, size_t words) {
    if (words > MAX_NEIGHBOURS)
        fail("%s: the table of neighbours needs %zu entries, over the limit of %d; each cell has room there "
             "for "
             "as many as the most crowded",
             simulation->grid->mesh->path, words, MAX_NEIGHBOURS);
    char *array = simulation->tables.arrays[argument] =
        kiln_alloc(simulation->device, (words ? words : 1) * sizeof(uint32_t));
    check(array);
    return (struct upload){simulation, array, allocate(UPLOAD_WORDS * sizeof(uint32_t)), 0};
}

static void send(struct upload *upload) {
    kiln_copy(upload->simulation->stream, upload->to, upload->part, upload->count * sizeof *upload->part);
    check(kiln_stream_wait(upload->simulation->stream) == KILN_OK);
    upload->to += upload->count * sizeof *upload->part;
    upload->count = 0;
}

static void put(struct upload *upload, uint32_t word) {
    if (upload->count == UPLOAD_WORDS)
        send(upload);
    upload->part[upload->count++] = word;
}

static void finish_upload(struct upload *upload) {
    send(upload);
    free(upload->part);
}

static uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* The neighbours of the cell at a place on the device. There are none past the last. */
static struct list list_of_place(const struct lists *neighbours, const uint32_t *order, size_t place) {
    return place < neighbours->count ? list_at(neighbours, order ? order[place] : place) : (struct list){0};
}

static size_t most_neighbours(const struct lists *neighbours, const uint32_t *order, size_t from,
                              size_t count) {
    size_t most = 0;
    for (size_t place = from; place < from + count; place++)
        if (list_of_place(neighbours, order, place).count > most)
            most = list_of_place(neighbours, order, place).count;
    return most;
}

static void upload_ready_tables(struct simulation *simulation, const struct lists *neighbours) {
    size_t most = neighbours->item_count ? most_neighbours(neighbours, NULL, 0, neighbours->count) : 1;
    struct upload indices = start_upload(simulation, 0, most * neighbours->count),
                  weights = start_upload(simulation, 1, most * neighbours->count);
    for (size_t cell = 0; cell < neighbours->count; cell++) {
        struct list list = list_at(neighbours, cell);
        for (size_t i = 0; i < most; i++) {
            put(&indices, i < list.count ? list.at[i] : cell);
            put(&weights, bits_of(i < list.count ? 1.0f / (float)list.count : 0));
        }
    }
    finish_upload(&indices);
    finish_upload(&weights);
    simulation->tables.max_neighbors = (int)most;
}

/* Makes the lists name places on the device. */
static void renumber(struct lists *neighbours, const uint32_t *order) {
    uint32_t *place_of = allocate(neighbours->count * sizeof *place_of);
    for (uint32_t place = 0; place < neighbours->count; place++)
        place_of[order[place]] = place;
    for (size_t i = 0; i < neighbours->item_count; i++)
        neighbours->items[i] = place_of[neighbours->items[i]];
    free(place_of);
}

static void upload_slices(struct simulation *simulation, const struct lists *neighbours) {
    const uint32_t *order = simulation->tables.order;
    size_t cells = neighbours->count, total = 0;
    struct upload starts = start_upload(simulation, 1, cells / SLICE_CELLS + 1),
                  counts = start_upload(simulation, 2, cells);
    for (size_t first = 0; first < cells; first += SLICE_CELLS) {
        put(&starts, total);
        total += SLICE_CELLS * most_neighbours(neighbours, order, first, SLICE_CELLS);
    }
    for (size_t place = 0; place < cells; place++)
        put(&counts, list_of_place(neighbours, order, place).count);

    struct upload lists = start_upload(simulation, 0, total);
    for (size_t first = 0; first < cells; first += SLICE_CELLS)
        for (size_t i = 0, most = most_neighbours(neighbours, order, first, SLICE_CELLS); i < most; i++)
            for (size_t place = first; place < first + SLICE_CELLS; place++) {
                struct list list = list_of_place(neighbours, order, place);
                put(&lists, i < list.count ? list.at[i] : first);
            }
    finish_upload(&starts);
    finish_upload(&counts);
    finish_upload(&lists);
}

void simulation_connect(struct simulation *simulation, enum part_kind neighbourhood) {
    static const char *const part_names[] = {"a point", "an edge", "a face"};
    const struct mesh *mesh = simulation->grid->mesh;
    struct lists neighbours = find_neighbours(mesh, neighbourhood);
    if (!neighbours.item_count)
        warn("no two cells of '%s' share %s, so none has a neighbour", mesh->path, part_names[neighbourhood]);
    if (simulation->may_renumber)
        renumber(&neighbours, simulation->tables.order = order_for_locality(&neighbours));
    (simulation->takes_ready_tables ? upload_ready_tables : upload_slices)(simulation, &neighbours);
    free_lists(&neighbours);
}
