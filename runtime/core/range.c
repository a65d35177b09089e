/* From the range that the caller gave to a group size and a number of groups. */
#include "runtime/core/range.h"

/* Eight warps suit nearly any kernel on a GPU. A CPU runs a row of a group as one vector loop. */
enum { GPU_GROUP = 256, GPU_ROW = 32, CPU_GROUP = 1024, CPU_GROUPS_PER_THREAD = 8 };
/* A whole group's stacks must be held at once. */
enum { STACKED_GROUP = 64 };

static size_t power_of_two_below(size_t value) {
    return (size_t)1 << floor_log2(value);
}

static size_t volume(const size_t size[3]) {
    return size[0] * size[1] * size[2];
}

static bool fits_device(const kiln_kernel *kernel, const size_t local[3]) {
    const size_t *limit = kernel->module->device->info.max_local;
    return local[0] <= limit[0] && local[1] <= limit[1] && local[2] <= limit[2] &&
           volume(local) <= kernel->max_group_size;
}

/* The size that the kernel's attributes ask for, or NULL. */
static const size_t *attribute_size(const kiln_kernel *kernel) {
    const struct signature *signature = &kernel->signature;
    if (signature->required_size[0])
        return signature->required_size;
    return signature->size_hint[0] && fits_device(kernel, signature->size_hint) ? signature->size_hint : NULL;
}

static bool is_gpu(const kiln_kernel *kernel) {
    return kernel->module->device->info.features & KILN_FEATURE_GPU;
}

static size_t free_group_size(const kiln_kernel *kernel) {
    size_t usual = kernel->signature.flags & KILN_USES_STACKS ? STACKED_GROUP
                   : is_gpu(kernel)                           ? GPU_GROUP
                                                              : CPU_GROUP;
    return smaller(usual, power_of_two_below(kernel->max_group_size));
}

size_t preferred_group_size(const kiln_kernel *kernel) {
    const size_t *asked = attribute_size(kernel);
    return asked ? volume(asked) : free_group_size(kernel);
}

/* Doubles one extent of the group, up to `limit`, while rounding adds at most an eighth to the range. Below
 * `cheap` any rounding is accepted, as the hardware would idle those lanes anyway. */
static void grow(size_t local[3], size_t d, size_t extent, size_t limit, size_t cheap, size_t items) {
    while (local[d] < extent && local[d] * 2 <= limit && volume(local) * 2 <= items) {
        size_t next = local[d] * 2, padding = -extent & (next - 1);
        if (next > cheap && padding > extent / 8)
            break;
        local[d] = next;
    }
}

/* Every extent is a power of two, so an extent of the range that is one too is never rounded. */
static void pick_freely(const kiln_kernel *kernel, const size_t global[3], size_t local[3]) {
    const kiln_device_info *info = &kernel->module->device->info;
    size_t most = free_group_size(kernel), items = most, row = is_gpu(kernel) ? GPU_ROW : KILN_HOST_ROW;
    if (!is_gpu(kernel)) {
        double share = (double)global[0] * (double)global[1] * (double)global[2] /
                       (CPU_GROUPS_PER_THREAD * info->compute_units);
        while (items > row && (double)items > share)
            items /= 2;
    }
    local[0] = local[1] = local[2] = 1;
    /* First what it takes to stay within the number of groups that the device allows. */
    for (size_t d = 0; d < 3; d++)
        while (global[d] > info->max_groups[d] * local[d] && local[d] * 2 <= info->max_local[d] &&
               volume(local) * 2 <= kernel->max_group_size)
            local[d] *= 2;
    grow(local, 0, global[0], smaller(info->max_local[0], is_gpu(kernel) ? row : most), row, items);
    grow(local, 1, global[1], info->max_local[1], 1, items);
    grow(local, 2, global[2], info->max_local[2], 1, items);
    grow(local, 0, global[0], info->max_local[0], row, items);
}

/* Whether the last group along the dimension may reach past the range. Its spare items then run or not. */
static bool may_overhang(const kiln_kernel *kernel, size_t d) {
    uint32_t flags = kernel->signature.flags;
    return !(flags & (KILN_FOLLOWS_OPENCL | KILN_IGNORES_GROUPS)) || flags & KILN_CLIPS_X << d;
}

static bool suits(const kiln_kernel *kernel, const size_t global[3], const size_t local[3]) {
    for (size_t d = 0; d < 3; d++)
        if (!may_overhang(kernel, d) && global[d] % local[d])
            return false;
    return true;
}

/* Changes the extents that must divide the range to the nearest that do, with no more items in all. */
static void make_divisors(const kiln_kernel *kernel, const size_t global[3], size_t local[3]) {
    const kiln_device_info *info = &kernel->module->device->info;
    size_t most = volume(local), row = local[0];
    /* First the least that stays within the number of groups that the device allows. */
    for (size_t d = 0; d < 3; d++) {
        if (may_overhang(kernel, d))
            continue;
        local[d] = smaller(divide_up(global[d], info->max_groups[d]), info->max_local[d]);
        while (global[d] % local[d] && local[d] < info->max_local[d])
            local[d]++;
    }
    for (size_t d = 0; d < 3; d++) {
        size_t extent = smaller(most / (volume(local) / local[d]), d ? info->max_local[d] : row);
        while (!may_overhang(kernel, d) && extent > local[d] && global[d] % extent)
            extent--;
        local[d] = may_overhang(kernel, d) ? local[d] : larger(local[d], extent);
    }
}

static kiln_status check_local(const kiln_kernel *kernel, const size_t local[3]) {
    const kiln_device_info *info = &kernel->module->device->info;
    const size_t *required = kernel->signature.required_size;
    if (local[0] == 0)
        return kiln_set_error(KILN_INVALID_ARGUMENT, "a group of 0 x %zu x %zu is empty", local[1], local[2]);
    if (required[0] && memcmp(required, local, 3 * sizeof *local) != 0)
        return kiln_set_error(KILN_INVALID_ARGUMENT,
                              "it requires groups of %zu x %zu x %zu, not %zu x %zu x %zu", required[0],
                              required[1], required[2], local[0], local[1], local[2]);
    if (!fits_device(kernel, local))
        return kiln_set_error(KILN_OUT_OF_RANGE,
                              "a group of %zu x %zu x %zu is too large; %s allows it %zu work-items, within "
                              "%zu x %zu x %zu",
                              local[0], local[1], local[2], info->id, kernel->max_group_size,
                              info->max_local[0], info->max_local[1], info->max_local[2]);
    return KILN_OK;
}

static kiln_status count_groups(const size_t global[3], struct launch *launch) {
    const kiln_device_info *info = &launch->kernel->module->device->info;
    ptrdiff_t items = 1;
    for (size_t d = 0; d < 3; d++) {
        launch->groups[d] = launch->local[d] == 1 ? global[d] : divide_up(global[d], launch->local[d]);
        if (launch->groups[d] > info->max_groups[d])
            return kiln_set_error(KILN_OUT_OF_RANGE,
                                  "%zu work-items along %c make %zu groups of %zu, and %s allows %zu groups",
                                  global[d], "xyz"[d], launch -> groups[d], launch -> local[d], info -> id,
                                  info -> max_groups[d]);
        if (__builtin_mul_overflow(items, launch->groups[d] * launch->local[d], &items))
            return kiln_set_error(KILN_OUT_OF_RANGE, "the size of a range of %zu x %zu x %zu overflows",
                                  global[0], global[1], global[2]);
    }
    return KILN_OK;
}

static kiln_status check_division(const size_t global[3], const size_t local[3]) {
    for (size_t d = 0; d < 3; d++)
        if (global[d] % local[d])
            return kiln_set_error(
                KILN_INVALID_ARGUMENT,
                "in OpenCL C the group size must divide the range, and along %c they are %zu "
                "and %zu",
                "xyz"[d], local[d], global[d]);
    return KILN_OK;
}

static kiln_status describe_range(const kiln_range *range, const size_t global[3], bool is_exact,
                                  struct launch *launch) {
    struct kiln_range_param *param = &launch->range;
    *param = (struct kiln_range_param){.dimensions = range->global[2] ? 3 : range->global[1] ? 2 : 1};
    for (size_t d = 0; d < 3; d++) {
        size_t before_last = (launch->groups[d] - 1) * launch->local[d];
        param->size[d] = is_exact ? global[d] : before_last + launch->local[d];
        param->last_group[d] = (uint32_t)launch->groups[d] - 1;
        param->last_items[d] = (uint32_t)(param->size[d] - before_last);
        param->offset[d] = range->offset[d];
        if (range->offset[d] && !(launch->kernel->signature.flags & KILN_USES_RANGE))
            return kiln_set_error(KILN_UNSUPPORTED,
                                  "it takes no offset, as it is from a bare image or an older "
                                  "bundle, or its arguments leave no room for one");
        if (range->offset[d] > KILN_MAX_OFFSET)
            return kiln_set_error(KILN_OUT_OF_RANGE, "the offset %zu along %c is over the limit of 2^62",
                                  range->offset[d], "xyz"[d]);
    }
    return KILN_OK;
}

kiln_status range_resolve(const kiln_range *range, struct launch *launch) {
    const kiln_kernel *kernel = launch->kernel;
    const struct signature *signature = &kernel->signature;
    const size_t global[3] = {range->global[0], larger(range->global[1], 1), larger(range->global[2], 1)};
    bool is_given = range->local[0] || range->local[1] || range->local[2];
    bool is_fixed = is_given || signature->required_size[0];
    const size_t *asked = is_given ? range->local : attribute_size(kernel);
    if (asked && (is_fixed || suits(kernel, global, asked))) {
        launch->local[0] = asked[0];
        launch->local[1] = larger(asked[1], 1);
        launch->local[2] = larger(asked[2], 1);
    } else {
        pick_freely(kernel, global, launch->local);
        if (!suits(kernel, global, launch->local))
            make_divisors(kernel, global, launch->local);
    }
    TRY(check_local(kernel, launch->local));
    if (signature->flags & KILN_FOLLOWS_OPENCL)
        TRY(check_division(global, launch->local));
    TRY(count_groups(global, launch));
    return describe_range(range, global, !is_fixed && signature->flags & KILN_IGNORES_GROUPS, launch);
}
