/* kiln devices: each device with its limits, a GPU's platforms together, and the reason for all that is missing. */
#include "commands.h"

#include "support/arena.h"
#include <kiln/runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct entry {
    kiln_device_info info;
    const char *problem; /* the whole line, for what cannot be used */
    bool is_printed;
};

struct entries KILN_LIST(struct entry);

static void add_problem(struct kiln_arena *arena, struct entries *entries, const char *name, const char *kind,
                        const char *reason) {
    kiln_push(arena, entries,
              (struct entry){.problem = kiln_format(arena, "%-9s %s: %s", name, kind, reason)});
}

static void add_platform(struct kiln_arena *arena, struct entries *entries, const char *platform) {
    size_t count = kiln_device_count(platform);
    const char *reason = count ? NULL : kiln_format(arena, "%s", kiln_last_error());
    if (reason && !kiln_device_unusable(platform, 0))
        add_problem(arena, entries, platform, "none", reason);
    for (size_t index = 0; index < count; index++) {
        const char *id = kiln_format(arena, "%s:%zu", platform, index);
        kiln_device_info info;
        if (kiln_device_describe(id, &info) == KILN_OK)
            kiln_push(arena, entries, (struct entry){.info = info});
        else
            add_problem(arena, entries, id, "unusable", kiln_last_error());
    }
    for (size_t index = 0; (reason = kiln_device_unusable(platform, index)); index++)
        add_problem(arena, entries, platform, "unusable", reason);
}

static bool is_same_gpu(const kiln_device_info *a, const kiln_device_info *b) {
    static const uint8_t unknown[sizeof a->uuid];
    return (a->features & b->features & KILN_FEATURE_GPU) && memcmp(a->uuid, b->uuid, sizeof a->uuid) == 0 &&
           memcmp(a->uuid, unknown, sizeof unknown) != 0;
}

static void print_device(const kiln_device_info *info, const kiln_device_info *first,
                         const char *default_id) {
    printf("%-9s %s (%s)%s\n%-9s ", info->id, info->name, info->architecture,
           strcmp(info->id, default_id) ? "" : " [default]", "");
    if (info != first)
        printf("the same GPU as %s", first->id);
    else if (info->features & KILN_FEATURE_GPU)
        printf("%sGPU", info->features & KILN_FEATURE_INTEGRATED ? "integrated " : "");
    else
        printf("CPU");
    printf(", %u compute unit%s, %zu MiB; groups of up to %zu with %zu KiB shared%s%s\n", info->compute_units,
           info->compute_units == 1 ? "" : "s", info->memory_bytes >> 20, info->max_group_size,
           info->max_shared_bytes >> 10, info->features & KILN_FEATURE_DOUBLE ? "; double" : "",
           info->features & KILN_FEATURE_UNIFIED_MEMORY ? "; unified memory" : "");
}

static void print_entries(struct entries entries, const char *default_id) {
    for (struct entry *first = entries.at, *end = first + entries.len; first < end; first++) {
        if (first->problem) {
            puts(first->problem);
            continue;
        }
        for (struct entry *each = first; each < end; each++)
            if (!each->is_printed && (each == first || is_same_gpu(&first->info, &each->info))) {
                print_device(&each->info, &first->info, default_id);
                each->is_printed = true;
            }
    }
}

int command_devices(int argc, char **argv) {
    (void)argv;
    if (argc > 0)
        return EXIT_USAGE;
    kiln_device_info chosen;
    if (kiln_device_describe(NULL, &chosen) != KILN_OK)
        fprintf(stderr, "kiln: there is no default device: %s\n", kiln_last_error());
    struct kiln_arena arena = {0};
    struct entries entries = {0};
    const char *platform;
    for (size_t i = 0; (platform = kiln_platform_name(i)); i++)
        add_platform(&arena, &entries, platform);
    print_entries(entries, chosen.id);
    kiln_arena_free(&arena);
    return EXIT_SUCCESS;
}
