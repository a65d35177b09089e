/* A list of lists of numbers, stored end to end as VTK stores its cells. */
#ifndef KILN_RD_LISTS_H
#define KILN_RD_LISTS_H

#include <stddef.h>
#include <stdint.h>

/* All zero is empty. Callers keep the number of items below 2^31. */
struct lists {
    uint32_t *items, *ends;
    size_t item_count, count;
    size_t item_room, room;
};

struct list {
    const uint32_t *at;
    size_t count;
};

static inline struct list list_at(const struct lists *lists, size_t index) {
    size_t start = index ? lists->ends[index - 1] : 0;
    return (struct list){lists->items + start, lists->ends[index] - start};
}

void make_room(uint32_t **array, size_t *room);

/* Adds to the list that is still open. */
static inline void add_item(struct lists *lists, uint32_t item) {
    if (lists->item_count == lists->item_room)
        make_room(&lists->items, &lists->item_room);
    lists->items[lists->item_count++] = item;
}

/* Closes a list after this many items in all, which may be added later. */
void end_list_at(struct lists *lists, size_t end);
void end_list(struct lists *lists);
void add_list(struct lists *lists, struct list list);
/* Keeps the memory, for the next use. */
void clear_lists(struct lists *lists);
void free_lists(struct lists *lists);
/* For each number below `count`, the lists that have it: each once, lowest first. */
struct lists invert_lists(const struct lists *lists, size_t count);

#endif
