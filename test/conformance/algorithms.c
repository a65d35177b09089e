/* Whole algorithms, in which the features that other programs test one by one must work together. */
// RUN: %compile -O2 && %run-everywhere
// RUN: %compile -O3 -g -ffast-math && %run-again
#include "harness.h"

#include <complex.h>
#include <math.h>
#include <stdatomic.h>

static void *zeros(size_t bytes) {
    return memset(make_array(bytes), 0, bytes);
}

/* Each group transforms one signal, between two halves of dynamic shared memory. */
KILN_KERNEL void fourier(float complex *signals) {
    int t = kiln_local_id(0), half = kiln_local_size(0);
    float complex *signal = signals + 2 * half * kiln_group_id(0);
    float complex *from = kiln_dynamic_shared(), *to = from + 2 * half;
    from[t] = signal[t];
    from[t + half] = signal[t + half];
    for (int span = 1; span <= half; span *= 2) {
        kiln_barrier();
        int k = t & (span - 1);
        float complex even = from[t], odd = from[t + half] * cexpf(-I * (float)M_PI * k / span), *used = from;
        to[2 * t - k] = even + odd;
        to[2 * t - k + span] = even - odd;
        from = to;
        to = used;
    }
    kiln_barrier();
    signal[t] = from[t];
    signal[t + half] = from[t + half];
}

enum { LENGTH = 64, SIGNALS = 3 };

/* Each signal is one pure tone. */
static int frequency(int sample) {
    return sample / LENGTH * 7 + 5;
}

TEST(fourier_transform) {
    float complex *signals = ARRAY(float complex, SIGNALS *LENGTH);
    for (int i = 0; i < SIGNALS * LENGTH; i++)
        signals[i] = cexp(2 * M_PI * I * (i * frequency(i) % LENGTH) / LENGTH);
    LAUNCH(KILN_RANGE(.global = {SIGNALS * LENGTH / 2}, .local = {LENGTH / 2},
                      .shared_bytes = 2 * LENGTH * sizeof *signals),
           fourier, ON_DEVICE(signals));
    EXPECT_EACH(i, SIGNALS * LENGTH, lroundf(100 * cabsf(signals[i])),
                i % LENGTH == frequency(i) ? 100 * LENGTH : 0);
}

enum { GROUP = 48 };

KILN_KERNEL KILN_WORK_GROUP_SIZE_HINT(GROUP, 1, 1) void radix_sort(uint16_t *keys) {
    KILN_SHARED uint16_t moved[GROUP];
    uint16_t key = keys[kiln_global_id(0)];
    for (int bit = 0; bit < 16; bit++) {
        int low = !(key >> bit & 1), before = kiln_group_scan_exclusive_add(low),
            all = kiln_group_reduce_add(low);
        moved[low ? before : all + (int)kiln_local_id(0) - before] = key;
        kiln_barrier();
        key = moved[kiln_local_id(0)];
        kiln_barrier();
    }
    keys[kiln_global_id(0)] = key;
}

static int compare_keys(const void *a, const void *b) {
    return *(const uint16_t *)a - *(const uint16_t *)b;
}

TEST(radix_sort) {
    uint16_t *keys = RANDOM_ARRAY(uint16_t, 2 * GROUP), expected[2 * GROUP];
    memcpy(expected, keys, sizeof expected);
    qsort(expected, GROUP, sizeof *keys, compare_keys);
    qsort(expected + GROUP, GROUP, sizeof *keys, compare_keys);
    LAUNCH(KILN_RANGE(.global = {2 * GROUP}), radix_sort, ON_DEVICE(keys));
    EXPECT_EACH(i, 2 * GROUP, keys[i], expected[i]);
}

enum { NODES = 211 };

static int neighbour(int node, int which) {
    return which ? (2 * node + 1) % NODES : (node * node + 3) % NODES;
}

/* One group searches a graph, level by level, with its queue in shared memory. */
KILN_KERNEL void search(int *depths) {
    KILN_SHARED int queue[NODES];
    KILN_SHARED atomic_int queued;
    if (kiln_local_id(0) == 0) {
        queue[0] = 0;
        depths[0] = 1;
        atomic_init(&queued, 1);
    }
    for (int first = 0, depth = 2;; depth++) {
        kiln_barrier();
        int end = queued;
        kiln_barrier();
        if (first == end)
            return;
        for (int i = first + kiln_local_id(0); i < end; i += kiln_local_size(0))
            for (int which = 0; which < 2; which++) {
                int next = neighbour(queue[i], which), unseen = 0;
                if (atomic_compare_exchange_strong((atomic_int *)&depths[next], &unseen, depth))
                    queue[queued++] = next;
            }
        first = end;
    }
}

TEST(breadth_first_search) {
    int *depths = zeros(NODES * sizeof *depths), expected[NODES] = {1};
    for (int depth = 1; depth < NODES; depth++)
        for (int edge = 0; edge < 2 * NODES; edge++)
            if (expected[edge / 2] == depth && !expected[neighbour(edge / 2, edge % 2)])
                expected[neighbour(edge / 2, edge % 2)] = depth + 1;
    LAUNCH(KILN_RANGE(.global = {19}, .local = {19}), search, ON_DEVICE(depths));
    EXPECT_EACH(i, NODES, depths[i], expected[i]);
}

struct tally {
    atomic_uint next_job, groups_done;
    unsigned partial[5], total;
};

/* Groups take jobs until none is left, and the last to finish adds up what all of them found. */
KILN_KERNEL void share_jobs(struct tally *tally, unsigned jobs) {
    KILN_SHARED unsigned job;
    unsigned sum = 0;
    for (;;) {
        if (kiln_local_id(0) == 0)
            job = atomic_fetch_add_explicit(&tally->next_job, 1, memory_order_relaxed);
        kiln_barrier();
        if (job >= jobs)
            break;
        sum += job * kiln_local_id(0);
        kiln_barrier();
    }
    sum = kiln_group_reduce_add(sum);
    if (kiln_local_id(0) != 0)
        return;
    tally->partial[kiln_group_id(0)] = sum;
    if (atomic_fetch_add(&tally->groups_done, 1) == kiln_num_groups(0) - 1)
        for (size_t group = 0; group < kiln_num_groups(0); group++)
            tally->total += tally->partial[group];
}

TEST(persistent_groups) {
    struct tally *tally = zeros(sizeof *tally);
    LAUNCH(KILN_RANGE(.global = {5 * GROUP}, .local = {GROUP}), share_jobs, ON_DEVICE(tally), 30);
    EXPECT_EQ(tally->total, 30 * 29 / 2 * (GROUP * (GROUP - 1) / 2));
}

struct slot {
    _Atomic uint64_t key;
    _Atomic unsigned count;
    _Atomic float weight;
};
enum { SLOTS = 37, KEYS = 30 };

KILN_KERNEL void count_keys(struct slot *table, int n) {
    int i = kiln_global_id(0);
    if (i >= n)
        return;
    uint64_t key = (uint64_t)(i % KEYS + 1) << 33, found = 0;
    struct slot *slot = table + key % 7;
    while (!atomic_compare_exchange_strong(&slot->key, &found, key) && found != key) {
        slot = slot + 1 == table + SLOTS ? table : slot + 1;
        found = 0;
    }
    slot->count++;
    slot->weight += 0.5f;
}

TEST(hash_table) {
    struct slot *table = zeros(SLOTS * sizeof *table);
    LAUNCH(KILN_RANGE(.global = {11 * KEYS}, .local = {GROUP}), count_keys, ON_DEVICE(table), 11 * KEYS);
    uint64_t seen = 0;
    for (struct slot *slot = table; slot < table + SLOTS; slot++) {
        EXPECT_EQ(slot->count, slot->key ? 11 : 0);
        EXPECT_EQ(slot->weight, slot->key ? 5.5f : 0);
        seen |= 1UL << (slot->key >> 33);
    }
    EXPECT_EQ(seen, (2UL << KEYS) - 1);
}

/* The table is filled one diagonal at a time, with three arrays that rotate. */
KILN_KERNEL void edit_distance(int *distance, const char *a, const char *b, int b_length) {
    KILN_SHARED int diagonals[3][GROUP];
    int row = kiln_local_id(0), a_length = kiln_local_size(0) - 1;
    int *older = diagonals[0], *old = diagonals[1], *new = diagonals[2];
    for (int diagonal = 0; diagonal <= a_length + b_length; diagonal++) {
        int column = diagonal - row;
        if (row == 0 || column == 0) {
            new[row] = diagonal;
        } else if (column > 0 && column <= b_length) {
            int gap = 1 + (old[row] < old[row - 1] ? old[row] : old[row - 1]);
            int change = older[row - 1] + (a[row - 1] != b[column - 1]);
            new[row] = gap < change ? gap : change;
        }
        kiln_barrier();
        int *oldest = older;
        older = old, old = new, new = oldest;
    }
    if (row == a_length)
        *distance = old[row];
}

TEST(wavefront) {
    char *a = strcpy(ARRAY(char, 32), "a kitten's intention"),
         *b = strcpy(ARRAY(char, 32), "a sitting's execution");
    int *distance = ARRAY(int, 1);
    size_t rows = strlen(a) + 1;
    LAUNCH(KILN_RANGE(.global = {rows}, .local = {rows}), edit_distance, ON_DEVICE(distance), ON_DEVICE(a),
           ON_DEVICE(b), strlen(b));
    EXPECT_EQ(*distance, 3 + 5);
}

enum { BOARD = 7 };

/* Backtracking with a stack of its own. Each work-item starts from one placing of the first two queens. */
KILN_KERNEL void queens(int *solutions) {
    struct attacks {
        unsigned columns, left, right, untried;
    } stack[BOARD + 1] = {{.untried = 1U << kiln_global_id(0)}};
    int found = 0;
    for (struct attacks *top = stack; top >= stack + 1 || top->untried;) {
        if (!top->untried) {
            found += top-- == stack + BOARD;
            continue;
        }
        unsigned queen = top->untried & -top->untried;
        top->untried ^= queen;
        struct attacks next = {top->columns | queen, (top->left | queen) << 1, (top->right | queen) >> 1, 0};
        next.untried = ~(next.columns | next.left | next.right) &
                       (top == stack ? 1U << kiln_global_id(1) : (1U << BOARD) - 1);
        *++top = next;
    }
    kiln_atomic_add(solutions, found);
}

TEST(backtracking) {
    int *solutions = zeros(sizeof *solutions);
    LAUNCH(KILN_RANGE(.global = {BOARD, BOARD}, .local = {BOARD, BOARD}), queens, ON_DEVICE(solutions));
    EXPECT_EQ(*solutions, 40);
}
