/* A stray is a pointer that was not attached, and leads to the host's side of a mapping. Most GPUs fault on it. A device
 * that reaches the host's memory would read stale values through it, and lose what it writes. So this takes the plan's
 * steps through the region's data first, and attaches each one for as long as the region runs. The device's lock is
 * held all that time, so no other construct sees it.
 */
#include "openmp/maps.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

/* Memory that is not mapped has no known end, and each read of it is a system call. */
enum { WORD = sizeof(void *), MOST_UNMAPPED_READS = 256 };

/* A value of one of the plan's nodes. */
struct visit {
    const struct kiln_omp_plan *plan;
    uintptr_t node;
    char *base;              /* in the host's terms */
    struct mapping *mapping; /* of what it leads to, or NULL */
    const char *name;        /* of the last thing on the way that has one */
    struct visit *next;
};

struct stray {
    char *place; /* on the device */
    char *host_value, *value, *value_after;
    struct stray *next;
};

struct search {
    struct device *device;
    const struct kiln_omp_plan *plan;
    struct visit *work;
    struct stray *strays;
    void *seen; /* the visits that hold for this region only */
    int unmapped_reads;
};

static int compare_visits(const void *a, const void *b) {
    return memcmp(a, b, offsetof(struct visit, mapping));
}

static bool has_own_copy(const struct mapping *mapping) {
    return mapping && mapping->copy != mapping->begin;
}

/* What stays on the device is not searched again until the copies change. */
static void add_visit(struct search *search, uint32_t node, char *base, struct mapping *mapping,
                      const char *name) {
    if (node == KILN_OMP_NO_NODE || !base)
        return;
    struct device *device = search->device;
    bool stays = has_own_copy(mapping) && mapping->made_by != device->constructs;
    void **seen = stays ? &device->searched : &search->seen;
    struct visit key = {search->plan, node, base, mapping, mapping ? mapping->name : name, search->work};
    if (tfind(&key, seen, compare_visits))
        return;
    search->work = memcpy(allocate_or_fail(1, sizeof key), &key, sizeof key);
    if (!tsearch(search->work, seen, compare_visits))
        fail_at(device->place, "the host has no memory left for OpenMP's tables");
}

static int compare_plans(const void *a, const void *b) {
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

/* The place is the pointer's on the device, or NULL if that is the host's own memory. */
static void follow(struct search *search, uint32_t node, char *place, char *pointer, const char *name,
                   const char *relation) {
    struct device *device = search->device;
    struct mapping *mapping = table_find_base(device, pointer);
    bool is_stray = has_own_copy(mapping) && !memory_is_shared(device, pointer, 0);
    if (is_stray && place && search->plan->flags & KILN_OMP_ONLY_FOLLOWS) {
        struct stray stray = {place, pointer, mapping_translate(mapping, pointer), .next = search->strays};
        search->strays = memcpy(allocate_or_fail(1, sizeof stray), &stray, sizeof stray);
    } else if (has_own_copy(mapping)) {
        if (is_stray && !tfind(search->plan, &device->warned, compare_plans) &&
            tsearch(search->plan, &device->warned, compare_plans))
            warn_at(device->place,
                    "%s'%.*s' leads to the host's '%.*s', and not to its copy on %s; if the region follows "
                    "that pointer, map the section through it",
                    relation, NAME_OF(name), NAME_OF(mapping->name), device->info.id);
        return;
    }
    if (!mapping && kiln_device_owns(kiln_stream_device(device->stream), pointer))
        return;
    device->met_unattached = true;
    add_visit(search, node, pointer, mapping, name);
}

static void follow_attached(struct search *search, uint32_t node, const struct attachment *attachment) {
    struct mapping *candidates[] = {table_find_pointer(search->device, attachment->host_value),
                                    holders_find(search->device, attachment->host_value)};
    for (size_t i = 0; i < sizeof candidates / sizeof *candidates; i++)
        if (candidates[i] && mapping_translate(candidates[i], attachment->host_value) == attachment->value)
            add_visit(search, node, attachment->host_value, candidates[i], NULL);
}

static void wait_for(struct device *device) {
    if (kiln_stream_wait(device->stream) != KILN_OK)
        kiln_stream_fail(device->stream);
}

/* Only the host device's memory is cheap to read. For another, the host's pointer stands for its copy, unless it
 * would be a stray. */
static char *read_pointer(struct device *device, const struct mapping *mapping, char *place) {
    const struct attachment *attachment = mapping_attachment(mapping, place);
    if (attachment && !device->is_host && attachment->value != attachment->host_value)
        return attachment->value;
    char *pointer;
    memcpy(&pointer,
           device->is_host ? mapping_translate(mapping, place)
           : attachment    ? (const char *)&attachment->value
                           : place,
           WORD);
    if (!device->is_host && has_own_copy(mapping) && has_own_copy(table_find_base(device, pointer))) {
        kiln_copy(device->stream, &pointer, mapping_translate(mapping, place), WORD);
        wait_for(device);
    }
    return pointer;
}

static void search_mapping(struct search *search, const struct kiln_omp_step *step, char *base,
                           struct mapping *mapping) {
    int64_t low = mapping->begin - base, high = low + (int64_t)mapping->size - WORD;
    low = step->low > low ? step->low : low;
    high = step->high < high ? step->high : high;
    int64_t stride = step->stride ? step->stride : WORD;
    mapping->is_searched |= mapping->made_by != search->device->constructs;
    for (int64_t at = low + ((step->anchor - low) % stride + stride) % stride; at <= high; at += stride) {
        const struct attachment *attachment = mapping_attachment(mapping, base + at);
        /* A copy that nothing was sent to has what the memory had before, which may look like a stray. */
        if (!attachment && has_own_copy(mapping) && !mapping->is_uploaded)
            continue;
        char *pointer = read_pointer(search->device, mapping, base + at);
        if (attachment && attachment->value == pointer && pointer != attachment->host_value) {
            if (step->to != KILN_OMP_NO_NODE)
                follow_attached(search, step->to, attachment);
        } else if (pointer) {
            follow(search, step->to, has_own_copy(mapping) ? mapping_translate(mapping, base + at) : NULL,
                   pointer, mapping->name, mapping->size == WORD && !mapping->place ? "" : "a pointer in ");
        }
    }
}

/* The region may never follow the pointer that led here, which may then be invalid. */
static void search_unmapped(struct search *search, const struct kiln_omp_step *step,
                            const struct visit *visit) {
    char *pointer;
    struct iovec to = {&pointer, WORD}, from = {(void *)((uintptr_t)visit->base + step->anchor), WORD};
    if (search->unmapped_reads++ < MOST_UNMAPPED_READS &&
        process_vm_readv(getpid(), &to, 1, &from, 1, 0) == WORD && pointer)
        follow(search, step->to, NULL, pointer, visit->name, "a pointer that is reached from ");
}

static void take_steps(struct search *search, const struct visit *visit) {
    const struct kiln_omp_plan *plan = search->plan;
    for (const struct kiln_omp_step *step = plan->steps; step < plan->steps + plan->step_count; step++)
        if (step->from == visit->node && visit->mapping)
            search_mapping(search, step, visit->base, visit->mapping);
        else if (step->from == visit->node)
            search_unmapped(search, step, visit);
}

/* For bytes that the region sees as the host has them. */
static struct mapping unchanged(char *begin, size_t size, const char *name) {
    return (struct mapping){begin, size, .copy = begin, .name = name};
}

static void start_at_variable(struct search *search, const struct kiln_omp_step *step) {
    struct mapping own = unchanged(step->variable, step->variable_size, step->name);
    struct mapping *mapping = step->variable_size ? &own : table_find(search->device, step->variable, 0);
    if (mapping)
        search_mapping(search, step, step->variable, mapping);
}

static void start_at_argument(struct search *search, uint32_t node, const struct item *item) {
    if (item->type & MAP_PRIVATE_COPY) {
        struct mapping own = unchanged(item->begin, item->type & MAP_TO ? item->size : 0, item->name);
        take_steps(search, &(struct visit){.node = node, .base = item->base, .mapping = &own});
    } else if (item->mapping) {
        add_visit(search, node, item->base, item->mapping, NULL);
    } else if (search->plan->uses[node] & KILN_OMP_FOLLOWS) {
        follow(search, node, NULL, item->base, item->name, "");
    }
}

bool steps_start_at(const struct kiln_omp_plan *plan, uint32_t node) {
    for (uint64_t i = 0; i < plan->step_count; i++)
        if (plan->steps[i].from == node)
            return true;
    return false;
}

/* The stream has nothing left to do with the word. The host device's is in reach, and a region may have thousands. */
static void copy_word(struct device *device, void *to, const void *from) {
    if (device->is_host)
        memcpy(to, from, WORD);
    else
        kiln_copy(device->stream, to, from, WORD);
}

struct stray *strays_attach(struct device *device, const struct kiln_omp_plan *plan, struct items items) {
    bool would_fault =
        device->info.features & KILN_FEATURE_GPU && !(device->info.features & KILN_FEATURE_ORDINARY_MEMORY);
    if (would_fault || !device->mappings)
        return NULL;
    if (device->copies_changed) {
        tdestroy(device->searched, free);
        device->searched = NULL;
        device->copies_changed = device->met_unattached = false;
    }
    struct search search = {.device = device, .plan = plan};
    uint32_t node = 0;
    EACH_ITEM(item, items) {
        if (!(item->type & MAP_IS_ARGUMENT))
            continue;
        if (steps_start_at(plan, node))
            start_at_argument(&search, node, item);
        else if (item->type & MAP_BY_VALUE && plan->uses[node] & KILN_OMP_FOLLOWS)
            follow(&search, KILN_OMP_NO_NODE, NULL, item->base, item->name, "");
        node++;
    }
    for (const struct kiln_omp_step *step = plan->steps; step < plan->steps + plan->step_count; step++)
        if (step->variable)
            start_at_variable(&search, step);
    while (search.work) {
        const struct visit *visit = search.work;
        search.work = visit->next;
        take_steps(&search, visit);
    }
    tdestroy(search.seen, free);
    if (search.strays)
        wait_for(device);
    for (const struct stray *stray = search.strays; stray; stray = stray->next)
        copy_word(device, stray->place, &stray->value);
    device->copies_changed |= search.strays != NULL; /* the next region must find them again */
    return search.strays;
}

/* The region may have stored another pointer there, by way of another argument. */
void strays_detach(struct device *device, struct stray *strays) {
    if (!strays)
        return;
    wait_for(device);
    for (struct stray *stray = strays; stray; stray = stray->next)
        copy_word(device, &stray->value_after, stray->place);
    wait_for(device);
    for (struct stray *stray; (stray = strays); free(stray)) {
        strays = stray->next;
        if (stray->value_after == stray->value)
            copy_word(device, stray->place, &stray->host_value);
    }
}
