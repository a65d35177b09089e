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

/* The platform's first GPU, or else its first device. */
static kiln_status choose_in_platform(struct choice *choice) {
    size_t count = 0;
    TRY(count_devices(choice->platform, &count));
    for (choice->index = 0; choice->index < count; choice->index++) {
        TRY(describe(choice));
        if (choice->info.features & KILN_FEATURE_GPU)
            return KILN_OK;
    }
    choice->index = 0;
    return describe(choice);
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

static bool find_device(struct choice *choice, bool is_gpu, bool must_run_programs) {
    size_t count = 0;
    if ((is_gpu && !may_have_gpu(choice->platform)) || count_devices(choice->platform, &count) != KILN_OK)
        return false;
    for (choice->index = 0; choice->index < count; choice->index++)
        if (describe(choice) == KILN_OK && is_gpu == ((choice->info.features & KILN_FEATURE_GPU) != 0) &&
            unified_malloc_check(backends[choice->platform], &choice->info) == KILN_OK &&
            (!must_run_programs || programs_all(can_run, choice)))
            return true;
    return false;
}

static bool find_other_than_host(struct choice *choice, bool is_gpu, bool must_run_programs) {
    for (choice->platform = 0; choice->platform < PLATFORM_COUNT; choice->platform++)
        if (choice->platform != PLATFORM_host && find_device(choice, is_gpu, must_run_programs))
            return true;
    return false;
}

/* If no device can run every kernel, the launch of one says why. */
static kiln_status choose_best(struct choice *choice) {
    struct failure before;
    failure_save(&before);
    bool found = find_other_than_host(choice, true, true);
    if (!found && !programs_all(can_run, &(struct choice){.platform = PLATFORM_host}))
        found = find_other_than_host(choice, false, true) || find_other_than_host(choice, true, false);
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
