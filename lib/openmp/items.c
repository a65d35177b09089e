/* A list of items, and their names. */
#include "openmp/maps.h"

#include <stdlib.h>
#include <string.h>

/* Clang writes ";text;file;line;column;;". A declared variable has only its name. */
const char *name_start(const char *name) {
    return !name ? "?" : name + (*name == ';');
}

int name_length(const char *name) {
    return (int)strcspn(name_start(name), ";");
}

void items_add(struct items *items, struct item item) {
    if (items->count == items->room) {
        struct item *more = allocate_or_fail(items->room = 2 * items->room + 8, sizeof *more);
        if (items->count)
            memcpy(more, items->at, items->count * sizeof *more);
        free(items->at);
        items->at = more;
    }
    items->at[items->count++] = item;
}
