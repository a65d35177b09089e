/* OpenMP's routines for device memory. Those that return a status give 0 for success. */
#include "openmp/table.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { FAILURE = -1 };

static struct device *acquire(int number) {
    struct device *device = device_acquire(number, NULL, true);
    if (device)
        variables_catch_up(device);
    return device;
}

static int finish(struct device *device, bool is_well) {
    return device_finish(device) == KILN_OK && is_well ? 0 : FAILURE;
}

KILN_API void *omp_target_alloc(size_t size, int number) {
    struct device *device = size ? acquire(number) : NULL;
    if (!device)
        return size && is_initial_device(number) ? malloc(size) : NULL;
    void *pointer = kiln_alloc_async(device->stream, size);
    device_finish(device);
    return pointer;
}

KILN_API void omp_target_free(void *pointer, int number) {
    struct device *device = pointer ? acquire(number) : NULL;
    if (device) {
        kiln_free_async(device->stream, pointer);
        device_release(device, "omp_target_free");
    } else if (pointer && is_initial_device(number)) {
        free(pointer);
    }
}

static void *find_copy(const void *pointer, int number, bool may_be_followed) {
    struct device *device = pointer ? acquire(number) : NULL;
    if (!device)
        return is_initial_device(number) ? (void *)pointer : NULL;
    if (may_be_followed)
        holders_settle(device);
    const struct mapping *mapping = table_find(device, pointer, 0);
    bool is_shared = memory_is_shared(device, pointer, 0);
    void *copy = mapping ? mapping_translate(mapping, pointer) : is_shared ? (void *)pointer : NULL;
    device_finish(device);
    return copy;
}

KILN_API void *omp_get_mapped_ptr(const void *pointer, int number) {
    return find_copy(pointer, number, true);
}

KILN_API int omp_target_is_present(const void *pointer, int number) {
    return is_initial_device(number) || find_copy(pointer, number, false);
}

KILN_API int omp_target_is_accessible(const void *pointer, size_t size, int number) {
    struct device *device = acquire(number);
    if (!device)
        return is_initial_device(number);
    return finish(device, kiln_check_memory(kiln_stream_device(device->stream), pointer, size) == KILN_OK) ==
           0;
}

KILN_API int omp_target_associate_ptr(const void *host, const void *copy, size_t size, size_t offset,
                                      int number) {
    struct device *device = host && copy && size ? acquire(number) : NULL;
    if (!device)
        return FAILURE;
    struct mapping *mapping = table_find(device, host, size);
    if (mapping)
        return finish(device, mapping->begin == host && mapping->copy == (const char *)copy + offset);
    mapping = table_add(device, (void *)host, (void *)host, size, "omp_target_associate_ptr");
    mapping->copy = (char *)copy + offset;
    mapping->is_lasting = mapping->is_associated = true;
    return finish(device, true);
}

KILN_API int omp_target_disassociate_ptr(const void *host, int number) {
    struct device *device = acquire(number);
    if (!device)
        return FAILURE;
    struct mapping *mapping = table_find(device, host, 0);
    bool is_associated = mapping && mapping->is_associated && mapping->begin == host;
    if (is_associated)
        holders_unmap(device, mapping);
    return finish(device, is_associated);
}

/* ---- Copies ---- */

/* One side of a copy of a box. */
struct side {
    char *start;
    const size_t *offsets, *extents;
};

/* The last two dimensions are one copy. The stream is NULL if both sides are the host's. */
static void copy_box(kiln_stream *stream, struct side to, struct side from, const size_t *volume,
                     int dimensions, size_t element) {
    size_t to_pitch = element, from_pitch = element;
    for (int d = 1; d < dimensions; d++) {
        to_pitch *= to.extents[d];
        from_pitch *= from.extents[d];
    }
    to.start += to.offsets[0] * to_pitch;
    from.start += from.offsets[0] * from_pitch;
    if (dimensions == 1 && stream)
        kiln_copy(stream, to.start, from.start, volume[0] * element);
    else if (dimensions == 1)
        memmove(to.start, from.start, volume[0] * element);
    else if (dimensions == 2 && stream)
        kiln_copy_2d(stream, to.start + to.offsets[1] * element, to_pitch,
                     from.start + from.offsets[1] * element, from_pitch, volume[1] * element, volume[0]);
    else
        for (size_t i = 0; i < volume[0]; i++)
            copy_box(stream, (struct side){to.start + i * to_pitch, to.offsets + 1, to.extents + 1},
                     (struct side){from.start + i * from_pitch, from.offsets + 1, from.extents + 1},
                     volume + 1, dimensions - 1, element);
}

static bool exists(int number) {
    return number == 0 || (number >= -1 && number <= device_count());
}

/* Without both sides, it says how many dimensions it takes. */
KILN_API int omp_target_memcpy_rect(void *to, const void *from, size_t element, int dimensions,
                                    const size_t *volume, const size_t *to_offsets,
                                    const size_t *from_offsets, const size_t *to_extents,
                                    const size_t *from_extents, int to_number, int from_number) {
    if (!to && !from)
        return INT_MAX;
    if (!to || !from || dimensions < 1 || !exists(to_number) || !exists(from_number))
        return FAILURE;
    struct device *device = acquire(is_initial_device(to_number) ? from_number : to_number);
    copy_box(device ? device->stream : NULL, (struct side){to, to_offsets, to_extents},
             (struct side){(char *)from, from_offsets, from_extents}, volume, dimensions, element);
    return device ? finish(device, true) : 0;
}

KILN_API int omp_target_memcpy(void *to, const void *from, size_t size, size_t to_offset, size_t from_offset,
                               int to_number, int from_number) {
    if (!size || (!to && !from))
        return size ? FAILURE : 0;
    return omp_target_memcpy_rect(to, from, 1, 1, &size, &to_offset, &from_offset, NULL, NULL, to_number,
                                  from_number);
}
