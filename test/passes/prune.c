// A flag that reaches a helper through memory hides code too, and only the code that it really hides.
// RUN: %kilncc -Werror -O0 -g %s -o %t && %on-host %t
// RUN: %kilncc -Werror -O2 -c %s -o %t.o && %kilncc %t.o -o %t
// RUN: %on-each-platform %t
// RUN: not %kilncc -DFAULTS %s -o %t 2>&1 | FileCheck %s --implicit-check-not=error:
#include "conformance/harness.h"

struct options {
    int steps;
    bool verbose;
    int table[4];
};

static int depth(const struct options *options, int n) {
    return n < options->steps ? depth(options, n + 1) + 1 : 0;
}

/* Its calls have no effect but their result, which must not make it look dead. */
__attribute__((pure)) static int weight(const struct options *options, int i) {
    return i % 2 ? options->table[i % 4] : 1;
}

static void step(int *out, const struct options *options, int i) {
    *out += weight(options, i);
    if (options->verbose) {
        fclose(fopen("trace", "w"));
        *out += depth(options, 0);
    }
}

static void solve(int *out, const struct options *options) {
    for (int i = 0; i < options->steps; i++)
        step(out, options, i);
}

KILN_KERNEL void from_a_local(int *out) {
    struct options options = {.steps = (int)kiln_global_id(0), .table = {0, 10, 0, 100}};
    solve(out + kiln_global_id(0), &options);
}

KILN_KERNEL void from_a_table(int *out) {
    static const struct options options = {.steps = 2, .table = {0, 1000}};
    solve(out + kiln_global_id(0), &options);
}

TEST(the_rest_still_runs) {
    int *out = memset(ARRAY(int, 5), 0, 5 * sizeof(int));
    LAUNCH(KILN_RANGE(.global = {5}, .local = {5}), from_a_local, ON_DEVICE(out));
    LAUNCH(KILN_RANGE(.global = {5}, .local = {5}), from_a_table, ON_DEVICE(out));
    EXPECT_EACH(i, 5, out[i], 1001 + ((int[]){0, 1, 11, 12, 112})[i]);
}

#ifdef FAULTS
static void release(int *out, const struct options *options) {
    // CHECK: prune.c:[[@LINE+2]]:9: error: 'putenv' has no device definition
    if (options->verbose)
        putenv((char *)out);
}

KILN_KERNEL void flag_changes(int *out) {
    struct options options = {0};
    options.verbose = *out;
    // CHECK: prune.c:[[@LINE+1]]:5: note: 'release' is called from kernel 'flag_changes'
    release(out, &options);
}

KILN_KERNEL void flag_changes_at_a_barrier(bool *restrict flags) {
    flags[kiln_local_id(0)] = false;
    kiln_barrier();
    // CHECK: prune.c:[[@LINE+2]]:9: error: 'system' has no device definition
    if (flags[kiln_local_id(0)])
        system("");
}
#endif
