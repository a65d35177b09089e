/* Finds accesses whose result would depend on a GPU's timing, though it is fixed here. */
#include "warp.h"

INLINE void *history_of(const struct access *access, size_t size) {
    struct block *block = access->warp->block;
    if (!access->region->history) {
        access->region->history = kiln_arena_alloc(&block->arena, size);
        kiln_push(&block->arena, &block->watched, access->region);
    }
    return access->region->history;
}

/* ---- Shared memory: two threads touch a place, one writes, and no barrier lies between them. ---- */

enum { SEVERAL = 0xffff };

struct stamp {
    uint32_t clock;
    uint16_t warp, lane; /* either may be SEVERAL */
};

struct cell {
    struct stamp read, write;
};

static bool is_concurrent(struct stamp earlier, const struct access *access) {
    const struct warp *warp = access->warp;
    if (earlier.clock < warp->block->synced_at)
        return false;
    return earlier.warp != warp->index || (earlier.lane != access->lane && earlier.clock >= warp->synced_at);
}

INLINE void check_against(struct stamp earlier, const char *verb, const struct access *access) {
    if (is_concurrent(earlier, access))
        fault(access->warp, access->in, access->lane, CUDA_ERROR_LAUNCH_FAILED,
              "race: another thread %s offset %lu of the shared variable '%s' since the last barrier", verb,
              access->offset, access->region->name);
}

/* Atomic accesses leave no stamp, since a compare-exchange loop rightly starts with a plain load. */
void check_shared_race(const struct access *access) {
    const struct block *block = access->warp->block;
    unsigned shift = block->launch->kernel->has_narrow_access ? 0 : 2;
    struct cell *cells = history_of(access, ((access->region->size >> shift) + 1) * sizeof *cells);
    struct stamp now = {block->clock, access->warp->index, access->lane};

    for (size_t i = access->offset >> shift; i < (access->offset + access->size) >> shift; i++) {
        struct cell *cell = &cells[i];
        check_against(cell->write, "wrote", access);
        if (access->is_atomic)
            continue;
        if (access->writes) {
            check_against(cell->read, "read", access);
            cell->write = now;
        } else if (is_concurrent(cell->read, access)) {
            cell->read = (struct stamp){now.clock, cell->read.warp == now.warp ? now.warp : SEVERAL, SEVERAL};
        } else {
            cell->read = now;
        }
    }
}

/* ---- Global memory: ld.global.nc may miss any write of the same launch. ---- */

enum { WRITTEN = 1, READ_NONCOHERENTLY = 2 };

void check_noncoherent_load(const struct access *access) {
    uint8_t *marks = (uint8_t *)history_of(access, access->region->size) + access->offset;
    for (unsigned i = 0; i < access->size; i++)
        if ((marks[i] |= access->writes ? WRITTEN : READ_NONCOHERENTLY) == (WRITTEN | READ_NONCOHERENTLY))
            fault(access->warp, access->in, access->lane, CUDA_ERROR_LAUNCH_FAILED,
                  "stale data: the launch both writes offset %lu of %s and reads it with ld.global.nc",
                  access->offset + i, access->region->name);
}
