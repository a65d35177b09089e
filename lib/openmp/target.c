/* The target construct. */
#include "openmp/maps.h"
#include "openmp/range.h"

#include <stdlib.h>
#include <string.h>

/* Clang's __tgt_kernel_arguments. */
struct construct {
    uint32_t version;
    int32_t count;
    void **bases, **begins;
    const int64_t *sizes, *types;
    const char *const *names;
    void *const *mappers;
    uint64_t iterations, flags;
    int32_t teams[3], threads[3];
};

/* ---- The host's own memory ---- */

static bool is_new(const struct device *device, const struct item *item) {
    return item->mapping && item->mapping->made_by == device->constructs && !item->mapping->copy;
}

/* A pointer that would have to change needs a copy of what holds it. True if that took one back. */
static bool unborrow_holders(struct device *device, struct items items) {
    bool changed = false;
    EACH_ITEM(item, items) {
        struct mapping *holder = item->pointer ? table_find(device, item->pointer, sizeof(void *)) : NULL;
        if (holder && holder->is_borrowed && item->mapping && !item->mapping->is_borrowed) {
            holder->is_borrowed = false;
            changed = true;
        }
    }
    return changed;
}

/* So does a stray, and there is none unless something has a copy. */
static void unborrow_arguments(struct device *device, const struct kiln_omp_plan *plan, struct items items,
                               bool has_copies) {
    EACH_ITEM(item, items)
        has_copies |= is_new(device, item) && !item->mapping->is_borrowed;
    uint32_t node = 0;
    EACH_ITEM(item, items)
        if (item->type & MAP_IS_ARGUMENT && steps_start_at(plan, node++) && has_copies &&
            is_new(device, item))
            item->mapping->is_borrowed = false;
}

/* A mapping that begins and ends with this construct needs no copy if the region only reads it, or if all of it
 * comes back anyway. */
static void borrow(struct device *device, const struct kiln_omp_plan *plan, struct items items,
                   bool had_mappings) {
    const uint8_t *use = plan->uses;
    EACH_ITEM(item, items) {
        bool is_written = item->type & MAP_IS_ARGUMENT && *use++ & KILN_OMP_MAY_WRITE;
        if (!is_new(device, item))
            continue;
        item->mapping->is_written |= is_written || (item->pointer && plan->flags & KILN_OMP_WRITES_ATTACHED);
        item->mapping->is_returned |= item->type & MAP_FROM && item->size == item->mapping->size;
    }
    holders_mark(device);
    EACH_ITEM(item, items)
        if (is_new(device, item))
            item->mapping->is_borrowed =
                !item->mapping->holds_link && (!item->mapping->is_written || item->mapping->is_returned);
    if (plan->flags & KILN_OMP_ONLY_FOLLOWS)
        unborrow_arguments(device, plan, items, had_mappings);
    while (unborrow_holders(device, items))
        continue;
    EACH_ITEM(item, items)
        if (item->mapping && item->mapping->is_borrowed)
            item->mapping->copy = item->mapping->begin;
}

/* ---- Arguments ---- */

/* A device pointer needs no clause. Nor does the host's, if the program requires unified shared memory. */
static void check_unmapped(struct device *device, const struct item *item) {
    if (kiln_device_owns(kiln_stream_device(device->stream), item->begin) ||
        memory_is_shared(device, item->begin, 0))
        return;
    if (memory_is_unified())
        fail_at(device->place,
                "'%.*s' points to memory that %s cannot reach, such as a local variable; map that",
                NAME_OF(item->name), device->info.id);
    fail_at(device->place, "'%.*s' points to memory that is not mapped to %s; add map(%.*s[0:LENGTH])",
            NAME_OF(item->name), device->info.id, NAME_OF(item->name));
}

static void check_pointers(struct device *device, const struct kiln_omp_plan *plan, struct items items) {
    const uint8_t *use = plan->uses;
    EACH_ITEM(item, items)
        if (item->type & MAP_IS_ARGUMENT && *use++ & KILN_OMP_FOLLOWS && !item->mapping && !item->size &&
            item->begin && item->type & MAP_IMPLICIT && !(item->type & MAP_BY_VALUE))
            check_unmapped(device, item);
    if (plan->flags & KILN_OMP_HAS_STEPS)
        holders_check(device, plan, items);
}

/* The copy is freed at once, in the stream's order, by the caller. */
static void *copy_private(struct device *device, const struct item *item, uint8_t use, void **block) {
    if (device->is_host && !(use & KILN_OMP_MAY_WRITE))
        return item->base;
    *block = kiln_alloc_async(device->stream, item->size);
    if (item->type & MAP_TO)
        kiln_copy(device->stream, *block, item->begin, item->size);
    return (void *)((uintptr_t)*block + ((uintptr_t)item->base - (uintptr_t)item->begin));
}

static void run(struct device *device, const struct kiln_omp_region *region,
                const struct construct *construct, struct items items) {
    const struct kiln_omp_plan *plan = region->plan;
    uint64_t arguments[plan->argument_count + 1];
    void *blocks[plan->argument_count + 1];
    size_t count = 0;
    EACH_ITEM(item, items) {
        if (!(item->type & MAP_IS_ARGUMENT))
            continue;
        blocks[count] = NULL;
        arguments[count] = (uintptr_t)(item->type & MAP_PRIVATE_COPY
                                           ? copy_private(device, item, plan->uses[count], &blocks[count])
                                           : item_on_device(item));
        count++;
    }
    struct kiln_omp_launch launch = {device->number,
                                     plan->flags & KILN_OMP_COUNTS_DEVICES ? device_count() : 0};
    memcpy(&arguments[count], &launch, sizeof launch);

    /* A loop without iterations follows no pointer. */
    struct kiln_omp_measures measures = {0};
    if (plan->measure)
        plan->measure(&measures, arguments);
    struct stray *strays = NULL;
    if (!plan->measure || measures.extents[0]) {
        check_pointers(device, plan, items);
        strays = plan->flags & KILN_OMP_HAS_STEPS ? strays_attach(device, plan, items) : NULL;
    }

    struct request request = {construct->iterations, construct->teams[0] > 0 ? construct->teams[0] : 0,
                              construct->threads[0] > 0 ? construct->threads[0] : 0, measures};
    kiln_kernel *kernel = kiln_kernel_of(kiln_stream_device(device->stream), region->kernel);
    if (!kernel)
        fail_at(device->place, "this region cannot run on %s: %s", device->info.id, kiln_last_error());
    launch_region(device, kernel, plan, request, arguments);
    strays_detach(device, strays);
    while (count)
        kiln_free_async(device->stream, blocks[--count]);
}

/* Returns 0 if the region has run, and otherwise the caller runs it on the host. */
KILN_API int __tgt_target_kernel(const struct place *place, int64_t number, int32_t teams, int32_t threads,
                                 const struct kiln_omp_region *region, const struct construct *construct) {
    (void)teams, (void)threads; /* the construct has them too */
    struct clauses clauses = {construct->count, construct->bases, construct->begins,  construct->sizes,
                              construct->types, construct->names, construct->mappers, .is_entered = true};
    struct device *device = device_acquire(number, place, false);
    if (!device) {
        clauses_free_paths(&clauses);
        return 1;
    }
    if (region->version != KILN_OMP_VERSION || !region->plan || region->plan->version != KILN_OMP_VERSION)
        fail_at(place,
                "this region has no device code that this Kiln can run; compile and link it with kilncc");
    struct items items = items_read(&clauses);
    clauses_free_paths(&clauses);
    items_widen(device, &items, true);
    variables_catch_up(device);
    bool had_mappings = device->mappings;
    maps_reserve(device, items);
    holders_enter(device, items, true);
    if (device->is_host)
        borrow(device, region->plan, items, had_mappings);
    maps_enter(device, items);
    holders_attach(device, items, true);
    holders_note_writes(device, region->plan, items);
    run(device, region, construct, items);
    maps_exit(device, items);
    holders_end_region(device);
    free(items.at);
    device_release(device, "this region");
    return 0;
}
