/* kiln devices: each device with its limits, and for a platform without any, the reason. */
#include "commands.h"

#include <kiln/runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_device(const char *id, const char *default_id) {
    kiln_device_info info;
    if (kiln_device_describe(id, &info) != KILN_OK) {
        printf("%-9s unusable: %s\n", id, kiln_last_error());
        return;
    }
    printf("%-9s %s (%s)%s\n", id, info.name, info.architecture, strcmp(id, default_id) ? "" : " [default]");
    printf("%-9s %s, %u compute unit%s, %zu MiB; groups of up to %zu with %zu KiB shared%s%s\n", "",
           info.features & KILN_FEATURE_GPU ? "GPU" : "CPU", info.compute_units,
           info.compute_units == 1 ? "" : "s", info.memory_bytes >> 20, info.max_group_size,
           info.max_shared_bytes >> 10, info.features & KILN_FEATURE_DOUBLE ? "; double" : "",
           info.features & KILN_FEATURE_UNIFIED_MEMORY ? "; unified memory" : "");
}

int command_devices(int argc, char **argv) {
    (void)argv;
    if (argc > 0)
        return EXIT_USAGE;
    kiln_device_info chosen;
    if (kiln_device_describe(NULL, &chosen) != KILN_OK)
        fprintf(stderr, "kiln: there is no default device: %s\n", kiln_last_error());
    const char *platform;
    for (size_t i = 0; (platform = kiln_platform_name(i)); i++) {
        size_t count = kiln_device_count(platform);
        if (count == 0)
            printf("%-9s none: %s\n", platform, kiln_last_error());
        for (size_t index = 0; index < count; index++) {
            char id[sizeof chosen.id];
            snprintf(id, sizeof id, "%s:%zu", platform, index);
            print_device(id, chosen.id);
        }
    }
    return EXIT_SUCCESS;
}
