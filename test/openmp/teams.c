// Threads that work together: barriers, shared variables, single, sections, critical, locks, atomics and tasks.
// RUN: %offload -O2 -g
// RUN: %on-each %t
// RUN: %if host %{ %offload-to-host -O0 && %on-host %t %}
#include "conformance/harness.h"

#include <omp.h>

/* As CUDA programs are ported: a tile for each team, and a barrier. */
TEST(a_tile_for_each_team) {
    enum { TEAMS = 5, SIZE = 48 };
    int values[TEAMS * SIZE], sizes[TEAMS];
    for (int i = 0; i < TEAMS * SIZE; i++)
        values[i] = i;
#pragma omp target teams num_teams(TEAMS) thread_limit(SIZE)
    {
        int tile[SIZE], *own = values + omp_get_team_num() * SIZE;
#pragma omp parallel
        {
            int t = omp_get_thread_num();
            tile[t] = own[t];
#pragma omp barrier
            own[t] = tile[SIZE - 1 - t];
#pragma omp master
            sizes[omp_get_team_num()] = omp_get_num_threads() + omp_get_thread_limit();
        }
    }
    EXPECT_EACH(i, TEAMS * SIZE, values[i], i / SIZE * SIZE + SIZE - 1 - i % SIZE);
    EXPECT_EACH(i, TEAMS, sizes[i], 2 * SIZE);
}

static int next_turn(int *turns) {
    return ++*turns;
}

/* The first thread's code has effects, and its results steer the team. */
TEST(serial_code_between_loops) {
    enum { N = 200 };
    int values[N], turns = 0;
    long history[4] = {0};
#pragma omp target map(turns)
    {
        for (int i = 0; i < N; i++)
            values[i] = i;
        long total;
        do {
            int turn = next_turn(&turns), first = values[0];
            total = 0;
#pragma omp parallel for reduction(+ : total)
            for (int i = 0; i < N; i++)
                total += values[i] += first + turn;
            history[turn - 1] = total;
        } while (total < N * (N - 1) / 2 + 5 * N);
    }
    EXPECT_EQ(turns, 3);
    EXPECT_EACH(i, 3, history[i], N * (N - 1) / 2 + N * (i == 0 ? 1 : i == 1 ? 4 : 11));
}

/* These bind to whichever team calls them. */
static void orphaned(int *cells, int n, int *sum) {
    static int total;
#pragma omp single
    total = 0;
#pragma omp for reduction(+ : total)
    for (int i = 0; i < n; i++)
        total += cells[i] += omp_get_num_threads();
#pragma omp single
    *sum = total;
}

static int serial_helper(int n) {
    int sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < n; i++)
        sum += omp_get_num_threads() + omp_get_thread_num();
    return sum;
}

TEST(teams_of_several_sizes) {
    enum { N = 100 };
    int cells[N] = {0}, sums[3], levels[3] = {0}, some = 5;
#pragma omp target
    {
#pragma omp parallel num_threads(7)
        orphaned(cells, N, &sums[0]);
        omp_set_num_threads(some);
#pragma omp parallel
        {
            orphaned(cells, N, &sums[1]);
            if (omp_get_thread_num() == 3) {
#pragma omp parallel
                levels[0] = omp_get_level(), levels[1] = omp_get_ancestor_thread_num(1),
                levels[2] = omp_get_team_size(1) + serial_helper(10) + omp_get_num_threads();
            }
        }
        orphaned(cells, N, &sums[2]);
    }
    EXPECT_EACH(i, 3, sums[i], N * (i == 0 ? 7 : i == 1 ? 12 : 13));
    EXPECT(levels[0] == 2 && levels[1] == 3 && levels[2] == 16);
}

TEST(sections_and_single) {
    int hits[4] = {0}, last = 0, first = 9;
#pragma omp target parallel map(last) num_threads(2)
    {
#pragma omp sections lastprivate(last) firstprivate(first)
        {
            hits[0] += first;
#pragma omp section
            hits[1] += first;
#pragma omp section
            hits[2] += last = first + 1;
        }
#pragma omp single nowait
        hits[3] += last;
    }
    EXPECT(hits[0] == 9 && hits[1] == 9 && hits[2] == 10 && hits[3] == 10 && last == 10);
}

/* These get one thread for each team. */
TEST(ordered_and_copyprivate) {
    int order[20], count = 0, copies = 0, threads = 0;
#pragma omp target parallel map(count, copies, threads)
    {
        int value = 0;
#pragma omp for ordered schedule(dynamic)
        for (int i = 0; i < 20; i++) {
#pragma omp ordered
            order[count++] = i;
        }
#pragma omp single copyprivate(value)
        value = threads = omp_get_num_threads();
#pragma omp atomic
        copies += value == threads;
    }
    EXPECT_EACH(i, 20, order[i], i);
    EXPECT_EQ(copies, threads);
}

TEST(conditional_lastprivate) {
    int last = 0;
#pragma omp target map(last)
#pragma omp parallel for lastprivate(conditional : last)
    for (int i = 0; i < 100; i++)
        if (i == 31 || i == 70)
            last = i;
    EXPECT_EQ(last, 70);
}

static void count_inside(int *count) {
#pragma omp critical(inner)
    *count += 1;
}

TEST(critical_locks_and_atomics) {
    enum { N = 300 };
    int plain[2] = {0}, locked[4] = {0}, seen[N] = {0}, next = 0;
    double total = 0;
    unsigned char small = 0;
    omp_lock_t locks[4];
#pragma omp target teams distribute parallel for map(next, total, small) map(alloc : locks)
    for (int i = 0; i < N; i++) {
#pragma omp critical
        {
            plain[0] += i;
            count_inside(&plain[1]);
        }
        omp_set_lock(&locks[i % 4]);
        if (++locked[i % 4] % 2) {
            omp_unset_lock(&locks[i % 4]);
        } else {
            locked[i % 4] += 2;
            omp_unset_lock(&locks[i % 4]);
        }
        int ticket;
#pragma omp atomic capture
        ticket = next++;
        seen[ticket]++;
#pragma omp atomic seq_cst
        total = 0.5 + total;
#pragma omp atomic
        small += 3;
    }
    EXPECT(plain[0] == N * (N - 1) / 2 && plain[1] == N && total == (N >> 1) && small == 3 * N % 256);
    EXPECT_EACH(i, 4, locked[i], N / 4 / 2 * 4 + 1);
    EXPECT_EACH(i, N, seen[i], 1);
}

/* The counter is private to the region, and all its teams share it. */
TEST(teams_share_a_private_variable) {
    int seen[90] = {0}, next = 0;
#pragma omp target
#pragma omp teams distribute parallel for
    for (int i = 0; i < 90; i++) {
        int ticket;
#pragma omp atomic capture
        ticket = next++;
        seen[ticket]++;
    }
    EXPECT_EACH(i, 90, seen[i], 1);
    EXPECT_EQ(next, 0);
}

static int fibonacci(int n) {
    int a, b;
    if (n < 2)
        return n;
#pragma omp task shared(a)
    a = fibonacci(n - 1);
#pragma omp task shared(b) if (n > 4)
    b = fibonacci(n - 2);
#pragma omp taskwait
    return a + b;
}

TEST(tasks) {
    int results[5] = {0}, starts[10] = {0}, sum = 0;
#pragma omp target parallel num_threads(3) map(sum)
#pragma omp single
    {
        int chain = 1, fresh = 1, last = 0;
#pragma omp task depend(inout : chain) shared(chain) untied
        {
            chain *= 3;
#pragma omp taskyield
            chain += 1;
        }
#pragma omp task depend(in : chain) shared(chain) final(1)
        results[0] = chain + 10 * omp_in_final();
#pragma omp taskloop num_tasks(3) firstprivate(fresh) lastprivate(last) reduction(+ : sum)
        for (int i = 0; i < 10; i++) {
            starts[i] = fresh;
            fresh = 0;
            sum += last = i;
        }
        results[1] = last;
        results[2] = fibonacci(9);
#pragma omp taskwait
    }
    EXPECT(results[0] == 14 && results[1] == 9 && results[2] == 34 && sum == 45);
    EXPECT_EACH(i, 10, starts[i], i == 0 || i == 4 || i == 7);
}

/* A team cannot share so much, so it has one thread. */
TEST(a_large_array_of_the_team) {
    enum { N = 20000 };
    long sums[3];
#pragma omp target teams distribute
    for (int team = 0; team < 3; team++) {
        int table[N];
        long sum = 0;
#pragma omp parallel for
        for (int i = 0; i < N; i++)
            table[i] = i * team;
        for (int i = 0; i < N; i += 7)
            sum += table[N - 1 - i];
        sums[team] = sum;
    }
    long expected = 0;
    for (int i = 0; i < N; i += 7)
        expected += N - 1 - i;
    EXPECT_EACH(team, 3, sums[team], team * expected);
}

KILN_KERNEL void plain_kernel(int *out) {
    out[kiln_global_id(0)] = serial_helper((int)kiln_global_id(0)) + omp_is_initial_device();
#pragma omp critical
    out[70] += 1;
}

/* It still runs exactly its range. */
TEST(constructs_in_a_kernel) {
    int *out = memset(ARRAY(int, 71), 0, 71 * sizeof(int));
    LAUNCH(KILN_RANGE(.global = {70}), plain_kernel, ON_DEVICE(out));
    EXPECT_EACH(i, 71, out[i], i);
}
