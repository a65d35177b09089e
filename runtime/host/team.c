#include "runtime/host/team.h"

#include "runtime/base/util.h"
#include "runtime/host/cpu.h"

#include <stdatomic.h>
#include <stdlib.h>

/* A part is taken in at least this many chunks, which evens out groups of unequal cost. But a chunk has a cost of its
 * own, so those that take less than SHORT_NS grow, up to so many times that size. */
enum { CHUNKS_PER_PART = 32, SHORT_NS = 1000, MOST_GROWTH = 6, PAGE = 4096 };

struct seat {
    _Alignas(CACHE_LINE) _Atomic uint64_t next;
    uint64_t end;
    atomic_bool taken;
    void *workspace;
    size_t workspace_bytes;
};

enum { OPEN = 1, ONE_HELPER = 2 };

struct team {
    struct team *next;
    _Alignas(CACHE_LINE) atomic_uint state; /* OPEN, plus ONE_HELPER for each */
    atomic_size_t size;                     /* the seats in use */
    struct loop loop;
    uint64_t largest_chunk;
    struct seat *leader;
    _Alignas(CACHE_LINE) atomic_bool in_use;
    size_t seat_count;
    struct seat seats[];
};

static struct team *_Atomic teams;

static bool furnish(struct seat *seat, size_t bytes) {
    if (bytes <= seat->workspace_bytes)
        return true;
    free(seat->workspace);
    seat->workspace = aligned_alloc(PAGE, round_up(bytes, PAGE));
    seat->workspace_bytes = seat->workspace ? round_up(bytes, PAGE) : 0;
    return seat->workspace != NULL;
}

static bool take_chunk(const struct team *team, struct seat *part, uint64_t least, uint64_t *first,
                       uint64_t *end) {
    *first = atomic_load_explicit(&part->next, memory_order_relaxed);
    do {
        if (*first >= part->end)
            return false;
        uint64_t left = part->end - *first;
        *end = *first + larger(smaller(team->largest_chunk, (left + 1) / 2), smaller(least, left));
    } while (!atomic_compare_exchange_weak_explicit(&part->next, first, *end, memory_order_relaxed,
                                                    memory_order_relaxed));
    return true;
}

static bool run_parts(struct team *team, struct seat *seat, bool (*stop)(const void *), const void *data) {
    const struct loop *loop = &team->loop;
    size_t size = team->size;
    if (size == 1) {
        loop->body(loop->data, 0, loop->count, seat->workspace);
        return true;
    }
    bool worked = false;
    struct seat *part = seat;
    uint64_t least = 1, start = now_ns();
    do {
        for (uint64_t first, end; take_chunk(team, part, least, &first, &end); worked = true) {
            loop->body(loop->data, first, end, seat->workspace);
            uint64_t now = now_ns();
            least = smaller((end - first) * SHORT_NS / (now - start + 1), MOST_GROWTH * team->largest_chunk);
            start = now;
            if (stop && stop(data))
                return true;
        }
        part = part + 1 < team->seats + size ? part + 1 : team->seats;
    } while (part != seat);
    team->state &= ~(unsigned)OPEN;
    return worked;
}

/* Results must not depend on the floating-point mode of whichever thread helps. */
static bool run_in_default_mode(struct team *team, struct seat *seat, bool (*stop)(const void *),
                                const void *data) {
    cpu_mode mode = cpu_get_mode();
    if ((mode & ~CPU_MODE_FLAGS) != CPU_DEFAULT_MODE)
        cpu_set_mode(CPU_DEFAULT_MODE);
    bool worked = run_parts(team, seat, stop, data);
    if (cpu_get_mode() != mode)
        cpu_set_mode(mode);
    return worked;
}

/* ---- The leader ---- */

static struct team *find_unused(size_t threads) {
    for (struct team *team = teams; team; team = team->next)
        if (!team->in_use && !atomic_exchange(&team->in_use, true))
            return team;
    size_t bytes = sizeof(struct team) + threads * sizeof(struct seat);
    struct team *team = aligned_alloc(CACHE_LINE, bytes);
    if (!team)
        return NULL;
    memset(team, 0, bytes);
    team->in_use = true;
    team->seat_count = threads;
    team->next = teams;
    while (!atomic_compare_exchange_weak(&teams, &team->next, team))
        continue;
    return team;
}

struct team *team_form(const struct loop *loop, size_t threads, size_t seat) {
    struct team *team = find_unused(threads);
    if (!team)
        return NULL;
    size_t size = smaller(threads, loop->count);
    team->loop = *loop;
    team->leader = &team->seats[seat % size];
    atomic_store_explicit(&team->size, size, memory_order_relaxed);
    if (furnish(team->leader, loop->workspace_bytes))
        return team;
    team_dismiss(team);
    return NULL;
}

bool team_open(struct team *team) {
    size_t size = team->size;
    if (size == 1)
        return false;
    uint64_t share = team->loop.count / size, extra = team->loop.count % size, start = 0;
    team->largest_chunk = divide_up(share, CHUNKS_PER_PART);
    for (size_t i = 0; i < size; i++) {
        struct seat *seat = &team->seats[i];
        atomic_store_explicit(&seat->next, start, memory_order_relaxed);
        atomic_store_explicit(&seat->taken, seat == team->leader, memory_order_relaxed);
        seat->end = start += share + (i < extra);
    }
    team->state = OPEN;
    return true;
}

void team_lead(struct team *team) {
    run_in_default_mode(team, team->leader, NULL, NULL);
}

bool team_is_alone(const void *team) {
    return ((const struct team *)team)->state == 0;
}

void team_dismiss(struct team *team) {
    atomic_store_explicit(&team->in_use, false, memory_order_release);
}

/* ---- Helpers ---- */

static bool admits(const struct team *team, unsigned state) {
    return (state & OPEN) && state / ONE_HELPER + 1 < team->size;
}

bool team_has_room(const struct team *team) {
    return admits(team, team->state);
}

bool team_any_open(void) {
    for (const struct team *team = teams; team; team = team->next)
        if (team_has_room(team))
            return true;
    return false;
}

struct team *team_join(void) {
    for (struct team *team = teams; team; team = team->next)
        for (unsigned state = team->state; admits(team, state);)
            if (atomic_compare_exchange_weak(&team->state, &state, state + ONE_HELPER))
                return team;
    return NULL;
}

bool team_work(struct team *team, size_t seat, bool (*stop)(const void *), const void *data) {
    size_t size = team->size;
    for (size_t i = 0; i < size; i++) {
        struct seat *candidate = &team->seats[(seat + i) % size];
        if (atomic_exchange(&candidate->taken, true))
            continue;
        bool worked = furnish(candidate, team->loop.workspace_bytes) &&
                      run_in_default_mode(team, candidate, stop, data);
        candidate->taken = false;
        return worked;
    }
    return false;
}

void team_leave(struct team *team) {
    team->state -= ONE_HELPER;
}

void team_free_all(void) {
    for (struct team *team = atomic_exchange(&teams, NULL), *next; team; team = next) {
        next = team->next;
        for (size_t i = 0; i < team->seat_count; i++)
            free(team->seats[i].workspace);
        free(team);
    }
}

void team_forget_all(void) {
    teams = NULL;
}
