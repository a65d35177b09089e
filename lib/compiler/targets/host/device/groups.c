/* The loops over groups and work-items that surround a kernel's steps. */
#include "device/subgroup.h"
#include "instructions/stores.h"
#include "targets/host/kernel/contract.h"

static inline size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

#define INLINE static inline __attribute__((always_inline))

/* `left` counts the items from x to the end of the row. */
INLINE void run_gang(const struct kiln_host_group *group, const void *args, const void *carried,
                     kiln_host_step *wide, size_t gang, kiln_host_step *narrow, size_t narrow_lanes,
                     char *state, size_t x, size_t y, size_t z, size_t left) {
    size_t first = group->origin[0] + x, lane = 0;
    if (__builtin_expect(wide && left >= gang, 1) &&
        __builtin_expect(wide(group, args, carried, state, x, y, z, first, 0, gang, gang), 1))
        return;
    do {
        narrow(group, args, carried, state, x + lane, y, z, first + lane, lane, gang,
               smaller(left - lane, narrow_lanes));
        lane += narrow_lanes;
    } while (narrow_lanes < gang && lane < gang && lane < left);
}
#define RUN_GANG(state, x, y, left) \
    run_gang(group, args, carried, wide, gang, narrow, narrow_lanes, state, x, y, z, left)

/* One loop goes over both y and z, as the back end is slow on deep nests. */
INLINE void next_row(size_t *y, size_t *z, size_t rows, size_t height, size_t depth) {
    bool wraps = depth > 1 && *y + rows == height;
    *y = wraps ? 0 : *y + rows;
    *z += wraps;
}

void kiln_host_run_items(KILN_ITEM_LOOP_PARAMS, kiln_host_trip_count *trip_count, kiln_host_step *scalar) {
    char *row_state = group->state;
    size_t origin = group->origin[0], row_size = (width + gang - 1) / gang * gang * state_size;
    __builtin_assume(width > 0);
    __builtin_assume(height * depth > 0);
    for (size_t rows = height * depth, y = 0, z = 0; rows > 0; rows--, row_state += row_size) {
        char *state = row_state;
        size_t end = width;
        if (trip_count) {
            end = smaller(trip_count(group, args, carried, state, 0, y, z, origin, 0, gang, width), width);
            end += end == 0 && rows == 1;
            if (scalar && narrow_lanes > 1 && end <= KILN_FEW_ITEMS) {
                for (size_t x = 0; x < end; x++)
                    scalar(group, args, carried, state, x, y, z, origin + x, x, gang, 1);
                end = 0;
            }
        }
        for (size_t x = 0; x < end; x += gang, state += state_size * gang)
            RUN_GANG(state, x, y, whole_gangs && !trip_count ? gang : end - x);
        next_row(&y, &z, 1, height, depth);
    }
}

void kiln_host_run_blocks(KILN_ITEM_LOOP_PARAMS, kiln_host_step *block, size_t rows) {
    char *row_state = group->state;
    size_t row_size = (width + gang - 1) / gang * gang * state_size;
    __builtin_assume(width > 0);
    __builtin_assume(height * depth > 0);
    for (size_t all = height * depth, y = 0, z = 0, count; all > 0;
         all -= count, row_state += count * row_size) {
        char *state = row_state;
        count = height % rows ? smaller(height - y, rows) : rows;
        for (size_t x = 0; x < width; x += gang, state += state_size * gang) {
            size_t left = whole_gangs ? gang : width - x;
            if (__builtin_expect(count == rows && left >= gang, 1) &&
                __builtin_expect(
                    block(group, args, carried, state, x, y, z, group->origin[0] + x, 0, gang, row_size), 1))
                continue;
            for (size_t row = 0; row < count; row++)
                RUN_GANG(state + row * row_size, x, y + row, left);
        }
        next_row(&y, &z, count, height, depth);
    }
}

/* Closes the gaps between the lanes that have stopped at the queue's end, and returns their number. */
INLINE size_t close_up(struct kiln_host_queue *queue, uint32_t *end, size_t gang, size_t words) {
    size_t kept = 0;
    for (uint64_t left = queue->stopped; left; left &= left - 1, kept++)
#pragma clang loop unroll(disable)
        for (size_t word = 0; word < words; word++)
            end[word * 2 * gang + kept] = end[word * 2 * gang + __builtin_ctzl(left)];
    queue->stopped = 0;
    return kept;
}

void kiln_host_run_queued(KILN_ITEM_LOOP_PARAMS, kiln_host_step *resumed, size_t words) {
    struct kiln_host_queue *queue = (struct kiln_host_queue *)group->temporary;
    uint32_t *items = (uint32_t *)(queue + gang);
    (void)state_size, (void)whole_gangs;
    queue->stopped = 0;
    for (size_t rows = height * depth, y = 0, z = 0; rows > 0; rows--) {
        for (size_t x = 0, length = 0; x < width || length;) {
            queue->few = x < width || length > gang ? gang / 2 : 0;
            if (x < width && length < gang) {
                RUN_GANG((char *)(items + length), x, y, width - x);
                x += gang;
            } else {
                size_t count = smaller(length, gang);
                length -= count;
                resumed(group, args, carried, (char *)(items + length), 0, y, z, 0, 0, gang, count);
            }
            length += close_up(queue, items + length, gang, words);
        }
        next_row(&y, &z, 1, height, depth);
    }
}

void kiln_host_run_part(const struct kiln_host_group *group, const void *args, const void *carried,
                        kiln_host_step *step, size_t gang, size_t state_size, size_t x, size_t count) {
    size_t lane = x % gang;
    step(group, args, carried, group->state + (x - lane) * state_size, x, 0, 0, group->origin[0] + x, lane,
         gang, count);
}

void kiln_host_run_groups(const struct kiln_host_group *first, const void *args, char *carried,
                          kiln_host_item_loop *run) {
    struct kiln_host_group group = *first;
    group.carried_before = group.carried = carried;
    for (size_t left = group.neighbours; left > 0; left--, group.id[0]++, group.origin[0] += group.size[0])
        run(&group, args);
}

/* The language forbids this, but GPUs let it pass, and dropping some of the items would hide it. */
static void resume_at_every_barrier(struct kiln_host_group *group, const void *args,
                                    const struct kiln_host_schedule *schedule) {
    group->carried_before =
        __builtin_memcpy(group->carried + schedule->carried_size, group->carried, schedule->carried_size);
    for (group->step = 1; group->step <= schedule->barriers; group->step++)
        schedule->item_loops[group->step](group, args);
    group->carried_before = group->carried;
}

static void run_group(struct kiln_host_group *group, const void *args,
                      const struct kiln_host_schedule *schedule) {
    struct kiln_host_arrivals *arrivals = (struct kiln_host_arrivals *)group->carried;
    uint32_t next = 0, parted = 0;
    do {
        *arrivals = (struct kiln_host_arrivals){0};
        group->round ^= KILN_ODD_ROUND;
        group->step = next;
        if (__builtin_expect(parted, 0))
            resume_at_every_barrier(group, args, schedule);
        else
            schedule->item_loops[next](group, args);
        for (uint32_t pause; (pause = arrivals->pause);) {
            arrivals->pause = 0;
            schedule->item_loops[pause](group, args);
        }
        next = arrivals->numbers;
        parted = next & arrivals->complements;
    } while (next);
}

/* Returns how many of the neighbours it has done. Its loop has no call, so that what the groups share stays in registers. */
INLINE size_t run_while_usual(const struct kiln_host_group *first, const void *args, kiln_host_step *unrolled,
                              size_t done) {
    struct kiln_host_group group = *first;
    for (; done < first->neighbours; done++) {
        group.id[0] = first->id[0] + done;
        group.origin[0] = first->origin[0] + done * group.size[0];
        if (!unrolled(&group, args, NULL, NULL, 0, 0, 0, group.origin[0], 0, 1, 1))
            break;
    }
    return done;
}

__attribute__((noinline)) static void run_neighbour(const struct kiln_host_group *first, const void *args,
                                                    size_t number,
                                                    const struct kiln_host_schedule *schedule) {
    struct kiln_host_group group = *first;
    group.id[0] += number;
    group.origin[0] += number * group.size[0];
    group.neighbours = 1;
    run_group(&group, args, schedule);
}

void kiln_host_run_unrolled(const struct kiln_host_group *first, const void *args, kiln_host_step *unrolled,
                            const struct kiln_host_schedule *other) {
    for (size_t done = 0; (done = run_while_usual(first, args, unrolled, done)) < first->neighbours && other;
         done++)
        run_neighbour(first, args, done, other);
}

static inline void place_group(struct kiln_host_group *group, size_t d, size_t joined) {
    size_t before = group->id[d] * group->size[d];
    group->origin[d] = group->offset[d] + before;
    group->extent[d] = smaller(joined * group->size[d], group->range[d] - before);
}

/* Runs so many neighbours along x, from the current group on. */
static void run_row(struct kiln_host_group *group, size_t count, const void *args,
                    const struct kiln_host_schedule *schedule) {
    size_t joined = schedule->joins_groups ? count : 1;
    bool are_alike = group->count[0] * group->size[0] == group->range[0];
    group->neighbours = schedule->runs_groups && are_alike ? count : 1;
    place_group(group, 1, 1);
    place_group(group, 2, 1);
    for (; count > 0; count -= joined * group->neighbours, group->id[0]++) {
        place_group(group, 0, joined);
        if (schedule->is_flat) {
            group->extent[0] *= group->size[1] * group->size[2];
            group->extent[1] = group->extent[2] = 1;
        }
        run_group(group, args, schedule);
    }
}

static bool has_size(const struct kiln_host_launch *launch, const size_t size[3]) {
    bool fits = true;
    for (size_t d = 0; d < 3; d++)
        fits &= launch->local_size[d] == size[d] && launch->num_groups[d] * size[d] == launch->range.size[d];
    return fits;
}

__attribute__((noinline)) void kiln_host_run(KILN_RUN_PARAMS, struct kiln_host_deferred *deferred) {
    size_t x = schedule->swaps_x_and_y;
    kiln_host_entry *other = NULL;
    if (schedule->huge && launch->range.offset[x] + launch->range.size[x] > (uint64_t)1 << 31)
        other = schedule->huge;
    else if (schedule->unaligned && (launch->local_size[0] | launch->range.offset[0]) % KILN_WARP)
        other = schedule->unaligned;
    else if (schedule->misfit && !has_size(launch, schedule->size))
        other = schedule->misfit;
    else if (launch->local_size[1] * launch->local_size[2] > 1)
        other = schedule->tall;
    if (other) {
        other(launch, first, end, scratch, dynamic_shared);
        return;
    }

    char *base = (char *)scratch + (-(uintptr_t)scratch & (schedule->align - 1));
    struct kiln_host_group group;
    group.carried_before = group.carried = base;
    group.round = 0;
    group.deferred = deferred;
    group.shared = base + schedule->shared_at;
    group.dynamic_shared = dynamic_shared;
    group.dynamic_bytes = launch->shared_bytes;
    group.temporary = base + schedule->temporary_at;
    group.state = base + schedule->state_at;
    group.dimensions = launch->range.dimensions;
    group.launch_items = 1;
    uint64_t rest = first;
    for (size_t d = 0; d < 3; d++) {
        size_t from = d < 2 ? d ^ x : d;
        group.size[d] = launch->local_size[from];
        group.count[d] = launch->num_groups[from];
        group.range[d] = launch->range.size[from];
        group.offset[d] = from == 0 && schedule->ignores_offset ? 0 : launch->range.offset[from];
        group.launch_items *= group.range[d];
        group.id[d] = rest % group.count[d];
        rest /= group.count[d];
    }

    for (uint64_t left = end - first; left > 0;) {
        size_t in_row = smaller(left, group.count[0] - group.id[0]);
        run_row(&group, in_row, launch->args, schedule);
        left -= in_row;
        bool wraps = group.id[1] + 1 == group.count[1];
        group.id[0] = 0;
        group.id[1] = wraps ? 0 : group.id[1] + 1;
        group.id[2] += wraps;
    }
    KILN_FINISH_STREAMING_STORES();
}
