/* The variables of `declare target`. Each lies in the program's device code, and a kernel tells where. */
#include "openmp/table.h"

#include <stdatomic.h>
#include <stdlib.h>

struct known_unit {
    struct known_unit *next;
    const struct kiln_omp_unit *unit;
    uint64_t number; /* from 1, in the order of their loading */
    struct located *devices;
};

/* Where one device has a unit's variables. */
struct located {
    struct located *next;
    const struct device *device;
    char *addresses[];
};

static pthread_mutex_t units_lock = PTHREAD_MUTEX_INITIALIZER; /* taken after a device's */
static struct known_unit *units;
static _Atomic uint64_t unit_count;

KILN_API void kiln_omp_register(const struct kiln_omp_unit *unit) {
    if (unit->version != KILN_OMP_VERSION)
        fail_at(NULL, "an object has OpenMP tables of format %llu; link it with a newer Kiln",
                (unsigned long long)unit->version);
    if (unit->is_unified)
        memory_require_unified();
    if (!unit->count)
        return;
    struct known_unit *known = allocate_or_fail(1, sizeof *known);
    pthread_mutex_lock(&units_lock);
    *known = (struct known_unit){units, unit, ++unit_count, NULL};
    units = known;
    pthread_mutex_unlock(&units_lock);
}

static void forget_on(struct device *device, const void *data) {
    const struct known_unit *known = data;
    for (const struct located *at = known->devices; at; at = at->next)
        for (size_t i = 0; at->device == device && i < known->unit->count; i++) {
            struct mapping *mapping = table_find(device, known->unit->variables[i].address, 0);
            if (mapping)
                holders_unmap(device, mapping);
            kiln_unregister(kiln_stream_device(device->stream), at->addresses[i]);
        }
}

/* A library may be unloaded. At the end of the process the drivers may be gone already. */
static atomic_bool is_exiting;

static void note_exit(void) {
    is_exiting = true;
}

KILN_API void kiln_omp_unregister(const struct kiln_omp_unit *unit) {
    pthread_mutex_lock(&units_lock);
    struct known_unit **link = &units;
    while (*link && (*link)->unit != unit)
        link = &(*link)->next;
    struct known_unit *known = *link;
    *link = known ? known->next : NULL;
    pthread_mutex_unlock(&units_lock);
    if (known && known->devices && !is_exiting)
        devices_visit(forget_on, known);
    for (struct located *at; known && (at = known->devices); free(at))
        known->devices = at->next;
    free(known);
}

static struct located *locate(struct device *device, const struct kiln_omp_unit *unit) {
    size_t bytes = unit->count * sizeof(char *);
    struct located *located = allocate_or_fail(1, sizeof *located + bytes);
    void *buffer = kiln_alloc_async(device->stream, bytes);
    kiln_launch_packed(device->stream, KILN_RANGE(.global = {1}),
                       kiln_kernel_of(kiln_stream_device(device->stream), unit->locate), &buffer,
                       sizeof buffer);
    kiln_copy(device->stream, located->addresses, buffer, bytes);
    kiln_free_async(device->stream, buffer);
    if (kiln_stream_wait(device->stream) != KILN_OK)
        fail_at(device->place, "cannot find the variable '%s' on %s: %s", unit->variables[0].name,
                device->info.id, kiln_last_error());
    located->device = device;
    return located;
}

static void add_unit(struct device *device, struct known_unit *known) {
    struct located *located = locate(device, known->unit);
    located->next = known->devices;
    known->devices = located;
    atexit(note_exit);
    for (size_t i = 0; i < known->unit->count; i++) {
        const struct kiln_omp_variable *variable = &known->unit->variables[i];
        if (table_find(device, variable->address, variable->size))
            continue; /* two files have a tentative definition */
        /* The runtime knows the place already if it shares the variable with the host. */
        kiln_register_device(kiln_stream_device(device->stream), located->addresses[i], variable->size);
        if (variable->is_link)
            continue;
        struct mapping *mapping =
            table_add(device, variable->address, variable->address, variable->size, variable->name);
        mapping->copy = located->addresses[i];
        mapping->is_lasting = true;
        mapping->place = NULL;
        mapping->made_by = 0;
    }
}

void variables_catch_up(struct device *device) {
    if (device->units_seen == unit_count)
        return;
    pthread_mutex_lock(&units_lock);
    for (struct known_unit *known = units; known && known->number > device->units_seen; known = known->next)
        add_unit(device, known);
    device->units_seen = unit_count;
    pthread_mutex_unlock(&units_lock);
}

char *variables_find_link(struct device *device, const void *begin, size_t size) {
    char *copy = NULL;
    pthread_mutex_lock(&units_lock);
    for (const struct known_unit *known = units; known; known = known->next)
        for (const struct located *at = known->devices; at; at = at->next)
            for (size_t i = 0; at->device == device && i < known->unit->count; i++) {
                const struct kiln_omp_variable *variable = &known->unit->variables[i];
                struct mapping whole = {variable->address, variable->size, .copy = at->addresses[i]};
                copy = variable->is_link && mapping_holds(&whole, begin, size)
                           ? mapping_translate(&whole, begin)
                           : copy;
            }
    pthread_mutex_unlock(&units_lock);
    return copy;
}
