/* The run-time side of kilncc --check-kernels. A group's work-items run one after another, from barrier to
 * barrier, so two of them race if they touch the same shared byte in the same step. */
#include "targets/host/kernel/contract.h"

__attribute__((format(printf, 2, 3))) int dprintf(int file, const char *format, ...);
void *calloc(size_t count, size_t size);
void free(void *memory);
int pause(void);
_Noreturn void _exit(int status);

enum { STDERR = 2 };

struct visit {
    const char *place; /* NULL if there has been none */
    uint16_t id[3];
};

/* Visits by two different items are enough: whoever comes next differs from one of them. */
struct byte {
    uint64_t step;
    struct visit visits[KILN_TOUCH_KINDS][2];
};

struct checker {
    const char *kernel;
    uint64_t step; /* counts the steps that the group has begun */
    size_t static_bytes;
    struct visit current, first_arrival;
    size_t first_barrier; /* where that item waits */
    size_t returned;      /* how many items have */
    struct byte bytes[];  /* the static shared memory, then the dynamic */
};

/* The checker is NULL once all the items have returned, or an assertion has failed in the group. */
static struct checker **checker_of(const struct kiln_host_group *group) {
    return (struct checker **)(group->carried + KILN_CHECKER_AT);
}

/* Only the first thread that finds a fault reports it. */
static void begin_report(void) {
    static bool taken;
    while (__atomic_exchange_n(&taken, true, __ATOMIC_RELAXED))
        pause();
}

static _Noreturn void end_report(const struct kiln_host_group *group) {
    dprintf(STDERR, "kiln: note: in group (%zu, %zu, %zu) of kernel '%s'\n", group->id[0], group->id[1],
            group->id[2], (*checker_of(group))->kernel);
    _exit(1);
}

static void describe(const struct visit *visit, const char *action) {
    dprintf(STDERR, "%s: note: work-item (%d, %d, %d) %s\n", visit->place, visit->id[0], visit->id[1],
            visit->id[2], action);
}

static bool same_item(const struct visit *a, const struct visit *b) {
    return a->id[0] == b->id[0] && a->id[1] == b->id[1] && a->id[2] == b->id[2];
}

__attribute__((noinline)) void kiln_host_check_item(const struct kiln_host_group *group, size_t x, size_t y,
                                                    size_t z, const char *kernel, size_t static_bytes) {
    bool is_first = x == 0 && y == 0 && z == 0;
    if (is_first && group->step == 0) {
        size_t bytes = static_bytes + group->dynamic_bytes;
        struct checker *fresh = calloc(1, sizeof *fresh + bytes * sizeof *fresh->bytes);
        if (!fresh) {
            begin_report();
            dprintf(STDERR, "kiln: error: no memory left to check kernel '%s'\n", kernel);
            _exit(1);
        }
        fresh->kernel = kernel;
        fresh->static_bytes = static_bytes;
        *checker_of(group) = fresh;
    }
    struct checker *checker = *checker_of(group);
    if (!checker)
        return;
    checker->current = (struct visit){.id = {x, y, z}};
    if (is_first) {
        checker->step++;
        checker->first_arrival.place = NULL;
    }
}

static bool conflict(enum kiln_touch a, enum kiln_touch b) {
    return ((a | b) & KILN_TOUCH_WRITES) && !(a & b & KILN_TOUCH_ATOMIC);
}

static _Noreturn void report_race(const struct kiln_host_group *group, const struct visit *earlier,
                                  enum kiln_touch earlier_kind, enum kiln_touch kind) {
    static const char *const actions[KILN_TOUCH_KINDS] = {"reads it", "writes it", "reads it atomically",
                                                          "writes it atomically"};
    const struct visit *current = &(*checker_of(group))->current;
    begin_report();
    dprintf(STDERR, "%s: error: race on shared memory: two work-items use one byte with no barrier between\n",
            current->place);
    describe(earlier, actions[earlier_kind]);
    describe(current, actions[kind]);
    end_report(group);
}

static void touch(const struct kiln_host_group *group, struct byte *byte, enum kiln_touch kind) {
    const struct checker *checker = *checker_of(group);
    if (byte->step != checker->step)
        *byte = (struct byte){.step = checker->step};
    for (enum kiln_touch other = 0; other < KILN_TOUCH_KINDS; other++)
        for (const struct visit *visit = byte->visits[other]; visit < byte->visits[other] + 2; visit++)
            if (visit->place && conflict(kind, other) && !same_item(visit, &checker->current))
                report_race(group, visit, other, kind);
    struct visit *visits = byte->visits[kind];
    visits[visits[0].place && !same_item(&visits[0], &checker->current)] = checker->current;
}

__attribute__((noinline)) void kiln_host_check_access(const struct kiln_host_group *group,
                                                      const char *address, size_t size, size_t kind,
                                                      const char *place) {
    struct checker *checker = *checker_of(group);
    if (!checker)
        return;
    size_t first = (uintptr_t)address - (uintptr_t)group->shared, end = checker->static_bytes;
    if (first >= end) {
        first = (uintptr_t)address - (uintptr_t)group->dynamic_shared;
        if (first >= group->dynamic_bytes)
            return;
        first += end;
        end += group->dynamic_bytes;
    }
    checker->current.place = place;
    for (size_t i = 0; i < size && first + i < end; i++)
        touch(group, &checker->bytes[first + i], kind);
}

static _Noreturn void report_divergence(const struct kiln_host_group *group) {
    const struct checker *checker = *checker_of(group);
    begin_report();
    dprintf(STDERR, "%s: error: only some work-items of a group reach this barrier\n",
            checker->first_arrival.place);
    describe(&checker->first_arrival, "waits at it");
    describe(&checker->current, "waits at this other barrier");
    end_report(group);
}

static void stop_checking(const struct kiln_host_group *group) {
    free(*checker_of(group));
    *checker_of(group) = NULL;
}

/* The barrier is 0 for a return. */
__attribute__((noinline)) void kiln_host_check_arrival(const struct kiln_host_group *group, size_t barrier,
                                                       const char *place) {
    struct checker *checker = *checker_of(group);
    if (!checker)
        return;
    if (!barrier) {
        if (++checker->returned == group->size[0] * group->size[1] * group->size[2])
            stop_checking(group);
        return;
    }
    checker->current.place = place;
    if (!checker->first_arrival.place) {
        checker->first_arrival = checker->current;
        checker->first_barrier = barrier;
    }
    if (barrier != checker->first_barrier)
        report_divergence(group);
}

/* The item is about to leave, and the faults that follow from that would hide the assertion's message. */
__attribute__((noinline)) void kiln_host_check_failure(const struct kiln_host_group *group) {
    stop_checking(group);
}
