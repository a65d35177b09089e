#include "../../case_helpers.h"

enum { COMPACTION_GROUP = 256 };

static const float compaction_low = 20, compaction_high = 60;

static bool compaction_keeps(float value) {
    return value >= compaction_low && value < compaction_high;
}

/* Two values in five are kept, at random. The outputs have room for all. */
static void prepare_compaction(struct bench_problem *p, double scale) {
    size_t n = scaled(5000000, scale, 1);
    add_arg(p, BENCH_OUTPUT, n * sizeof(float));
    add_arg(p, BENCH_OUTPUT, n * sizeof(int));
    const float *values = add_floats(p, n, 0, 100);
    set_range(p, n, 1, COMPACTION_GROUP, 1);
    int *starts = add_arg(p, BENCH_INPUT, p->global[0] / COMPACTION_GROUP * sizeof *starts), count = 0;
    for (size_t i = 0; i < n; i++) {
        if (i % COMPACTION_GROUP == 0)
            starts[i / COMPACTION_GROUP] = count;
        count += compaction_keeps(values[i]);
    }
    ADD_VALUE(p, float, compaction_low);
    ADD_VALUE(p, float, compaction_high);
    ADD_VALUE(p, int, n);
    p->work = (n + 2.0 * count) * sizeof(float);
}

static bool check_compaction(const struct bench_problem *p) {
    const float *kept = p->args[0].data, *values = p->args[2].data;
    const int *rows = p->args[1].data;
    size_t n = VALUE(p, 6, int), place = 0;
    for (size_t i = 0; i < n; i++) {
        if (!compaction_keeps(values[i]))
            continue;
        if (!near(place, rows[place], i, 0) || !near(place, kept[place], values[i], 0))
            return false;
        place++;
    }
    /* Nothing may be written past the last. */
    return place == n || near(place, rows[place], -1, 0);
}
