/* The constructs that only move data, under the names that clang calls. */
#include "openmp/maps.h"

#include <stdlib.h>

static void begin(struct device *device, const struct clauses *clauses, struct items *items) {
    items_widen(device, items, false);
    maps_reserve(device, *items);
    holders_enter(device, *items, false);
    maps_enter(device, *items);
    holders_attach(device, *items, false);
    for (int32_t i = 0; i < clauses->count; i++)
        if (items->at[i].type & MAP_GIVES_ADDRESS)
            clauses->bases[i] = item_on_device(&items->at[i]);
}

static void end(struct device *device, const struct clauses *clauses, struct items *items) {
    (void)clauses;
    maps_find(device, *items);
    holders_exit(device, *items);
    maps_exit(device, *items);
}

static void update(struct device *device, const struct clauses *clauses, struct items *items) {
    (void)clauses;
    maps_find(device, *items);
    EACH_ITEM(item, *items) {
        if (item->mapping && item->type & MAP_TO)
            mapping_upload(device, item->mapping, item->begin, item->size);
        if (item->mapping && item->type & MAP_FROM)
            mapping_download(device, item->mapping, item->begin, item->size);
    }
}

static void run(const struct place *place, int64_t number, struct clauses clauses,
                void (*action)(struct device *, const struct clauses *, struct items *)) {
    struct device *device = device_acquire(number, place, false);
    clauses.is_entered = action == begin;
    if (device) {
        struct items items = items_read(&clauses);
        action(device, &clauses, &items);
        free(items.at);
        device_release(device, "a copy for this directive");
    }
    clauses_free_paths(&clauses);
}

/* For `nowait`, clang has made a task of the call already. */
#define CONSTRUCT(name, action)                                                                             \
    KILN_API void name(const struct place *place, int64_t number, int32_t count, void **bases,              \
                       void **begins, const int64_t *sizes, const int64_t *types, const char *const *names, \
                       void *const *mappers) {                                                              \
        run(place, number, (struct clauses){count, bases, begins, sizes, types, names, mappers, false},     \
            action);                                                                                        \
    }
CONSTRUCT(__tgt_target_data_begin_mapper, begin)
CONSTRUCT(__tgt_target_data_begin_nowait_mapper, begin)
CONSTRUCT(__tgt_target_data_end_mapper, end)
CONSTRUCT(__tgt_target_data_end_nowait_mapper, end)
CONSTRUCT(__tgt_target_data_update_mapper, update)
CONSTRUCT(__tgt_target_data_update_nowait_mapper, update)
