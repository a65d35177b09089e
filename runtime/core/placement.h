/* Where a program's variables lie on one device, and how pointers to them are translated.
 *
 * A pointer just past one variable may equal a pointer to the next. So variables that touch on the host form a
 * cluster, which keeps its layout on the device. A cluster gets memory when it is first pointed to. */
#ifndef KILN_RUNTIME_PLACEMENT_H
#define KILN_RUNTIME_PLACEMENT_H

#include "runtime/base/objects.h"

struct cluster {
    const char *host;
    size_t size, align;
    char *device, *allocation; /* NULL until it is placed */
};

struct span {
    uintptr_t from, to;
};

struct placement {
    kiln_device *device;
    /* The table's, and then a constant for each stretch of strings between them. */
    struct kiln_host_variable *variables;
    struct cluster **cluster_of;
    size_t count;
    const struct kiln_host_variable **data, **functions; /* by address */
    size_t data_count, function_count;
    uintptr_t low, high;           /* bound all of them */
    struct span executable;        /* whose variables outlive any library */
    struct kiln_pointer_run *runs; /* a copy, for the same reason */
    struct cluster *clusters;
    struct cluster **placed; /* by device address; guarded by the device's results.lock */
    size_t placed_count;
    /* NULL unless kernels translate addresses themselves; see address_map.h. */
    struct kiln_address_map *map;
    size_t map_index, mapped_count; /* its place in the table, and how many were placed when it was made */
};

/* Leaves something for placement_free even if it fails. */
kiln_status placement_init(struct placement *placement, kiln_device *device,
                           const struct kiln_program *program);
void placement_free(struct placement *placement);

/* The device's copy of a variable, or NULL if there is no memory for it. */
char *placement_address(struct placement *placement, size_t variable);

/* Is told of each variable that a pointer may lead to, with the kiln_pointer_flag bits of its run. */
typedef void pointee_visitor(void *data, size_t variable, uint32_t flags);
/* Whether any pointer of the run, within the value, leads to a variable that has none of the flags `left_out`. */
bool placement_holds_variable(const struct placement *placement, const char *value,
                              const struct kiln_pointer_run *run, uint32_t left_out);
kiln_status placement_to_device(struct placement *placement, char *value, const struct kiln_pointer_run *run,
                                pointee_visitor *visit, void *data);
/* Needs the device's results.lock. */
void placement_to_host(const struct placement *placement, char *value, const struct kiln_pointer_run *run);

/* With --unified-malloc, memory that is not translated may point to a variable, so a device that can reach the
 * original uses that. */
static inline bool placement_is_original(const struct placement *placement, size_t variable) {
    const struct cluster *cluster = placement->cluster_of[variable];
    return cluster && cluster->device == cluster->host;
}

#endif
