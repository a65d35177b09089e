#include "../../case_helpers.h"

/* Searches from node 0 until a frontier has a tenth of the nodes, and gives its level. */
static int search_to_wide_level(int *levels, const int *starts, const int *edges, int n) {
    memset(levels, 0xff, n * sizeof *levels);
    int level = levels[0] = 0;
    for (int found = 1; found > 0 && found < n / 10; level++) {
        found = 0;
        for (int node = 0; node < n; node++)
            for (int edge = starts[node]; levels[node] == level && edge < starts[node + 1]; edge++)
                if (levels[edges[edge]] < 0) {
                    levels[edges[edge]] = level + 1;
                    found++;
                }
    }
    return level;
}

/* A small world. A node has 2 to 33 edges, and mostly few. One edge in eight goes anywhere, and the rest stay near. */
static void prepare_breadth_first(struct bench_problem *p, double scale) {
    int n = scaled(600000, scale, 1);
    add_arg(p, BENCH_ACCUMULATOR, n * sizeof(int));
    int *levels = add_arg(p, BENCH_INPUT, n * sizeof *levels);
    int *starts = add_arg(p, BENCH_INPUT, (n + 1) * sizeof *starts);
    starts[0] = 0;
    for (int node = 0; node < n; node++)
        starts[node + 1] = starts[node] + 1 + 32 / (1 + random_bits(p->arg_count, node) % 24);
    int *edges = add_arg(p, BENCH_INPUT, starts[n] * sizeof *edges);
    for (int node = 0; node < n; node++)
        for (int edge = starts[node]; edge < starts[node + 1]; edge++) {
            uint32_t bits = random_bits(p->arg_count, edge);
            edges[edge] = (bits % 8 ? node + 2048 * (size_t)n + bits / 8 % 4096 - 2048 : bits / 8) % n;
        }
    int level = search_to_wide_level(levels, starts, edges, n);
    ADD_VALUE(p, int, level);
    ADD_VALUE(p, int, n);
    set_range(p, n, 1, 256, 1);
    p->any_local = true;
    for (int node = 0; node < n; node++)
        p->work += 1 + (levels[node] == level ? starts[node + 1] - starts[node] : 0);
}

static bool check_breadth_first(const struct bench_problem *p) {
    const int *is_next = p->args[0].data, *levels = p->args[1].data;
    const int *starts = p->args[2].data, *edges = p->args[3].data;
    int n = VALUE(p, 5, int);
    bool *is_reached = calloc(n, sizeof *is_reached), right = is_reached != NULL;
    for (int node = 0; right && node < n; node++)
        if (levels[node] == VALUE(p, 4, int))
            for (int edge = starts[node]; edge < starts[node + 1]; edge++)
                is_reached[edges[edge]] = true;
    for (int node = 0; right && node < n; node++)
        right = near(node, is_next[node], is_reached[node] && levels[node] < 0, 0);
    free(is_reached);
    return right;
}
