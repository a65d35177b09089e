/* The map clauses of one construct. */
#ifndef KILN_OPENMP_MAPS_H
#define KILN_OPENMP_MAPS_H

#include "openmp/table.h"

/* The bits of clang's map types. */
enum {
    MAP_TO = 1,
    MAP_FROM = 2,
    MAP_ALWAYS = 4,
    MAP_DELETE = 8,
    MAP_ATTACHES = 0x10, /* the base is the address of a pointer, which leads to the section */
    MAP_IS_ARGUMENT = 0x20,
    MAP_GIVES_ADDRESS = 0x40, /* use_device_ptr */
    MAP_PRIVATE_COPY = 0x80,
    MAP_BY_VALUE = 0x100,
    MAP_IMPLICIT = 0x200,
    MAP_CLOSE = 0x400,
    MAP_PRESENT = 0x1000,
    MAP_ONLY_ATTACHES = 0x4000, /* as MAP_ATTACHES, but the section is another item */
};
enum { MEMBER_SHIFT = 48 }; /* above it, one more than the index of the struct that the item is a member of */

/* As clang passes them. */
struct clauses {
    int32_t count;
    void **bases, **begins;
    const int64_t *sizes, *types;
    const char *const *names; /* or NULL */
    void *const *mappers;     /* or NULL */
    bool is_entered;          /* the construct maps them, and does not only find them */
};

/* A pointer on the way to a section. */
struct link {
    char *base; /* of the struct or array that has it; NULL if it is a variable */
    char *place, *value;
};

struct item {
    char *base, *begin;
    size_t size;
    uint64_t type;
    const char *name;
    char *pointer;           /* the place of the one that is attached, or NULL */
    char *holder;            /* the base of that pointer's link, or NULL */
    size_t previous;         /* one more than the index of the item with the link before it, or 0 */
    bool leads_on;           /* to another link, and not to a section */
    struct mapping *mapping; /* NULL if it needs none, or there is none */
};

/* The first items are the clauses' own; their links follow, and then what their mappers map. */
struct items {
    struct item *at;
    size_t count, room;
    size_t own; /* how many there are before those of the mappers */
};

#define EACH_ITEM(item, items) for (struct item *item = (items).at; item < (items).at + (items).count; item++)

struct items items_read(const struct clauses *clauses);
void items_add(struct items *items, struct item item);
/* The text of the list item, such as "a[0:n]", for "%.*s". */
#define NAME_OF(name) name_length(name), name_start(name)
int name_length(const char *name);
const char *name_start(const char *name);

/* Finds or adds each item's mapping, and counts the reference. New ones have no memory yet. */
void maps_reserve(struct device *device, struct items items);
/* Gives those memory, copies to the device, and attaches pointers. */
void maps_enter(struct device *device, struct items items);
/* Finds each item's mapping, for a construct that ends what another began. */
void maps_find(struct device *device, struct items items);
/* Drops the references, copies back, and removes the mappings that have none left. */
void maps_exit(struct device *device, struct items items);
/* The address of the item's base on the device. It is the host's if nothing is mapped there. */
void *item_on_device(const struct item *item);

/* ---- links.c ---- */

void items_find_links(const struct clauses *clauses, struct items *items);
/* Each construct must call it once, whether or not it has a device. */
void clauses_free_paths(const struct clauses *clauses);

/* ---- widen.c ---- */

/* Before maps_reserve. Makes the parts of a struct or array that the construct maps one item, with its links. */
void items_widen(struct device *device, struct items *items, bool is_region);

/* ---- holders.c ---- */

/* After maps_reserve. Keeps the paths that have a link outside the mappings. A region's last only as long as it. */
void holders_enter(struct device *device, struct items items, bool is_region);
/* Sets `holds_link` in the mappings that are new. */
void holders_mark(struct device *device);
/* After maps_enter. Attaches the links, and gives each item that needs an address its proxy, if it has one. */
void holders_attach(struct device *device, struct items items, bool is_region);
/* After that, for a region. */
void holders_note_writes(struct device *device, const struct kiln_omp_plan *plan, struct items items);
/* Before maps_exit, for a construct that is no region. */
void holders_exit(struct device *device, struct items items);
void holders_end_region(struct device *device);
/* The bytes that the kept links of a struct or array span. False if it has none. */
bool holders_span(struct device *device, const void *base, char **begin, char **end);
/* Ends the program if the region may read a link for which there is no place. */
void holders_check(struct device *device, const struct kiln_omp_plan *plan, struct items items);

/* ---- strays.c ---- */

/* Whether a region reads a pointer that it may follow from what that argument points to. */
bool steps_start_at(const struct kiln_omp_plan *plan, uint32_t node);
/* Attaches those that the region may follow, if the device would let it, and warns of any that must stay. */
struct stray *strays_attach(struct device *device, const struct kiln_omp_plan *plan, struct items items);
/* After the launch. Gives them the host's values again, and frees the list. */
void strays_detach(struct device *device, struct stray *strays);

#endif
