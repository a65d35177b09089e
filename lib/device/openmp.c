/* OpenMP inside a kernel: the omp_ routines, and what passes/openmp leaves of clang's calls. A work-item of an
 * ordinary kernel is a team of one thread. At most one parallel construct around a thread has more than one. */
#include "device/device.h"
#include <kiln/abi/openmp.h>

void *aligned_alloc(size_t alignment, size_t size);
void *malloc(size_t size);
void *calloc(size_t count, size_t size);
void *realloc(void *block, size_t size);
void free(void *block);

enum { SCHEDULE_STATIC = 1, SCHEDULE_OF_RUN_TIME = 37, ORDERED_OF_RUN_TIME = 69, WITHOUT_MODIFIERS = 0xffff };

static _Thread_local struct kiln_omp_launch launch = {0, 1};
static _Thread_local int team, teams = 1;
static _Thread_local int capacity = 1, limit; /* the threads that a team has, and that a clause allows it */
static _Thread_local int wanted;              /* from omp_set_num_threads, or 0 */
static _Thread_local int most_active_levels = 1;
static _Thread_local int level, active_level; /* the second is that of the construct with threads, or 0 */
static _Thread_local int active_thread, active_threads = 1;
static _Thread_local int schedule = SCHEDULE_STATIC, schedule_chunk;
static _Thread_local bool is_final;

/* ---- Teams and threads ---- */

void kiln_omp_start(uint64_t bits, int own_team, int team_count, int threads) {
    __builtin_memcpy(&launch, &bits, sizeof launch);
    team = own_team;
    teams = team_count;
    capacity = threads;
}

void __kmpc_push_num_teams(void *place, int thread, int count, int thread_limit) {
    (void)place, (void)thread, (void)count;
    limit = thread_limit;
}

void __kmpc_set_thread_limit(void *place, int thread, int thread_limit) {
    __kmpc_push_num_teams(place, thread, 0, thread_limit);
}

int kiln_omp_team_size(int asked) {
    int size = asked > 0 ? asked : wanted;
    return !most_active_levels ? 1 : size > 0 && size < capacity ? size : capacity;
}

/* Returns what kiln_omp_join restores. */
int kiln_omp_fork(int thread, int threads) {
    level++;
    if (!active_level) {
        active_level = threads > 1 ? level : 0;
        active_thread = thread;
        active_threads = threads;
    }
    return wanted;
}

void kiln_omp_join(int outer) {
    active_level = active_level == level ? 0 : active_level;
    level--;
    wanted = outer;
}

void __kmpc_serialized_parallel(void *place, int thread) {
    (void)place, (void)thread;
    level++;
}

void __kmpc_end_serialized_parallel(void *place, int thread) {
    (void)place, (void)thread;
    level--;
}

KILN_LIBRARY_SHARED int kiln_team_is_done;

/* Ends a construct that has barriers and fewer threads than the group has items. An idle item takes part in each
 * pair of barriers, and the flag is only written between pairs. */
void kiln_team_gather(int is_active) {
    if (is_active) {
        if (kiln_local_id(0) == 0)
            kiln_team_is_done = true;
        kiln_barrier();
        kiln_barrier();
        return;
    }
    for (bool is_done = false; !is_done;) {
        kiln_barrier();
        is_done = kiln_team_is_done;
        kiln_barrier();
    }
}

void kiln_team_scatter(void) {
    if (kiln_local_id(0) == 0)
        kiln_team_is_done = false;
}

int omp_get_team_num(void) {
    return team;
}
int omp_get_num_teams(void) {
    return teams;
}
int omp_get_level(void) {
    return level;
}
int omp_get_active_level(void) {
    return active_level > 0;
}
int omp_in_parallel(void) {
    return active_level > 0;
}

int omp_get_ancestor_thread_num(int at) {
    return at < 0 || at > level ? -1 : at && at == active_level ? active_thread : 0;
}

int omp_get_team_size(int at) {
    return at < 0 || at > level ? -1 : at && at == active_level ? active_threads : 1;
}

int omp_get_thread_num(void) {
    return level && level == active_level ? active_thread : 0;
}
int omp_get_num_threads(void) {
    return level && level == active_level ? active_threads : 1;
}
int omp_get_max_threads(void) {
    return wanted > 0 ? wanted : capacity;
}
int omp_get_thread_limit(void) {
    return limit > 0 ? limit : capacity;
}
int omp_get_num_procs(void) {
    return capacity;
}
void omp_set_num_threads(int count) {
    wanted = count;
}

/* A team may always have fewer threads than it asks for, and a nested one has one. */
int omp_get_dynamic(void) {
    return true;
}
void omp_set_dynamic(int is_on) {
    (void)is_on;
}
int omp_get_nested(void) {
    return false;
}
void omp_set_nested(int is_on) {
    (void)is_on;
}
int omp_get_supported_active_levels(void) {
    return 1;
}
int omp_get_max_active_levels(void) {
    return most_active_levels;
}
void omp_set_max_active_levels(int count) {
    most_active_levels = count > 0;
}

/* Threads are bound to no places, and cannot be cancelled. */
int omp_get_proc_bind(void) {
    return false;
}
int omp_get_num_places(void) {
    return 0;
}
int omp_get_place_num(void) {
    return -1;
}
int omp_get_partition_num_places(void) {
    return 0;
}
int omp_get_cancellation(void) {
    return false;
}

int omp_is_initial_device(void) {
    return false;
}
int omp_get_device_num(void) {
    return launch.device;
}
int omp_get_default_device(void) {
    return launch.device;
}
int omp_get_num_devices(void) {
    return launch.devices;
}
int omp_get_initial_device(void) {
    return launch.devices;
}

int __kmpc_masked(void *place, int thread, int chosen) {
    (void)place, (void)thread;
    return omp_get_thread_num() == chosen;
}

int __kmpc_master(void *place, int thread) {
    return __kmpc_masked(place, thread, 0);
}
int __kmpc_single(void *place, int thread) {
    return __kmpc_masked(place, thread, 0);
}

void __kmpc_flush(void *place) {
    (void)place;
    kiln_device_fence();
}

/* ---- Loops ---- */

void omp_set_schedule(int kind, int chunk) {
    schedule = kind;
    schedule_chunk = chunk > 0 ? chunk : 0;
}

void omp_get_schedule(int *kind, int *chunk) {
    *kind = schedule;
    *chunk = schedule_chunk;
}

/* Its members count from the loop's first iteration. */
struct dispatch {
    uint64_t lower, next, last, chunk, stride;
};

static uint64_t saturated_product(uint64_t a, uint64_t b) {
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

#define NAMED(name) NAMED_(name, SUFFIX)
#define NAMED_(name, suffix) NAMED__(name, suffix)
#define NAMED__(name, suffix) kiln_omp_##name##_##suffix

#define T int32_t
#define U uint32_t
#define SUFFIX 4
#include "openmp_loops.inc"
#define T uint32_t
#define U uint32_t
#define SUFFIX 4u
#include "openmp_loops.inc"
#define T int64_t
#define U uint64_t
#define SUFFIX 8
#include "openmp_loops.inc"
#define T uint64_t
#define U uint64_t
#define SUFFIX 8u
#include "openmp_loops.inc"

/* ---- Tasks ---- */

int omp_in_final(void) {
    return is_final;
}
int omp_get_max_task_priority(void) {
    return 0;
}

int kiln_task_begin(int makes_final) {
    bool outer = is_final;
    is_final |= makes_final != 0;
    return outer;
}

void kiln_task_end(int outer) {
    is_final = outer;
}

/* No other task runs meanwhile, so each may add to the variable itself. */
void *__kmpc_task_reduction_get_th_data(int thread, void *group, void *variable) {
    (void)thread, (void)group;
    return variable;
}

/* Clang's kmp_task_t, as a taskloop has it. */
struct loop_task {
    void *shareds, *entry;
    int32_t part;
    void *destructors, *priority;
    uint64_t lower, upper;
};

enum { BY_DEFAULT, BY_GRAIN_SIZE, BY_TASK_COUNT };

uint64_t kiln_taskloop_count(uint64_t lower, uint64_t upper, int rule, uint64_t amount) {
    uint64_t iterations = upper - lower + 1;
    uint64_t count = rule == BY_TASK_COUNT             ? amount
                     : rule == BY_GRAIN_SIZE && amount ? iterations / amount
                                                       : 1;
    return count > iterations ? iterations : count ? count : iterations > 0;
}

/* Narrows a copy of the whole loop's task to one part. Returns whether that is the last. */
int kiln_taskloop_part(struct loop_task *task, uint64_t count, uint64_t index) {
    uint64_t iterations = task->upper - task->lower + 1, each = iterations / count,
             longer = iterations % count;
    task->lower += index * each + (index < longer ? index : longer);
    task->upper = task->lower + each - (index >= longer);
    return index + 1 == count;
}

/* ---- The lock: see passes/openmp/locks.c ---- */

__attribute__((section("kiln.global"))) uint32_t kiln_lock = 0;
_Thread_local uint32_t kiln_lock_depth;

/* Both return 0 if they succeed. */
uint32_t kiln_lock_try(int is_needed) {
    if (!is_needed)
        return 0;
    uint32_t busy = kiln_lock_depth ? 0 : kiln_atomic_exchange(&kiln_lock, 1);
    if (!busy) {
        kiln_lock_depth++;
        kiln_device_fence();
    }
    return busy;
}

uint32_t kiln_lock_release(int is_needed) {
    if (!is_needed || --kiln_lock_depth)
        return 0;
    kiln_device_fence();
    return kiln_atomic_exchange(&kiln_lock, 0) - 1;
}

void omp_init_lock(void *lock) {
    (void)lock;
}
void omp_init_nest_lock(void *lock) {
    (void)lock;
}
void omp_init_lock_with_hint(void *lock, int hint) {
    (void)lock, (void)hint;
}
void omp_init_nest_lock_with_hint(void *lock, int hint) {
    (void)lock, (void)hint;
}
void omp_destroy_lock(void *lock) {
    (void)lock;
}
void omp_destroy_nest_lock(void *lock) {
    (void)lock;
}

/* ---- Memory: every allocator is the heap ---- */

void *omp_alloc(size_t size, uintptr_t allocator) {
    (void)allocator;
    return size ? malloc(size) : NULL;
}

void *omp_aligned_alloc(size_t alignment, size_t size, uintptr_t allocator) {
    (void)allocator;
    return size ? aligned_alloc(alignment, size) : NULL;
}

void *omp_calloc(size_t count, size_t size, uintptr_t allocator) {
    (void)allocator;
    return count && size ? calloc(count, size) : NULL;
}

void *omp_realloc(void *block, size_t size, uintptr_t allocator, uintptr_t old_allocator) {
    (void)allocator, (void)old_allocator;
    return realloc(block, size);
}

void omp_free(void *block, uintptr_t allocator) {
    (void)allocator;
    free(block);
}
