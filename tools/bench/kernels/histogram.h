#include "../case_helpers.h"

enum { HISTOGRAM_BINS = 256, HISTOGRAM_PER_ITEM = 16 };

static void prepare_histogram(struct bench_problem *p, double scale) {
    int n = scaled(1 << 23, scale, 1);
    set_range(p, round_up(n, HISTOGRAM_PER_ITEM) / HISTOGRAM_PER_ITEM, 1, HISTOGRAM_BINS, 1);
    add_arg(p, BENCH_ACCUMULATOR, HISTOGRAM_BINS * sizeof(unsigned));
    unsigned char *bytes = add_arg(p, BENCH_INPUT, n);
    for (int i = 0; i < n; i++)
        bytes[i] = random_bits(1, i) & random_bits(2, i); /* uneven, as real data is */
    ADD_VALUE(p, int, n);
    p->work = n;
}

static bool check_histogram(const struct bench_problem *p) {
    const unsigned *counts = p->args[0].data;
    const unsigned char *bytes = p->args[1].data;
    unsigned expected[HISTOGRAM_BINS] = {0};
    for (int i = 0; i < VALUE(p, 2, int); i++)
        expected[bytes[i]]++;
    for (size_t bin = 0; bin < HISTOGRAM_BINS; bin++)
        if (!near(bin, counts[bin], expected[bin], 0))
            return false;
    return true;
}
