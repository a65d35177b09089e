// Loops in each form of kernel, with every schedule and kind of counter.
// RUN: %offload -O2
// RUN: %on-each %t
// RUN: %if host %{ %offload-to-host -O0 -g && %on-host %t %}
#include "conformance/harness.h"

#include <omp.h>

static const int sizes[] = {0, 1, 63, 64, 65, 1003};
#define EACH_SIZE(n) for (int size_ = 0, n; size_ < (int)COUNT(sizes) && (n = sizes[size_], 1); size_++)

static int *zeros(int count) {
    return memset(ARRAY(int, count), 0, count * sizeof(int));
}

TEST(one_iteration_each) {
    EACH_SIZE(n) {
        int *hits = zeros(n + 1), last = -7, on_host = 0;
#pragma omp target teams distribute parallel for map(hits[0 : n + 1], last, on_host) lastprivate(last)
        for (int i = 0; i < n; i++) {
            hits[i] += 1 + i;
            last = 3 * i;
            if (omp_is_initial_device())
                on_host = 1;
        }
        EXPECT_EACH(i, n + 1, hits[i], i < n ? 1 + i : 0);
        EXPECT_EQ(last, n ? 3 * (n - 1) : -7);
        EXPECT_EQ(on_host, 0);
    }
}

TEST(counters) {
    EACH_SIZE(n) {
        int *hits = zeros(n + 1);
#pragma omp target data map(hits[0 : n + 1])
        {
#pragma omp target teams distribute simd
            for (unsigned i = n; i > 0; i--)
                hits[i - 1] += 1;
#pragma omp target teams loop
            for (long i = 3L * n + 4; i >= 7; i -= 3)
                hits[(i - 7) / 3] += 10;
#pragma omp target parallel for
            for (int *hit = hits; hit < hits + n; hit++)
                *hit += 100;
        }
        EXPECT_EACH(i, n + 1, hits[i], i < n ? 111 : 0);
    }
}

TEST(collapsed) {
    static const int shapes[][3] = {{3, 5, 37}, {1, 1, 1}, {2, 70, 3}, {0, 4, 4}, {4, -2, -3}};
    for (size_t s = 0; s < COUNT(shapes); s++) {
        int a = shapes[s][0], b = shapes[s][1], c = shapes[s][2], n = b > 0 ? a * b * c : 0, last = -1;
        int *cells = zeros(n + 1);
#pragma omp target teams distribute parallel for collapse(3) map(cells[0 : n + 1], last) lastprivate(last)
        for (int i = 0; i < a; i++)
            for (int j = b; j > 0; j--)
                for (int k = 0; k < 2 * c; k += 2)
                    cells[last = (i * b + j - 1) * c + k / 2] += 1;
        EXPECT_EQ(last, n ? n - (b - 1) * c - 1 : -1);
        /* The division in the body is the user's own. */
#pragma omp target teams distribute parallel for collapse(2) map(cells[0 : n + 1])
        for (long i = 0; i < (n ? a : 0); i++)
            for (long j = 0; j < b * c; j++)
                cells[i * b * c + j] += 2 * (j / 17);
        EXPECT_EACH(i, n + 1, cells[i], i < n ? 1 + 2 * (i % (b * c) / 17) : 0);
    }
}

TEST(collapsed_triangle) {
    enum { N = 23 };
    int cells[N][N] = {0}, n = N;
#pragma omp target teams distribute parallel for collapse(2)
    for (int i = 0; i < n; i++)
        for (int j = i; j < n; j++)
            cells[i][j]++;
    EXPECT_EACH(i, N * N, cells[i / N][i % N], i % N >= i / N);
}

/* More rows than CUDA allows groups along y. */
TEST(collapsed_and_tall) {
    int rows = 70001, columns = 1, *cells = zeros(rows);
#pragma omp target teams distribute parallel for collapse(2) map(cells[0 : rows])
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++)
            cells[i + j] += i;
    EXPECT_EACH(i, rows, cells[i], i);
}

/* The host's guess of the count is wrong both ways. */
TEST(bound_differs_on_the_device) {
    EACH_SIZE(n) {
        int bound[1] = {n}, *hits = zeros(n + 1);
#pragma omp target data map(to : bound)
        {
            bound[0] = 64;
#pragma omp target teams distribute parallel for map(hits[0 : n + 1])
            for (int i = 0; i < bound[0]; i++)
                hits[i]++;
        }
        EXPECT_EACH(i, n + 1, hits[i], i < n);
    }
}

TEST(chunks_go_round) {
    enum { N = 500 };
    int team[N], thread[N], teams = 0, threads = 0, last = 0;
#pragma omp target teams distribute parallel for num_teams(3) thread_limit(4) dist_schedule(static, 40) \
    schedule(static, 3) map(teams, threads, last) lastprivate(last)
    for (int i = 0; i < N; i++) {
        team[i] = omp_get_team_num();
        thread[i] = omp_get_thread_num();
        last = i;
        if (i == 0)
            teams = omp_get_num_teams(), threads = omp_get_num_threads();
    }
    EXPECT(teams == 3 && threads == 4 && last == N - 1);
    EXPECT_EACH(i, N, team[i], i / 40 % 3);
    EXPECT_EACH(i, N, thread[i], i % 40 / 3 % 4);
}

/* With schedule(static), a thread may carry a value from one iteration to the next. */
TEST(static_blocks_are_consecutive) {
    EACH_SIZE(n) {
        int *values = zeros(n + 1), next = -1;
        long sum = 0;
#pragma omp target teams distribute parallel for schedule(static) firstprivate(next) reduction(+ : sum) \
    map(values[0 : n + 1])
        for (int i = 0; i < n; i++) {
            next = next < 0 ? i : next + 1;
            sum += values[i] = next;
        }
        EXPECT_EQ(sum, (long)n * (n - 1) / 2);
#pragma omp target parallel for schedule(static) num_threads(5) firstprivate(next) map(values[0 : n + 1])
        for (int i = 0; i < n; i++) {
            next = next < 0 ? i : next + 1;
            values[i] += next;
        }
        EXPECT_EACH(i, n, values[i], 2 * i);
    }
}

TEST(other_schedules) {
    EACH_SIZE(n) {
        int *hits = zeros(n + 1), last = -1, step = 5;
#pragma omp target teams distribute parallel for schedule(dynamic, 7) map(hits[0 : n + 1], last) \
    lastprivate(last)
        for (int i = 0; i < n; i++)
            hits[last = i] += 1;
        EXPECT_EQ(last, n - 1);
#pragma omp target teams distribute parallel for schedule(static, 1) num_teams(2) map(hits[0 : n + 1])
        for (int i = 0; i < n; i++)
            hits[i] += 2;
#pragma omp target map(hits[0 : n + 1], step)
        {
            omp_set_schedule(omp_sched_static, 2);
#pragma omp parallel num_threads(3)
            {
#pragma omp for schedule(guided, 2)
                for (size_t i = 0; i < (size_t)n; i++)
                    hits[i] += 4;
#pragma omp for schedule(runtime)
                for (int i = 0; i < n; i++)
                    hits[i] += 8 * (omp_get_thread_num() == i / 2 % 3);
#pragma omp for simd linear(step : 2)
                for (int i = 0; i < n; i++) {
                    hits[i] += 16 * (step == 5 + 2 * i);
                    step += 2;
                }
            }
        }
        EXPECT_EACH(i, n + 1, hits[i], i < n ? 31 : 0);
        EXPECT_EQ(step, 5 + 2 * n);
    }
}

TEST(if_clauses) {
    for (int on = 0; on < 2; on++) {
        int n = 300, *hits = zeros(n), is_initial = -1, carried = 0;
#pragma omp target parallel for if (parallel : on && n > 0) firstprivate(carried) map(hits[0 : n])
        for (int i = 0; i < n; i++)
            hits[i] = on ? i : carried++;
        EXPECT_EACH(i, n, hits[i], i);
#pragma omp target if (on) map(is_initial)
        is_initial = omp_is_initial_device();
        EXPECT_EQ(is_initial, !on);
    }
}

TEST(collapsed_with_a_reduction) {
    static const int shapes[][3] = {{3, 5, 37}, {1, 1, 1}, {2, 70, 3}, {0, 4, 4}, {2, 3, 64}, {9, 2, 100}};
    for (size_t s = 0; s < COUNT(shapes); s++) {
        int a = shapes[s][0], b = shapes[s][1], c = shapes[s][2], n = a * b * c, *cells = zeros(n + 1),
            last = -1;
        long sum = 0;
#pragma omp target teams distribute parallel for collapse(3) map(cells[0 : n + 1]) reduction(+ : sum)
        for (int i = 0; i < a; i++)
            for (int j = b; j > 0; j--)
                for (int k = 0; k < 2 * c; k += 2)
                    sum += cells[(i * b + j - 1) * c + k / 2] += 1;
#pragma omp target parallel for collapse(2) map(cells[0 : n + 1]) reduction(+ : sum)
        for (size_t i = 0; i < (size_t)a * b; i++)
            for (size_t j = 0; j < (size_t)c; j++)
                sum += cells[i * c + j] += 2;
#pragma omp target teams distribute parallel for collapse(2) map(cells[0 : n + 1], last) reduction(+ : sum) \
    lastprivate(last)
        for (int i = 0; i < a * b; i++)
            for (int j = 0; j < c; j++)
                sum += cells[last = i * c + j] += 4;
        EXPECT_EACH(i, n + 1, cells[i], i < n ? 7 : 0);
        EXPECT_EQ(sum, 11L * n);
        EXPECT_EQ(last, n - 1);
    }
}

TEST(dynamic_schedules_of_single_iterations) {
    EACH_SIZE(n) {
        int *hits = zeros(n + 1), last = -1;
        long sum = 0;
#pragma omp target parallel for schedule(dynamic) map(hits[0 : n + 1], last) lastprivate(last)
        for (int i = n - 1; i >= 0; i--)
            hits[last = i] += 1;
#pragma omp target teams distribute parallel for schedule(guided, 5) map(hits[0 : n + 1]) reduction(+ : sum)
        for (size_t i = 0; i < (size_t)n; i++)
            sum += hits[i] += 2;
        EXPECT_EACH(i, n + 1, hits[i], i < n ? 3 : 0);
        EXPECT(sum == 3L * n && last == (n ? 0 : -1));
    }
}

/* A program can count the copies of a private variable, and may rely on there being only one. */
TEST(no_more_threads_than_asked_for) {
    enum { N = 5000 };
    int *values = zeros(N), is_first = 1, threads = 0, next = 0, teams = 0;
#pragma omp target teams distribute parallel for num_teams(3) thread_limit(5) firstprivate(is_first) \
    reduction(+ : threads)
    for (int i = 0; i < N; i++) {
        threads += is_first;
        is_first = 0;
    }
    EXPECT(threads >= 1 && threads <= 15);
#pragma omp target teams distribute parallel for num_teams(1) thread_limit(1) map(values[0 : N])
    for (int i = 1; i < N; i++)
        values[i] = values[i - 1] + 1;
    EXPECT_EACH(i, N, values[i], i);
#pragma omp target teams num_teams(2) firstprivate(next) map(teams)
#pragma omp distribute parallel for
    for (int i = 0; i < N; i++) {
        int ticket;
#pragma omp atomic capture
        ticket = next++;
#pragma omp atomic
        teams += ticket == 0;
    }
    EXPECT(teams == 1 || teams == 2);
}

TEST(a_team_for_each_row) {
    EACH_SIZE(n) {
        int width = 37, *cells = zeros(n * width + 1), *sums = zeros(n + 1);
#pragma omp target teams distribute map(cells[0 : n * width + 1], sums[0 : n + 1])
        for (int i = 0; i < n; i++) {
            int sum = i;
#pragma omp parallel for reduction(+ : sum)
            for (int j = 0; j < width; j++)
                sum += cells[i * width + j] = j;
            sums[i] = sum;
        }
        EXPECT_EACH(i, n + 1, sums[i], i < n ? i + width * (width - 1) / 2 : 0);
        EXPECT_EACH(i, n * width, cells[i], i % width);
    }
}
