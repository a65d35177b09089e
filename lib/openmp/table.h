/* What of the host's memory is present on a device. All of it needs the device's lock. */
#ifndef KILN_OPENMP_TABLE_H
#define KILN_OPENMP_TABLE_H

#include "openmp/device.h"
#include <kiln/abi/openmp.h>

/* A pointer whose copy on the device leads to the device's copy of what it points to. */
struct attachment {
    char *place; /* in the host's memory */
    char *value, *host_value;
    char *holder; /* the base of its link, or NULL */
};

struct mapping {
    char *begin;
    size_t size;
    char *base;                /* of the array or struct that this is a part of */
    char *copy;                /* the device's; NULL until it is needed */
    void *block;               /* what was allocated for it, or NULL */
    const char *name;          /* see NAME_OF */
    const struct place *place; /* of the construct that made it */
    size_t references;
    uint64_t made_by, counted_by;   /* constructs, by their number */
    bool is_lasting;                /* no construct removes it */
    bool is_associated;             /* by omp_target_associate_ptr */
    bool is_borrowed;               /* the host device uses the host's own memory */
    bool is_written, is_returned;   /* by the construct that made it */
    struct attachment *attachments; /* NULL, or one place for each word */
    struct path *paths;             /* those of holders.c that lead to it */
    bool holds_link;                /* of any such path */
    bool is_uploaded, is_searched;  /* in any part; see strays.c */
};

/* One that has any of the bytes, or NULL. No bytes count as one. */
struct mapping *table_find(struct device *device, const void *begin, size_t size);
/* One that a pointer leads into, or to the start of whose array or struct it leads. */
struct mapping *table_find_base(struct device *device, const void *pointer);
/* The same, or one to whose end it leads. */
struct mapping *table_find_pointer(struct device *device, const void *pointer);
bool mapping_holds(const struct mapping *mapping, const void *begin, size_t size);
/* The device's address for one of the host's, which may lie outside the mapping. */
char *mapping_translate(const struct mapping *mapping, const void *address);

/* The mapping has no memory yet. */
struct mapping *table_add(struct device *device, void *base, void *begin, size_t size, const char *name);
void table_allocate(struct device *device, struct mapping *mapping);
void table_remove(struct device *device, struct mapping *mapping);
/* For one that is not in the table. It may be NULL. */
void mapping_free(struct device *device, struct mapping *mapping);

/* Copies the part of the bytes that the mapping holds. Each side keeps its own attached pointers. */
void mapping_upload(struct device *device, struct mapping *mapping, const void *begin, size_t size);
void mapping_download(struct device *device, struct mapping *mapping, const void *begin, size_t size);
void mapping_attach(struct device *device, struct mapping *mapping, struct attachment attachment);
/* Only forgets the attachment, which must exist. */
void mapping_detach(struct mapping *mapping, const char *place);
/* Gives an attachment to another mapping, with whatever a region has stored in the pointer since. */
void mapping_hand_over(struct device *device, struct mapping *to, struct mapping *from, char *place);
/* That of the pointer at a place in the mapping, or NULL. */
const struct attachment *mapping_attachment(const struct mapping *mapping, const char *place);

/* ---- holders.c ---- */

/* Attaches what earlier constructs have left to do. */
void holders_settle(struct device *device);
/* Removes a mapping from the table, after its links have moved elsewhere. */
void holders_unmap(struct device *device, struct mapping *mapping);
/* The proxy for the struct or array at that address, or NULL. It is not in the table. */
struct mapping *holders_find(struct device *device, const void *base);

/* ---- variables.c ---- */

/* Adds the declared variables of the units that the device has not seen. */
void variables_catch_up(struct device *device);
/* Where the device keeps the `link` variable that has the bytes, or NULL. */
char *variables_find_link(struct device *device, const void *begin, size_t size);

/* ---- unified.c ---- */

void memory_require_unified(void);
bool memory_is_unified(void);
/* Whether that is so, and the device can reach these bytes of the host. */
bool memory_is_shared(struct device *device, const void *begin, size_t size);

#endif
