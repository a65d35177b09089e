#include "runtime/devices/choose.h"

#include "runtime/base/unified_malloc.h"
#include "runtime/core/program.h"
#include "runtime/devices/platforms.h"

#include <stdio.h>
#include <stdlib.h>

static kiln_status describe(struct choice *choice) {
    choice->info = (kiln_device_info){0};
    return backends[choice->platform]->describe(choice->index, &choice->info);
}

void name_device(kiln_device_info *info, const struct backend *backend, size_t index) {
    snprintf(info->platform, sizeof info->platform, "%s", backend->name);
    snprintf(info->id, sizeof info->id, "%s:%zu", backend->name, index);
}

/* A higher rank is better. Of two equal devices the first is chosen. */
enum rank {
    RANK_NONE,
    RANK_SOFTWARE, /* a renderer that runs on the CPU, and is slower there than the host device */
    RANK_NOT_GPU,
    RANK_ANY_GPU,
    RANK_RUSTICL = RANK_ANY_GPU, /* the same Mesa driver is better served through Vulkan */
    RANK_VULKAN,
    RANK_GPU,
    RANK_FOR_DISCRETE = RANK_GPU - RANK_NOT_GPU, /* added to one of the last three */
    RANK_CUDA = RANK_GPU + RANK_FOR_DISCRETE + 1,
};

/* A driver that is layered over a software renderer may call itself a GPU, but keeps the name. */
static int rank_of(const struct choice *choice) {
    const kiln_device_info *info = &choice->info;
    bool is_vulkan = choice->platform == PLATFORM_vulkan;
    if (strstr(info->name, "llvmpipe") || strstr(info->name, "SwiftShader"))
        return RANK_SOFTWARE;
    if (!(info->features & KILN_FEATURE_GPU))
        return is_vulkan ? RANK_SOFTWARE : RANK_NOT_GPU;
    if (choice->platform == PLATFORM_cuda)
        return RANK_CUDA;
    return (is_vulkan                                    ? RANK_VULKAN
            : strcmp(info->architecture, "rusticl") == 0 ? RANK_RUSTICL
                                                         : RANK_GPU) +
           (info->features & KILN_FEATURE_INTEGRATED ? 0 : RANK_FOR_DISCRETE);
}

static kiln_status choose_in_platform(struct choice *best) {
    size_t count = 0;
    int best_rank = RANK_NONE;
    TRY(count_devices(best->platform, &count));
    for (struct choice each = {.platform = best->platform}; each.index < count && best_rank < RANK_CUDA;
         each.index++) {
        TRY(describe(&each));
        if (rank_of(&each) > best_rank) {
            best_rank = rank_of(&each);
            *best = each;
        }
    }
    return KILN_OK;
}

static bool fits(const kiln_device_info *info, const struct signature *kernel) {
    const size_t *size = kernel->required_size;
    return (!(kernel->flags & KILN_USES_DOUBLE) || (info->features & KILN_FEATURE_DOUBLE)) &&
           size[0] * size[1] * size[2] <= info->max_group_size &&
           kernel->shared_bytes <= info->max_shared_bytes;
}

static bool can_run(const struct kiln_program *program, const void *data) {
    const struct choice *choice = data;
    const struct backend *backend = backends[choice->platform];
    if (backend->runs_in_place)
        return program->host != NULL;
    struct bundle bundle = {0};
    bool can = bundle_read(&bundle, program->bundle, program->bundle_size) == KILN_OK &&
               backend->can_load(choice->index, &bundle);
    for (size_t i = 0; can && i < bundle.kernel_count; i++)
        can = fits(&choice->info, &bundle.kernels[i]);
    bundle_free(&bundle);
    return can;
}

/* Unlike can_run, this needs no driver. */
static bool has_image(const struct kiln_program *program, const void *data) {
    const struct choice *choice = data;
    struct bundle bundle = {0};
#define OR_HAS(tag, number, owner, name) \
    || (choice->platform == PLATFORM_##owner && bundle_image(&bundle, KILN_RECORD_##tag))
    bool has =
        bundle_read(&bundle, program->bundle, program->bundle_size) == KILN_OK && (false KILN_IMAGES(OR_HAS));
    bundle_free(&bundle);
    return has;
}

/* Finds the best device of that rank or above, and starts no driver that could not improve on what it has. */
static bool find_other_than_host(struct choice *best, int least_rank, bool must_run_programs) {
    int rank = least_rank - 1;
    for (struct choice each = {0}; each.platform < PLATFORM_COUNT && rank < RANK_GPU + RANK_FOR_DISCRETE;
         each.platform++) {
        size_t count = 0;
        if (each.platform == PLATFORM_host || (must_run_programs && !programs_all(has_image, &each)) ||
            ((least_rank > RANK_NOT_GPU || each.platform == PLATFORM_vulkan) &&
             !may_have_gpu(each.platform)) ||
            count_devices(each.platform, &count) != KILN_OK)
            continue;
        for (each.index = 0; each.index < count && rank < RANK_CUDA; each.index++)
            if (describe(&each) == KILN_OK && rank_of(&each) > rank &&
                unified_malloc_check(backends[each.platform], &each.info) == KILN_OK &&
                (!must_run_programs || programs_all(can_run, &each))) {
                rank = rank_of(&each);
                *best = each;
            }
    }
    return rank >= least_rank;
}

/* If no device can run every kernel, the launch of one says why. */
static kiln_status choose_best(struct choice *choice) {
    struct failure before;
    failure_save(&before);
    bool found = find_other_than_host(choice, RANK_ANY_GPU, true);
    if (!found && !programs_all(can_run, &(struct choice){.platform = PLATFORM_host}))
        found = find_other_than_host(choice, RANK_NOT_GPU, true) ||
                find_other_than_host(choice, RANK_ANY_GPU, false);
    failure_restore(&before); /* a missing platform is no failure here */
    if (found)
        return KILN_OK;
    choice->platform = PLATFORM_host;
    return choose_in_platform(choice);
}

static kiln_status find_platform(const char *name, size_t length, size_t *platform) {
    for (*platform = 0; *platform < PLATFORM_COUNT; ++*platform)
        if (strlen(backends[*platform]->name) == length &&
            memcmp(backends[*platform]->name, name, length) == 0)
            return KILN_OK;
    return kiln_set_error(KILN_INVALID_ARGUMENT, "the platforms are %s, not '%.*s'", KILN_PLATFORMS_TEXT,
                          (int)length, name);
}

static kiln_status choose_by_name(const char *name, struct choice *choice) {
    size_t length = strcspn(name, ":");
    TRY(find_platform(name, length, &choice->platform));
    if (!name[length])
        return choose_in_platform(choice);

    const char *digits = name + length + 1;
    if (!*digits || digits[strspn(digits, "0123456789")])
        return kiln_set_error(KILN_INVALID_ARGUMENT, "'%s' is not a device's number", digits);
    size_t count = 0;
    TRY(count_devices(choice->platform, &count));
    choice->index = strtoul(digits, NULL, 10);
    if (choice->index >= count)
        return kiln_set_error(KILN_UNAVAILABLE, "%s has %zu device%s, numbered from 0",
                              backends[choice->platform]->name, count, count == 1 ? "" : "s");
    return describe(choice);
}

kiln_status choose_device(const char *name, struct choice *choice) {
    const char *wanted = name ? name : getenv("KILN_DEVICE");
    if (!name && (!wanted || !*wanted))
        return choose_best(choice);
    kiln_status status = choose_by_name(wanted, choice);
    if (status != KILN_OK)
        kiln_set_error(status, "no device '%s'%s: %s", wanted, name ? "" : " (from KILN_DEVICE)",
                       kiln_last_error());
    return status;
}

int kiln_device_suits(const char *name) {
    struct choice choice;
    return choose_device(name, &choice) == KILN_OK &&
           unified_malloc_check(backends[choice.platform], &choice.info) == KILN_OK &&
           programs_all(can_run, &choice);
}

const char *kiln_platform_name(size_t index) {
    return index < PLATFORM_COUNT ? backends[index]->name : NULL;
}

size_t kiln_device_count(const char *platform) {
    size_t found, count = 0;
    const char *name = platform ? platform : "";
    bool ok = find_platform(name, strlen(name), &found) == KILN_OK && count_devices(found, &count) == KILN_OK;
    return ok ? count : 0;
}

const char *kiln_device_unusable(const char *platform, size_t index) {
    size_t found;
    const char *name = platform ? platform : "";
    bool has =
        find_platform(name, strlen(name), &found) == KILN_OK && explain_unusable(found, index) != KILN_OK;
    return has ? kiln_last_error() : NULL;
}

kiln_status kiln_device_describe_sized(const char *name, kiln_device_info *info, size_t size) {
    if (!info)
        return kiln_set_error(KILN_INVALID_ARGUMENT, "the place for a device's description is NULL");
    memset(info, 0, size);
    struct choice choice;
    TRY(choose_device(name, &choice));
    name_device(&choice.info, backends[choice.platform], choice.index);
    copy_sized(info, size, &choice.info, sizeof choice.info);
    return KILN_OK;
}
