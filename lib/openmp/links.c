/* map(a->next->v[0:n]) is of no use to a region that cannot read a->next and a->next->v. Each of those is a link.
 * Clang up to 21 maps them as items, and later ones leave that to kiln_omp_path. This gives both lists one form:
 * an item for each link, which maps nothing and only attaches. holders.c finds the links a place.
 */
#include "openmp/maps.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* ---- From kiln_omp_path ---- */

/* The array ends with a link that has no place. */
KILN_API void *kiln_omp_path(uint64_t count, ...) {
    struct link *links = allocate_or_fail(count + 1, sizeof *links);
    va_list args;
    va_start(args, count);
    for (uint64_t i = 0; i < count; i++) {
        links[i].base = va_arg(args, void *);
        links[i].place = va_arg(args, void *);
    }
    va_end(args);
    return links;
}

void clauses_free_paths(const struct clauses *clauses) {
    for (int32_t i = 0; clauses->is_entered && i < clauses->count; i++)
        if (clauses->types[i] & KILN_OMP_HAS_PATH)
            free(clauses->bases[i]);
}

static void read_path(struct items *items, size_t index, const struct link *link) {
    size_t previous = 0;
    for (; link[1].place; link++, previous = items->count)
        items_add(items, (struct item){.base = link[1].base,
                                       .begin = link[1].place,
                                       .type = MAP_ONLY_ATTACHES,
                                       .pointer = link->place,
                                       .holder = link->base,
                                       .previous = previous,
                                       .leads_on = true});
    struct item *last = &items->at[index];
    last->pointer = link->place;
    last->holder = link->base;
    last->previous = previous;
    memcpy(&last->base, link->place, sizeof last->base);
}

/* ---- From the items of clang up to 21 ---- */

static struct item *parent_of(struct items items, const struct item *item) {
    size_t parent = item->type >> MEMBER_SHIFT;
    return parent && parent <= items.count ? &items.at[parent - 1] : NULL;
}

/* Clang adds an item for "rows[i]" or "s->inner.v" before their sections. One for "p" or "s->v" is the user's. */
static bool is_added_for(const struct item *item, const struct item *section) {
    if (item->begin != section->pointer || item->size != sizeof(void *))
        return false;
    if (item->pointer && !(item->type & (MAP_TO | MAP_FROM | MAP_DELETE)))
        return true;
    const char *name = name_start(item->name), *whole = name_start(section->name);
    int length = name_length(item->name), members = 0;
    if (!length || strncmp(name, whole, length) != 0 || (whole[length] != '[' && whole[length] != '-'))
        return false;
    for (int i = 0; i < length; i++)
        members += name[i] == '.' || name[i] == '>';
    return name[length - 1] == ']' || members > 1;
}

static void map_nothing(struct item *item) {
    item->size = 0;
    item->type = (item->type & (MAP_IS_ARGUMENT | MAP_GIVES_ADDRESS)) | MAP_ONLY_ATTACHES;
}

/* Whether clang lists the struct only for the sake of its links. */
static bool has_only_links(struct items items, const struct item *parent) {
    bool has_members = false;
    EACH_ITEM(item, items) {
        if (parent_of(items, item) != parent)
            continue;
        if (!item->pointer && !item->leads_on)
            return false;
        has_members = true;
    }
    return has_members && !(parent->type & (MAP_TO | MAP_FROM | MAP_DELETE));
}

static void read_members(struct items items) {
    for (size_t i = 1; i < items.count; i++) {
        struct item *item = &items.at[i], *before = item - 1, *parent = parent_of(items, item);
        if (!(item->type & MAP_ATTACHES))
            continue;
        before->leads_on = before != parent && is_added_for(before, item);
        item->holder = before->leads_on ? before->base : parent ? parent->base : NULL;
        item->previous = before->leads_on && before->pointer ? i : 0;
    }
    EACH_ITEM(item, items)
        if (item->leads_on || has_only_links(items, item)) /* a struct comes before its members */
            map_nothing(item);
}

void items_find_links(const struct clauses *clauses, struct items *items) {
    read_members(*items);
    for (int32_t i = 0; clauses->is_entered && i < clauses->count; i++)
        if (clauses->types[i] & KILN_OMP_HAS_PATH)
            read_path(items, i, clauses->bases[i]);
}
