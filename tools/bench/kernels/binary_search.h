#include "../case_helpers.h"

enum { SEARCH_TABLE = 50000, SEARCH_GAP = 8 };

static void prepare_binary_search(struct bench_problem *p, double scale) {
    int n = scaled(500000, scale, 1);
    add_arg(p, BENCH_OUTPUT, n * sizeof(int));
    int *table = add_ints(p, SEARCH_TABLE, SEARCH_GAP);
    for (int i = 0; i < SEARCH_TABLE; i++)
        table[i] += i * SEARCH_GAP;
    add_ints(p, n, SEARCH_TABLE * SEARCH_GAP);
    ADD_VALUE(p, int, SEARCH_TABLE);
    ADD_VALUE(p, int, n);
    set_range(p, n, 1, 256, 1);
    p->any_local = true;
    p->work = n;
}

static bool check_binary_search(const struct bench_problem *p) {
    const int *ranks = p->args[0].data, *table = p->args[1].data, *keys = p->args[2].data;
    for (int i = 0; i < VALUE(p, 4, int); i++) {
        int slot = keys[i] / SEARCH_GAP;
        if (!near(i, ranks[i], slot + (table[slot] < keys[i]), 0))
            return false;
    }
    return true;
}
