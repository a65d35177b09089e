#include "lists.h"

#include <stdlib.h>
#include <string.h>

#include "util.h"

void make_room(uint32_t **array, size_t *room) {
    *room += *room / 2 + 16;
    if (!(*array = reallocarray(*array, *room, sizeof **array)))
        fail("there is no memory for a list of %zu numbers", *room);
}

void end_list_at(struct lists *lists, size_t end) {
    if (!lists->items) /* even an empty list needs somewhere to point */
        make_room(&lists->items, &lists->item_room);
    if (lists->count == lists->room)
        make_room(&lists->ends, &lists->room);
    lists->ends[lists->count++] = (uint32_t)end;
}

void end_list(struct lists *lists) {
    end_list_at(lists, lists->item_count);
}

void add_list(struct lists *lists, struct list list) {
    for (size_t i = 0; i < list.count; i++)
        add_item(lists, list.at[i]);
    end_list(lists);
}

void clear_lists(struct lists *lists) {
    lists->item_count = lists->count = 0;
}

void free_lists(struct lists *lists) {
    free(lists->items);
    free(lists->ends);
    *lists = (struct lists){0};
}

/* Counts each number's lists in `ends`, and stores them there too if there are `items`. */
static void scatter(const struct lists *lists, struct lists *inverse) {
    uint32_t *latest = allocate(inverse->count * sizeof *latest);
    for (uint32_t i = 0; i < lists->count; i++) {
        struct list list = list_at(lists, i);
        for (const uint32_t *number = list.at; number < list.at + list.count; number++) {
            if (latest[*number] == i + 1)
                continue;
            latest[*number] = i + 1;
            if (inverse->items)
                inverse->items[inverse->ends[*number]] = i;
            inverse->ends[*number]++;
        }
    }
    free(latest);
}

struct lists invert_lists(const struct lists *lists, size_t count) {
    struct lists inverse = {.ends = allocate(count * sizeof *inverse.ends), .count = count, .room = count};
    scatter(lists, &inverse);
    for (size_t i = 0; i < count; i++) {
        size_t size = inverse.ends[i];
        inverse.ends[i] = (uint32_t)inverse.item_count;
        inverse.item_count += size;
    }
    inverse.item_room = inverse.item_count;
    inverse.items = allocate(inverse.item_count * sizeof *inverse.items);
    scatter(lists, &inverse);
    return inverse;
}
