/* How a kernel translates the address of a variable; see passes/lower/lower_host_addresses.c. */
#include "device/device.h"
#include <kiln/abi/variables.h>

/* What to add to the address. */
uint64_t kiln_shift(const struct kiln_address_map *map, enum kiln_shift_direction direction,
                    uint64_t address) {
    size_t first = 0, count = map->counts[direction];
    if (!count || address < map->rows[0][direction].from || address >= map->rows[count - 1][direction].from)
        return 0;
    for (; count > 1; count -= count / 2)
        first += map->rows[first + count / 2][direction].from <= address ? count / 2 : 0;
    return map->rows[first][direction].shift;
}
