/* Entering and leaving a data environment, as section 2.21.7.1 of OpenMP 5.1 has it. A construct counts a mapping
 * once, however many of its items lie in it, so their order does not matter. */
#include "openmp/maps.h"

#include <stdio.h>
#include <stdlib.h>

static bool is_mapped(const struct item *item) {
    return !(item->type & (MAP_BY_VALUE | MAP_PRIVATE_COPY));
}

_Noreturn static void fail_overlap(struct device *device, const struct item *item,
                                   const struct mapping *mapping) {
    char origin[64] = "";
    if (place_line(mapping->place))
        snprintf(origin, sizeof origin, ", from line %ld", place_line(mapping->place));
    fail_at(device->place,
            "'%.*s' (%zu bytes) overlaps '%.*s' (%zu bytes%s), which is on %s already but does not hold all "
            "of it",
            NAME_OF(item->name), item->size, NAME_OF(mapping->name), mapping->size, origin, device->info.id);
}

/* An implicit map takes whatever part of its variable is there. */
static struct mapping *find_section(struct device *device, const struct item *item) {
    if ((int64_t)item->size < 0 || !item->begin)
        fail_at(device->place, item->begin ? "'%.*s' has a negative length" : "'%.*s' is at a null pointer",
                NAME_OF(item->name));
    struct mapping *mapping = table_find(device, item->begin, item->size);
    if (mapping && !mapping_holds(mapping, item->begin, item->size) && !(item->type & MAP_IMPLICIT))
        fail_overlap(device, item, mapping);
    return mapping;
}

static void check_presence(struct device *device, const struct item *item) {
    if (!item->mapping && item->type & MAP_PRESENT && !memory_is_unified())
        fail_at(device->place, "'%.*s' must be present on %s, and is not", NAME_OF(item->name),
                device->info.id);
}

static bool counts(struct device *device, const struct item *item) {
    struct mapping *mapping = item->mapping;
    if (!mapping || mapping->is_lasting || mapping->counted_by == device->constructs)
        return false;
    mapping->counted_by = device->constructs;
    return true;
}

void maps_reserve(struct device *device, struct items items) {
    variables_catch_up(device);
    EACH_ITEM(item, items) {
        if (!is_mapped(item) || !item->size)
            continue;
        item->mapping = find_section(device, item);
        check_presence(device, item);
        if (!item->mapping && !memory_is_shared(device, item->begin, item->size)) {
            item->mapping = table_add(device, item->base, item->begin, item->size, item->name);
            item->mapping->copy = variables_find_link(device, item->begin, item->size);
        }
        if (counts(device, item))
            item->mapping->references++;
    }
    EACH_ITEM(item, items)
        if (is_mapped(item) && !item->size) {
            item->mapping = table_find_pointer(device, item->begin);
            check_presence(device, item);
        }
}

void *item_on_device(const struct item *item) {
    return item->mapping ? mapping_translate(item->mapping, item->base) : item->base;
}

/* A region may have moved the pointer, and a new section may get the address of the last one. */
static void forget_attachment(struct mapping *holder, const char *place) {
    if (holder && mapping_holds(holder, place, sizeof(void *)) && mapping_attachment(holder, place))
        mapping_detach(holder, place);
}

void maps_enter(struct device *device, struct items items) {
    EACH_ITEM(item, items) {
        struct mapping *mapping = item->mapping;
        if (mapping && !mapping->copy)
            table_allocate(device, mapping);
        if (mapping && !mapping->copy)
            fail_at(device->place, "cannot map '%.*s': %s", NAME_OF(item->name), kiln_last_error());
        if (mapping && item->type & MAP_TO &&
            (mapping->made_by == device->constructs || item->type & MAP_ALWAYS))
            mapping_upload(device, mapping, item->begin, item->size);
    }
    EACH_ITEM(item, items) {
        struct mapping *holder = item->pointer ? table_find(device, item->pointer, sizeof(void *)) : NULL;
        if (item->pointer && item->mapping && item->mapping->made_by == device->constructs) {
            forget_attachment(holder, item->pointer);
            forget_attachment(holders_find(device, item->holder), item->pointer);
        }
        if (holder && mapping_holds(holder, item->pointer, sizeof(void *)))
            mapping_attach(
                device, holder,
                (struct attachment){item->pointer, item_on_device(item), item->base, item->holder});
    }
}

void maps_find(struct device *device, struct items items) {
    variables_catch_up(device);
    EACH_ITEM(item, items) {
        if (is_mapped(item))
            item->mapping =
                item->size && item->begin ? find_section(device, item) : table_find(device, item->begin, 0);
        check_presence(device, item);
    }
}

/* A section without elements counts no reference, but it can name a mapping to delete. */
void maps_exit(struct device *device, struct items items) {
    device->constructs++;
    EACH_ITEM(item, items) {
        if (item->size && counts(device, item) && item->mapping->references)
            item->mapping->references--;
        if (item->mapping && item->type & MAP_DELETE)
            item->mapping->references = 0;
    }
    EACH_ITEM(item, items) {
        struct mapping *mapping = item->mapping;
        if (mapping && item->type & MAP_FROM &&
            ((!mapping->references && !mapping->is_lasting) || item->type & MAP_ALWAYS))
            mapping_download(device, mapping, item->begin, item->size);
    }
    /* Only the first of the items that share a mapping keeps it, to remove it. */
    device->constructs++;
    EACH_ITEM(item, items) {
        struct mapping *mapping = item->mapping;
        if (mapping &&
            (mapping->references || mapping->is_lasting || mapping->counted_by == device->constructs))
            item->mapping = NULL;
        else if (mapping)
            mapping->counted_by = device->constructs;
    }
    EACH_ITEM(item, items)
        if (item->mapping)
            holders_unmap(device, item->mapping);
}
