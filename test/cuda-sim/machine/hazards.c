/* Finds accesses whose result would depend on a GPU's timing, though it is fixed here. */
#include "warp.h"

#include <stdio.h>
#include <string.h>

void flag_kernel(const struct block *block, const char *tool, bool *flagged) {
    if (!*flagged)
        fprintf(stderr, "cuda-sim: %s would flag %s\n", tool, block->launch->kernel->name);
    *flagged = true;
}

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
    struct stamp read, write, update;
};

static bool is_concurrent(struct stamp earlier, const struct access *access) {
    const struct warp *warp = access->warp;
    if (earlier.clock < warp->block->synced_at)
        return false;
    return earlier.warp != warp->index || (earlier.lane != access->lane && earlier.clock >= warp->synced_at);
}

INLINE void check_against(struct stamp earlier, const char *verb, const struct access *access) {
    struct block *block = access->warp->block;
    if (!is_concurrent(earlier, access))
        return;
    if (block->launch->as_sanitizer)
        flag_kernel(block, "racecheck", &block->flagged_race);
    else
        fault(access->warp, access->in, access->lane, CUDA_ERROR_LAUNCH_FAILED,
              "race: another thread %s offset %lu of the shared variable '%s' since the last barrier", verb,
              access->offset, access->region->name);
}

static void add_stamp(struct stamp *stamp, struct stamp now, const struct access *access) {
    bool is_shared = is_concurrent(*stamp, access);
    *stamp =
        is_shared ? (struct stamp){now.clock, stamp->warp == now.warp ? now.warp : SEVERAL, SEVERAL} : now;
}

/* Atomic accesses leave no stamp, since a compare-exchange loop rightly starts with a plain load. To
 * racecheck only updates are atomic, and only among themselves. */
void check_shared_race(const struct access *access) {
    const struct block *block = access->warp->block;
    unsigned shift = block->launch->kernel->has_narrow_access ? 0 : 2;
    struct cell *cells = history_of(access, ((access->region->size >> shift) + 1) * sizeof *cells);
    struct stamp now = {block->clock, access->warp->index, access->lane};
    bool is_strict = block->launch->as_sanitizer, is_update = is_strict && access->is_atomic &&
                                                              access->writes &&
                                                              strcmp(access->in->opcode->name, "st") != 0;

    for (size_t i = access->offset >> shift; i < (access->offset + access->size) >> shift; i++) {
        struct cell *cell = &cells[i];
        check_against(cell->write, "wrote", access);
        if (access->is_atomic && !is_strict)
            continue;
        if (access->writes)
            check_against(cell->read, "read", access);
        if (is_strict && !is_update)
            check_against(cell->update, "updated", access);
        if (access->writes && !is_update)
            cell->write = now;
        else
            add_stamp(is_update ? &cell->update : &cell->read, now, access);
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
