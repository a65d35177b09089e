#include "openmp/range.h"

#include <stdlib.h>
#include <string.h>

/* For a GPU and for a CPU: the items of a group, the groups that keep one compute unit busy, and the most
 * iterations that an item runs before it is worth having more items. */
struct habits {
    uint64_t group, groups_per_unit, most_turns;
};
static const struct habits gpu = {256, 8, 64}, cpu = {32, 16, 1024};

enum {
    TEAM_ON_GPU = 128,    /* threads, where they do not share one loop with other teams */
    CHEAP_PRIVATE = 1024, /* bytes that an item may set up for each iteration */
    MOST_ITEMS = 1 << 30, /* so that OpenMP's ints can count them */
};

static uint64_t smaller(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static uint64_t larger(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static uint64_t divide_up(uint64_t a, uint64_t b) {
    return a / b + (a % b != 0);
}

struct sizing {
    const kiln_device_info *info;
    const struct kiln_omp_plan *plan;
    struct habits habits;
    uint64_t most_group, private_bytes;
    bool is_host;
};

static bool is_gpu(const struct sizing *sizing) {
    return sizing->info->features & KILN_FEATURE_GPU;
}

/* For a loop of which the groups take equal parts. Without a count, the device is filled. */
static uint64_t groups_for_loop(const struct sizing *sizing, uint64_t iterations, uint64_t group,
                                bool is_costly) {
    uint64_t full = sizing->info->compute_units * sizing->habits.groups_per_unit,
             most = divide_up(iterations, group);
    if (!iterations)
        return full;
    return smaller(is_costly ? smaller(most, larger(full, most / sizing->habits.most_turns)) : most,
                   MOST_ITEMS / group);
}

/* Exactly so many items. Small groups spread a few over the compute units. */
static kiln_range exact_items(const struct sizing *sizing, uint64_t items) {
    uint64_t group = larger(
        smaller(smaller(sizing->habits.group, sizing->most_group), items / sizing->info->compute_units), 1);
    while (items % group)
        group--;
    return KILN_RANGE(.global = {items}, .local = {group});
}

/* An item with large private copies must run enough iterations to repay them. A CPU then has one for each thread. */
static uint64_t items_with_arrays(const struct sizing *sizing, uint64_t iterations) {
    uint64_t least = sizing->info->compute_units;
    uint64_t most = is_gpu(sizing) ? least * sizing->habits.group : least;
    uint64_t items = larger(smaller(iterations / (sizing->private_bytes / sizeof(double)), most), least);
    return iterations ? smaller(items, iterations) : least;
}

static kiln_range range_of_items(const struct sizing *sizing, uint64_t iterations) {
    uint32_t flags = sizing->plan->flags;
    if (!(flags & KILN_OMP_HAS_LOOP))
        return exact_items(sizing, sizing->info->compute_units);
    if (sizing->private_bytes > CHEAP_PRIVATE && flags & KILN_OMP_REDUCES)
        return exact_items(sizing, items_with_arrays(sizing, iterations));
    /* A team's threads each run all that its construct has around the loop. */
    bool is_costly =
        !is_gpu(sizing) || ((flags & KILN_OMP_REDUCES || sizing->plan->form == KILN_OMP_THREADS) &&
                            !(flags & KILN_OMP_IN_BLOCKS));
    uint64_t group = smaller(sizing->habits.group, sizing->most_group);
    if (iterations && iterations < group * sizing->info->compute_units && !is_gpu(sizing))
        group = divide_up(iterations, sizing->info->compute_units);
    return KILN_RANGE(.global = {groups_for_loop(sizing, iterations, group, is_costly) * group},
                      .local = {group});
}

static kiln_range range_of_groups(const struct sizing *sizing, struct request request) {
    const struct kiln_omp_plan *plan = sizing->plan;
    uint64_t usual =
        is_gpu(sizing) && !(plan->flags & KILN_OMP_COMBINED) ? TEAM_ON_GPU : sizing->habits.group;
    uint64_t threads =
        smaller(request.threads ? request.threads : larger(plan->threads, usual), sizing->most_group);
    uint64_t teams = request.teams;
    if (plan->flags & KILN_OMP_ONE_TEAM)
        teams = 1;
    else if (!teams && !(plan->flags & KILN_OMP_HAS_LOOP))
        teams = sizing->info->compute_units;
    else if (!teams && plan->flags & KILN_OMP_COMBINED)
        teams = groups_for_loop(sizing, request.iterations, threads, plan->flags & KILN_OMP_REDUCES);
    else if (!teams)
        teams = groups_for_loop(sizing, request.iterations, 1, true);
    return KILN_RANGE(.global = {smaller(teams, sizing->info->max_groups[0]) * threads}, .local = {threads});
}

static kiln_range choose_range(const struct sizing *sizing, struct request request) {
    const struct kiln_omp_measures *measures = &request.measures;
    const struct kiln_omp_plan *plan = sizing->plan;
    bool is_alone = plan->flags & KILN_OMP_ALONE_ON_HOST && sizing->is_host;
    if (plan->form == KILN_OMP_GROUPS && !is_alone)
        return range_of_groups(sizing, request);
    if (plan->form == KILN_OMP_TEAMS && plan->flags & KILN_OMP_ONE_TEAM)
        return exact_items(sizing, 1);
    if (request.teams && (is_alone || (plan->form == KILN_OMP_TEAMS && !(plan->flags & KILN_OMP_COMBINED))))
        return exact_items(sizing, request.teams);
    /* The items of a combined loop stand for the threads of all its teams. */
    uint64_t most = plan->flags & KILN_OMP_COMBINED && request.teams
                        ? request.teams * (request.threads ? request.threads : sizing->most_group)
                        : measures->threads;
    kiln_range range =
        range_of_items(sizing, plan->measure ? larger(measures->extents[0], 1) : request.iterations);
    return most && most < range.global[0] ? exact_items(sizing, most) : range;
}

/* A device allows few groups along y and z. */
static void launch_in_parts(struct device *device, kiln_kernel *kernel, kiln_range range,
                            const kiln_arg *args, size_t count) {
    const kiln_range whole = range;
    const size_t *most = device->info.max_groups;
    for (range.offset[2] = 0; range.offset[2] < whole.global[2]; range.offset[2] += range.global[2])
        for (range.offset[1] = 0; range.offset[1] < whole.global[1]; range.offset[1] += range.global[1]) {
            range.global[2] = smaller(whole.global[2] - range.offset[2], most[2]);
            range.global[1] = smaller(whole.global[1] - range.offset[1], most[1]);
            kiln_launch_args(device->stream, range, kernel, args, count);
        }
}

/* OMP_STACKSIZE counts kilobytes, unless a letter follows. */
static size_t asked_stack_bytes(void) {
    const char *text = getenv("OMP_STACKSIZE"), *units = "bkmg";
    char *rest;
    if (!text)
        return 0;
    size_t size = strtoul(text, &rest, 10);
    rest += strspn(rest, " \t");
    const char *unit = strchr(units, *rest ? *rest | ('a' - 'A') : 'k');
    return unit ? smaller(size, UINT32_MAX) << (10 * (unit - units)) : 0;
}

void launch_region(struct device *device, kiln_kernel *kernel, const struct kiln_omp_plan *plan,
                   struct request request, const uint64_t *arguments) {
    /* The measure may end before a thread's copy of what its team has a copy of. */
    uint64_t arrays = 2 * request.measures.stack_bytes;
    size_t count = plan->argument_count + 1;
    kiln_arg args[count];
    for (size_t i = 0; i < count; i++)
        args[i] =
            (kiln_arg){&arguments[i], i + 1 < count && plan->uses[i] & KILN_OMP_IS_NARROW ? sizeof(uint32_t)
                                                                                          : sizeof(uint64_t)};
    size_t stack_bytes = plan->stack_bytes + arrays + asked_stack_bytes();
    if (plan->form == KILN_OMP_ITERATIONS) {
        const uint64_t *extents = request.measures.extents;
        launch_in_parts(
            device, kernel,
            KILN_RANGE(.global = {extents[0], extents[1], extents[2]}, .stack_bytes = stack_bytes), args,
            count);
        return;
    }
    struct sizing sizing = {&device->info,
                            plan,
                            device->info.features & KILN_FEATURE_GPU ? gpu : cpu,
                            smaller(smaller(plan->most_threads, kiln_kernel_get_info(kernel).max_group_size),
                                    device->info.max_local[0]),
                            plan->private_bytes + arrays,
                            device->is_host};
    kiln_range range = choose_range(&sizing, request);
    range.stack_bytes = stack_bytes;
    kiln_launch_args(device->stream, range, kernel, args, count);
}
