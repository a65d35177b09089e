/* From clang's arrays, and the mappers of the user's, to one list of items. */
#include "openmp/maps.h"

#include <string.h>

typedef void mapper(void *items, void *base, void *begin, int64_t size, int64_t type, const char *name);

static void add_item(struct items *items, char *base, char *begin, int64_t size, int64_t type,
                     const char *name) {
    size = type & MAP_ONLY_ATTACHES ? 0 : size;
    struct item item = {base, begin, (size_t)size, (uint64_t)type, .name = name};
    if (type & (MAP_ATTACHES | MAP_ONLY_ATTACHES) && base) {
        item.pointer = base;
        memcpy(&item.base, base, sizeof item.base);
    }
    items_add(items, item);
}

KILN_API void __tgt_push_mapper_component(void *items, void *base, void *begin, int64_t size, int64_t type,
                                          const char *name) {
    add_item(items, base, begin, size, type & ~(int64_t)(MAP_IS_ARGUMENT | MAP_GIVES_ADDRESS), name);
}

KILN_API int64_t __tgt_mapper_num_components(void *items) {
    return (int64_t)((struct items *)items)->count;
}

struct items items_read(const struct clauses *clauses) {
    struct items items = {0};
    for (int32_t i = 0; i < clauses->count; i++) {
        /* A path is read later, and is gone by the end of `target data`. */
        bool has_no_base = clauses->types[i] & (clauses->is_entered ? KILN_OMP_HAS_PATH : MAP_ONLY_ATTACHES);
        add_item(&items, has_no_base ? NULL : clauses->bases[i], clauses->begins[i], clauses->sizes[i],
                 clauses->types[i], clauses->names ? clauses->names[i] : NULL);
    }
    items_find_links(clauses, &items);
    items.own = items.count;
    for (int32_t i = 0; clauses->mappers && i < clauses->count; i++) {
        if (!clauses->mappers[i] || clauses->sizes[i] <= 0 || items.at[i].type & MAP_ONLY_ATTACHES)
            continue;
        mapper *expand;
        memcpy(&expand, &clauses->mappers[i], sizeof expand);
        expand(&items, clauses->bases[i], clauses->begins[i], clauses->sizes[i], clauses->types[i],
               items.at[i].name);
        items.at[i].size = 0; /* it only names what the mapper maps */
        items.at[i].type &= ~(uint64_t)(MAP_IMPLICIT | MAP_DELETE);
    }
    return items;
}
