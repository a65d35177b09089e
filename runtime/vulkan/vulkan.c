#include "runtime/base/objects.h"

static kiln_status vulkan_count(size_t *count) {
    *count = 0;
    return kiln_set_error(KILN_UNAVAILABLE, "no Vulkan device");
}

const struct backend vulkan_backend = {.name = "vulkan", .count = vulkan_count};
