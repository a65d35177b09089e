/* A region has one address for a struct or an array, so all that it reads there must lie in one allocation. For
 * map(s->length, s->values[0:n]), the item for the length grows to hold the pointer too. */
#include "openmp/maps.h"

struct span {
    char *begin, *end;
};

static void include(struct span *span, char *begin, char *end) {
    span->begin = begin < span->begin ? begin : span->begin;
    span->end = end > span->end ? end : span->end;
}

static bool is_part(const struct item *item) {
    return (int64_t)item->size > 0 && item->begin && !(item->type & (MAP_BY_VALUE | MAP_PRIVATE_COPY));
}

static bool is_held(struct device *device, struct items items, const char *place) {
    EACH_ITEM(item, items)
        if (is_part(item) && (uintptr_t)place - (uintptr_t)item->begin < item->size)
            return true;
    return table_find(device, place, sizeof(void *));
}

/* The bytes between are not copied, and would pass for present. So only a region, during which nothing else is
 * mapped, takes in the links of earlier constructs. */
static struct span span_for(struct device *device, struct items items, const struct item *part,
                            bool is_region) {
    struct span span = {part->begin, part->begin + part->size}, kept;
    if (is_region && holders_span(device, part->base, &kept.begin, &kept.end))
        include(&span, kept.begin, kept.end);
    for (const struct item *item = items.at; item < items.at + items.own; item++) {
        if (item->holder && item->holder == part->base && !is_held(device, items, item->pointer))
            include(&span, item->pointer, item->pointer + sizeof(void *));
        /* Up to 21, clang does not join the members in map(a->next->x, a->next->y). */
        if (item->pointer && item->pointer == part->pointer && is_part(item))
            include(&span, item->begin, item->begin + item->size);
    }
    if ((size_t)(span.end - span.begin) == part->size)
        return span;
    for (const struct item *item = part; item < items.at + items.own; item++)
        if (item->base == part->base && is_part(item))
            include(&span, item->begin, item->begin + item->size);
    return span;
}

/* The whole takes the part's place, since it must be reserved first. */
void items_widen(struct device *device, struct items *items, bool is_region) {
    for (size_t i = 0; i < items->own; i++) {
        struct item part = items->at[i];
        if (!is_part(&part))
            continue;
        struct span span = span_for(device, *items, &items->at[i], is_region);
        size_t size = span.end - span.begin;
        if (size == part.size || table_find(device, span.begin, size) ||
            memory_is_shared(device, span.begin, size))
            continue;
        uint64_t own_bits = MAP_IS_ARGUMENT | MAP_GIVES_ADDRESS;
        items->at[i] = (struct item){part.base, span.begin, size, part.type & (own_bits | MAP_PRESENT),
                                     .name = part.name};
        part.type &= ~own_bits;
        items_add(items, part);
    }
}
