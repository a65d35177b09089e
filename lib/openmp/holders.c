/* A place on the device for each link of map(a->next->v[0:n]), whatever is mapped before or after the section.
 *
 * A link that lies in a mapping is attached there. The others lie in a proxy for their struct or array, which has
 * nothing but links. It is not in the table, so it overlaps nothing, counts no references, and gives way when the
 * program maps the struct itself. To that end the path is kept for as long as its section is mapped.
 * A region may store to a link, as when it swaps two buffers. That value goes with the link from place to place.
 */
#include "openmp/maps.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* With more paths, a construct that only moves data leaves them to whatever next needs an address on the device.
 * Otherwise a loop that maps rows would take quadratic time. */
enum { FEW_PATHS = 64 };

struct path {
    struct path *newer, *older; /* where two disagree about a pointer, the newer is right */
    struct path **owner, *next; /* the list that it ends with */
    struct mapping *section;    /* or NULL */
    const char *name;
    const struct link *stranded; /* one whose struct is mapped in a part that lacks it, or NULL */
    size_t count;
    struct link links[];
};

/* A struct or array that has links. */
struct holder {
    char *base, *begin, *end;
    size_t links;
    bool is_reached;       /* as an argument, or from a link; it needs no memory before */
    struct mapping *proxy; /* or NULL */
};

struct holders {
    struct path *oldest, *newest;
    size_t count;
    void *paths, *by_base;           /* trees */
    struct path *of_region;          /* the present one's */
    struct path *unowned;            /* to sections without a mapping, such as empty ones */
    uintptr_t low, high;             /* around all the holders so far */
    bool is_due;                     /* something has changed since the links were attached */
    bool may_be_written;             /* any link, by a region */
    bool has_unmapped, has_stranded; /* links, at that time */
};

static void *found(void *node) {
    return node ? *(void **)node : NULL;
}

static void insert(struct device *device, void *key, void **tree,
                   int (*compare)(const void *, const void *)) {
    if (!tsearch(key, tree, compare))
        fail_at(device->place, "the host has no memory left for OpenMP's tables");
}

/* ---- Holders ---- */

static int compare_holders(const void *left, const void *right) {
    uintptr_t a = (uintptr_t)((const struct holder *)left)->base,
              b = (uintptr_t)((const struct holder *)right)->base;
    return (a > b) - (a < b);
}

static struct holder *find_holder(struct device *device, const void *base) {
    struct holder key = {.base = (char *)base};
    return device->holders ? found(tfind(&key, &device->holders->by_base, compare_holders)) : NULL;
}

static void add_link(struct device *device, struct link link) {
    struct holder *holder = find_holder(device, link.base);
    char *end = link.place + sizeof(void *);
    if (!holder) {
        holder = allocate_or_fail(1, sizeof *holder);
        *holder = (struct holder){.base = link.base, .begin = link.place, .end = end};
        insert(device, holder, &device->holders->by_base, compare_holders);
    }
    holder->links++;
    holder->begin = link.place < holder->begin ? link.place : holder->begin;
    holder->end = end > holder->end ? end : holder->end;
    struct holders *all = device->holders;
    uintptr_t low = (uintptr_t)(link.base < link.place ? link.base : link.place),
              high = (uintptr_t)(link.base < end ? end : link.base + 1);
    all->low = !all->low || low < all->low ? low : all->low;
    all->high = high > all->high ? high : all->high;
}

static void drop_link(struct device *device, struct link link) {
    struct holder *holder = find_holder(device, link.base);
    if (--holder->links)
        return;
    tdelete(holder, &device->holders->by_base, compare_holders);
    mapping_free(device, holder->proxy);
    free(holder);
}

struct mapping *holders_find(struct device *device, const void *base) {
    const struct holder *holder = find_holder(device, base);
    return holder ? holder->proxy : NULL;
}

bool holders_span(struct device *device, const void *base, char **begin, char **end) {
    const struct holder *holder = find_holder(device, base);
    if (holder)
        *begin = holder->begin, *end = holder->end;
    return holder;
}

/* ---- Paths ---- */

static int compare_paths(const void *left, const void *right) {
    const struct path *a = left, *b = right;
    if (a->owner != b->owner)
        return (uintptr_t)a->owner < (uintptr_t)b->owner ? -1 : 1;
    if (a->count != b->count)
        return a->count < b->count ? -1 : 1;
    return memcmp(a->links, b->links, a->count * sizeof *a->links);
}

static void take_out(struct holders *holders, const struct path *path) {
    *(path->older ? &path->older->newer : &holders->oldest) = path->newer;
    *(path->newer ? &path->newer->older : &holders->newest) = path->older;
}

static void put_last(struct holders *holders, struct path *path) {
    path->older = holders->newest;
    path->newer = NULL;
    *(path->older ? &path->older->newer : &holders->oldest) = path;
    holders->newest = path;
    holders->is_due = true;
}

static void keep_path(struct device *device, struct items items, const struct item *last, bool is_region) {
    if (!device->holders)
        device->holders = allocate_or_fail(1, sizeof *device->holders);
    struct holders *holders = device->holders;
    size_t count = 1;
    for (const struct item *item = last; item->previous; item = &items.at[item->previous - 1])
        count++;
    struct path *path = allocate_or_fail(1, sizeof *path + count * sizeof *path->links);
    *path = (struct path){.section = last->mapping, .name = last->name, .count = count};
    path->owner = is_region ? &holders->of_region : last->mapping ? &last->mapping->paths : &holders->unowned;
    for (const struct item *item = last; count--; item = count ? &items.at[item->previous - 1] : NULL)
        path->links[count] = (struct link){item->holder, item->pointer, item->base};

    struct path *same = found(tfind(path, &holders->paths, compare_paths));
    if (same) {
        free(path);
        take_out(holders, same);
        put_last(holders, same);
        return;
    }
    insert(device, path, &holders->paths, compare_paths);
    put_last(holders, path);
    holders->count++;
    path->next = *path->owner;
    *path->owner = path;
    for (size_t i = 0; i < path->count; i++)
        if (path->links[i].base)
            add_link(device, path->links[i]);
}

static void drop_paths(struct device *device, struct path **owner) {
    struct holders *holders = device->holders;
    for (struct path *path; (path = *owner); free(path)) {
        *owner = path->next;
        tdelete(path, &holders->paths, compare_paths);
        take_out(holders, path);
        holders->count--;
        holders->is_due = true;
        for (size_t i = 0; i < path->count; i++)
            if (path->links[i].base)
                drop_link(device, path->links[i]);
    }
    if (!holders->count) {
        free(holders);
        device->holders = NULL;
    }
}

static struct mapping *mapping_with(struct device *device, const char *place) {
    struct mapping *mapping = table_find(device, place, sizeof(void *));
    return mapping && mapping_holds(mapping, place, sizeof(void *)) ? mapping : NULL;
}

static bool lacks_link(struct device *device, struct items items, const struct item *item) {
    for (; item; item = item->previous ? &items.at[item->previous - 1] : NULL)
        if (item->holder && !mapping_with(device, item->pointer) &&
            !memory_is_shared(device, item->pointer, sizeof(void *)))
            return true;
    return false;
}

/* The end of a construct may not name the links, so all that it can be known by is this. */
static bool is_unowned_section(struct device *device, const struct item *item) {
    return !item->mapping && !(item->type & (MAP_ONLY_ATTACHES | MAP_GIVES_ADDRESS)) &&
           (!item->size || memory_is_shared(device, item->begin, item->size));
}

/* Many regions map a sum or the like, which is no reason to go through all the paths. */
static bool may_be_holder(struct device *device, const struct mapping *mapping) {
    const struct holders *holders = device->holders;
    uintptr_t begin = (uintptr_t)mapping->begin;
    return holders->has_unmapped && ((begin < holders->high && begin + mapping->size > holders->low) ||
                                     find_holder(device, mapping->base));
}

void holders_enter(struct device *device, struct items items, bool is_region) {
    EACH_ITEM(item, items) {
        if (item->pointer && !item->leads_on && lacks_link(device, items, item))
            keep_path(device, items, item, is_region);
        if (device->holders && item->mapping && item->mapping->made_by == device->constructs)
            device->holders->is_due |= may_be_holder(device, item->mapping);
        device->unowned_sections += !is_region && is_unowned_section(device, item);
    }
}

void holders_exit(struct device *device, struct items items) {
    EACH_ITEM(item, items)
        if (device->unowned_sections && is_unowned_section(device, item))
            device->unowned_sections--;
    if (device->holders && !device->unowned_sections)
        drop_paths(device, &device->holders->unowned);
}

void holders_end_region(struct device *device) {
    if (device->holders)
        drop_paths(device, &device->holders->of_region);
}

/* ---- Attaching ---- */

void holders_mark(struct device *device) {
    const struct holders *holders = device->holders;
    for (const struct path *path = holders && holders->is_due ? holders->oldest : NULL; path;
         path = path->newer)
        for (size_t i = 0; i < path->count; i++) {
            struct mapping *mapping = mapping_with(device, path->links[i].place);
            if (mapping)
                mapping->holds_link = true;
        }
}

static void mark_reached(struct device *device, struct holder *holder) {
    device->holders->is_due |= !holder->is_reached;
    holder->is_reached = true;
}

/* How many attachments to go through, for a mapping or a proxy that is about to go. */
static size_t links_to_save(struct device *device, const struct mapping *from) {
    return device->holders->may_be_written && from && from->attachments ? from->size / sizeof(void *) + 1 : 0;
}

static struct mapping *proxy_for(struct device *device, struct holder *holder, const char *name) {
    size_t size = holder->end - holder->begin;
    if (holder->proxy && holder->proxy->size == size)
        return holder->proxy;
    struct mapping *old = holder->proxy;
    struct mapping *mapping = holder->proxy = allocate_or_fail(1, sizeof *mapping);
    *mapping = (struct mapping){holder->begin, size, holder->base, .name = name, .is_lasting = true};
    table_allocate(device, mapping);
    if (!mapping->copy)
        fail_at(device->place, "cannot map '%.*s': %s", NAME_OF(name), kiln_last_error());
    for (size_t i = 0; i < links_to_save(device, old); i++)
        if (old->attachments[i].place)
            mapping_hand_over(device, mapping, old, old->attachments[i].place);
    mapping_free(device, old);
    return mapping;
}

static void forget(struct device *device, struct mapping *mapping) {
    device->holders->is_due |= mapping->holds_link;
    for (size_t i = 0; mapping->holds_link && i < links_to_save(device, mapping); i++) {
        char *place = mapping->attachments[i].place;
        struct holder *holder = place ? find_holder(device, mapping->attachments[i].holder) : NULL;
        if (holder && holder->begin <= place && place < holder->end)
            mapping_hand_over(device, proxy_for(device, holder, mapping->name), mapping, place);
    }
    drop_paths(device, &mapping->paths);
}

void holders_unmap(struct device *device, struct mapping *mapping) {
    if (device->holders)
        forget(device, mapping);
    table_remove(device, mapping);
}

/* For a link that has just been attached. */
static void take_from_proxy(struct device *device, struct mapping *to, const struct link *link) {
    struct mapping *proxy = holders_find(device, link->base);
    if (!proxy || proxy == to || !mapping_holds(proxy, link->place, sizeof(void *)))
        return;
    const struct attachment *old = mapping_attachment(proxy, link->place),
                            *now = mapping_attachment(to, link->place);
    if (!old || !now)
        return;
    if (device->holders->may_be_written && old->value == now->value)
        mapping_hand_over(device, to, proxy, link->place);
    mapping_detach(proxy, link->place);
}

/* What the device has of the link's struct or array, or NULL. */
static struct mapping *locate(struct device *device, struct path *path, const struct link *link,
                              bool is_reached) {
    struct mapping *mapping = mapping_with(device, link->place);
    if (mapping)
        mapping->holds_link = true;
    if (mapping || !link->base || memory_is_shared(device, link->place, sizeof(void *)))
        return mapping;
    device->holders->has_unmapped = true;
    if ((mapping = table_find_base(device, link->base))) {
        mapping->holds_link = device->holders->has_stranded = true;
        path->stranded = path->stranded ? path->stranded : link;
        return mapping;
    }
    struct holder *holder = find_holder(device, link->base);
    if (is_reached)
        mark_reached(device, holder);
    return holder->is_reached ? proxy_for(device, holder, path->name) : NULL;
}

/* By the time that it is mapped, the link's place may have another pointer, or belong to another object. */
static bool is_current(struct device *device, const struct mapping *mapping, const struct link *link) {
    if (!mapping_holds(mapping, link->place, sizeof(void *)))
        return false;
    const struct attachment *attachment = mapping_attachment(mapping, link->place);
    return (attachment && attachment->host_value == link->value) ||
           mapping == holders_find(device, link->base) ||
           memcmp(link->place, &link->value, sizeof link->value) == 0;
}

static void attach_path(struct device *device, struct path *path) {
    path->stranded = NULL;
    struct mapping *from = locate(device, path, path->links, false), *to;
    for (const struct link *link = path->links, *end = link + path->count; link < end; link++, from = to) {
        to = link + 1 < end ? locate(device, path, link + 1, from) : path->section;
        if (!from || !is_current(device, from, link))
            continue;
        char *value = to ? mapping_translate(to, link->value) : link->value;
        mapping_attach(device, from, (struct attachment){link->place, value, link->value, link->base});
        take_from_proxy(device, from, link);
    }
}

void holders_settle(struct device *device) {
    for (struct holders *holders = device->holders; holders && holders->is_due;) {
        holders->is_due = holders->has_unmapped = holders->has_stranded = false;
        for (struct path *path = holders->oldest; path; path = path->newer)
            attach_path(device, path);
    }
}

static bool needs_proxy(struct device *device, const struct item *item) {
    return item->type & (MAP_IS_ARGUMENT | MAP_GIVES_ADDRESS) && !item->size &&
           !(item->type & (MAP_BY_VALUE | MAP_PRIVATE_COPY)) && find_holder(device, item->base) &&
           !table_find_base(device, item->base) && !table_find(device, item->begin, 0);
}

void holders_attach(struct device *device, struct items items, bool is_region) {
    if (!device->holders)
        return;
    bool needs_addresses = is_region;
    EACH_ITEM(item, items) {
        needs_addresses |= (item->type & MAP_GIVES_ADDRESS) != 0;
        if (needs_proxy(device, item))
            mark_reached(device, find_holder(device, item->base));
    }
    if (needs_addresses || device->holders->count <= FEW_PATHS)
        holders_settle(device);
    EACH_ITEM(item, items)
        if (needs_proxy(device, item) && holders_find(device, item->base))
            item->mapping = holders_find(device, item->base);
}

void holders_note_writes(struct device *device, const struct kiln_omp_plan *plan, struct items items) {
    const uint8_t *use = plan->uses;
    EACH_ITEM(item, items)
        if (device->holders && item->type & MAP_IS_ARGUMENT && *use++ & KILN_OMP_MAY_WRITE && item->mapping)
            device->holders->may_be_written |= item->mapping->attachments != NULL;
}

/* ---- Links without a place ---- */

/* Whether the steps from the node read each link from that one to the last. */
static bool may_read(const struct kiln_omp_plan *plan, uint32_t node, const struct link *link,
                     const struct link *last) {
    int64_t offset = link->place - link->base;
    for (const struct kiln_omp_step *step = plan->steps; step < plan->steps + plan->step_count; step++)
        if (step->from == node && step->low <= offset && offset <= step->high &&
            (!step->stride || (offset - step->anchor) % step->stride == 0) &&
            (link == last || (step->to != KILN_OMP_NO_NODE && may_read(plan, step->to, link + 1, last))))
            return true;
    return false;
}

static bool may_read_stranded(const struct kiln_omp_plan *plan, struct items items, const struct path *path) {
    uint32_t node = 0;
    EACH_ITEM(item, items) {
        if (!(item->type & MAP_IS_ARGUMENT))
            continue;
        for (const struct link *link = path->links; link <= path->stranded; link++)
            if (link->base && item->base == link->base && may_read(plan, node, link, path->stranded))
                return true;
        node++;
    }
    return false;
}

void holders_check(struct device *device, const struct kiln_omp_plan *plan, struct items items) {
    const struct holders *holders = device->holders;
    for (const struct path *path = holders && holders->has_stranded ? holders->oldest : NULL; path;
         path = path->newer)
        if (path->stranded && may_read_stranded(plan, items, path))
            fail_at(device->place,
                    "'%.*s' is on %s without the pointer beside it that leads to '%.*s'; map both in one "
                    "directive",
                    NAME_OF(table_find_base(device, path->stranded->base)->name), device->info.id,
                    NAME_OF(path->name));
}
