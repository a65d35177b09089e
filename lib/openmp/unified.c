/* Whether any unit has `requires unified_shared_memory`. */
#include "openmp/table.h"

#include <stdatomic.h>

static atomic_bool is_unified;

void memory_require_unified(void) {
    is_unified = true;
}

bool memory_is_unified(void) {
    return is_unified;
}

bool memory_is_shared(struct device *device, const void *begin, size_t size) {
    return is_unified && kiln_check_memory(kiln_stream_device(device->stream), begin, size) == KILN_OK;
}
