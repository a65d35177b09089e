#include "runtime/core/address_map.h"

static void add_row(struct kiln_address_map *map, enum kiln_shift_direction direction, const char *from,
                    uint64_t shift) {
    map->rows[map->counts[direction]++][direction] = (struct kiln_address_row){(uintptr_t)from, shift};
}

static void add_host_rows(const struct placement *placement) {
    struct kiln_address_map *map = placement->map;
    size_t next = 0;
    for (const struct cluster *cluster = placement->clusters; cluster->host; cluster++) {
        if (!cluster->allocation)
            continue;
        const char *from = cluster->host, *end = from + cluster->size;
        uint64_t shift = (uintptr_t)cluster->device - (uintptr_t)from;
        add_row(map, KILN_SHIFT_TO_DEVICE, from, shift);
        /* Code may lie among the strings, and keeps its address. */
        for (; next < placement->function_count; next++) {
            const char *function = placement->functions[next]->address;
            if ((uintptr_t)function > (uintptr_t)end)
                break;
            if ((uintptr_t)function < (uintptr_t)from)
                continue;
            add_row(map, KILN_SHIFT_TO_DEVICE, function, 0);
            add_row(map, KILN_SHIFT_TO_DEVICE, from = function + 1, shift);
        }
        add_row(map, KILN_SHIFT_TO_DEVICE, end + 1, 0);
    }
}

static void add_device_rows(const struct placement *placement) {
    for (size_t i = 0; i < placement->placed_count; i++) {
        const struct cluster *cluster = placement->placed[i];
        if (cluster == placement->cluster_of[placement->map_index])
            continue;
        add_row(placement->map, KILN_SHIFT_TO_HOST, cluster->device,
                (uintptr_t)cluster->host - (uintptr_t)cluster->device);
        add_row(placement->map, KILN_SHIFT_TO_HOST, cluster->device + cluster->size + 1, 0);
    }
}

bool address_map_update(struct placement *placement) {
    if (placement->mapped_count == placement->placed_count)
        return false;
    placement->mapped_count = placement->placed_count;
    placement->map->counts[KILN_SHIFT_TO_DEVICE] = placement->map->counts[KILN_SHIFT_TO_HOST] = 0;
    add_host_rows(placement);
    add_device_rows(placement);
    return true;
}
