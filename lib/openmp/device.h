/* OpenMP's devices, which are Kiln's by number. */
#ifndef KILN_OPENMP_DEVICE_H
#define KILN_OPENMP_DEVICE_H

#include <kiln/runtime.h>
#include <pthread.h>
#include <stdbool.h>

/* Clang's ident_t. */
struct place {
    int32_t reserved[4];
    const char *text; /* ";file;function;line;column;;" */
};

struct device {
    int number;
    kiln_device_info info;
    bool is_host;              /* Kiln's host device, which runs regions in the process */
    pthread_mutex_t lock;      /* held for a whole construct; guards what follows */
    kiln_stream *stream;       /* NULL until the device is first used */
    void *mappings, *bases;    /* table.c's trees */
    struct holders *holders;   /* NULL while holders.c has nothing to keep */
    size_t unowned_sections;   /* those without a mapping that have been entered, and not left */
    void *searched;            /* a tree of strays.c */
    void *warned;              /* another, of plans */
    bool met_unattached;       /* pointers in that search, of which a new mapping may make a stray */
    bool copies_changed;       /* in a way that may outdate the tree */
    uint64_t constructs;       /* so far */
    uint64_t units_seen;       /* see variables.c */
    const struct place *place; /* of the present construct, or NULL */
};

int device_count(void);
/* Opens and locks the device of that number. NULL stands for the initial device, and for a number that is neither
 * if `may_fail`. */
struct device *device_acquire(int64_t number, const struct place *place, bool may_fail);
bool is_initial_device(int64_t number);
/* Waits for the device's work, and unlocks it. */
kiln_status device_finish(struct device *device);
/* The same, for a construct, which cannot return an error. */
void device_release(struct device *device, const char *what);
/* Calls `visit` with each device that has been opened, under its lock. */
void devices_visit(void (*visit)(struct device *device, const void *data), const void *data);

long place_line(const struct place *place); /* or 0 */
void warn_at(const struct place *place, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Both end the program. The first names the construct's line. */
_Noreturn void fail_at(const struct place *place, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void *allocate_or_fail(size_t items, size_t size);

#endif
