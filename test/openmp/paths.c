// A region can follow each pointer on the way to a mapped section, whatever else is mapped and in whatever order.
// RUN: %offload -O2
// RUN: %on-each-platform %t
// RUN: %if host && sanitizers %{ %offload-to-host -O0 -g -fsanitize=address && %on-host %t %}
#include "conformance/harness.h"

#include <omp.h>

struct node {
    long before[20];
    int length;
    struct node *next, *children[3];
    int *v, last;
    struct {
        long between[40];
        int *w, *u;
    } inner;
    int *w;
};

static int *zeros(void) {
    return memset(ARRAY(int, 4), 0, 4 * sizeof(int));
}

static struct node *nodes(int n) {
    struct node *all = ARRAY(struct node, n);
    for (int i = 0; i < n; i++)
        all[i] = (struct node){
            .length = 4, .last = 3, .v = zeros(), .w = zeros(), .inner = {.w = zeros(), .u = zeros()}};
    return all;
}

static struct node *chain(int n) {
    struct node *first = nodes(1);
    first->next = n > 1 ? chain(n - 1) : NULL;
    return first;
}

static int is_present(const void *pointer) {
    return omp_target_is_present(pointer, omp_get_default_device());
}

static void set_next(struct node *a, int value) {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < 4; i++)
        a->next->v[i] = value;
}

TEST(the_middle_of_a_chain_is_not_mapped) {
    struct node *a = chain(2);
#pragma omp target data map(a[0 : 1])
#pragma omp target data map(a->next->v[0 : 4])
    set_next(a, 5);
    EXPECT_EACH(i, 4, a->next->v[i], 5);
#pragma omp target data map(a->next->v[0 : 4])
#pragma omp target data map(a[0 : 1])
    {
        set_next(a, 6);
#pragma omp target data map(a->next[0 : 1])
        set_next(a, 7);
#pragma omp target update from(a->next->v[0 : 1])
        EXPECT(a->next->v[0] == 7 && a->next->v[1] == 5 && !is_present(&a->next->v));
        set_next(a, 8);
    }
    EXPECT_EACH(i, 4, a->next->v[i], 8);
    EXPECT(!is_present(&a->next) && !is_present(a->next->v));
}

static struct node *global;

TEST(chains_in_one_region) {
    struct node *a = global = chain(4), *p = nodes(3), s = *chain(2);
    int i = 2, j = 1, *table[3] = {NULL, NULL, a->w}, **planes[2] = {NULL, table}, ***cube = planes;
    p[i].next = nodes(1), a->children[j] = p;
#pragma omp target map(a->next->next->next->v[1 : 3], p[i].next->v[0 : 4], cube[j][i][0 : 4], \
                           s.next->w[0 : 4])
    a->next->next->next->v[1] = p[i].next->v[2] = cube[j][i][3] = s.next->w[0] = 9;
    EXPECT(a->next->next->next->v[1] == 9 && p[2].next->v[2] == 9 && a->w[3] == 9 && s.next->w[0] == 9);
#pragma omp target map(to : a->next->length, a->next->last) map(a -> next->w[0 : 4]) \
    nowait firstprivate(table)
    a->next->w[a->next->last] = a->next->length + !table[0];
#pragma omp taskwait
    EXPECT_EQ(a->next->w[3], 5);
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp task
#pragma omp target map(a->children[j][i].next->v[0 : 4], global->next->v[0 : 4])
    global->next->v[0] = ++a->children[j][i].next->v[2];
    EXPECT(p[2].next->v[2] == 10 && a->next->v[0] == 10);
}

TEST(sections_that_are_entered_one_by_one) {
    struct node *a = nodes(1);
    uint64_t in_use = kiln_device_stats(device).bytes_in_use;
    a->v[1] = 3;
#pragma omp target enter data map(to : a->v[0 : 4])
#pragma omp target
    a->v[1]++;
#pragma omp target enter data map(alloc : a->w[0 : 4]) nowait
#pragma omp taskwait
#pragma omp target enter data map(to : a->inner.w[0 : 4])
#pragma omp target enter data map(to : a->inner.u[0 : 4])
#pragma omp target
    a->w[0] = a->inner.w[1] = a->inner.u[2] = a->v[1];
    a->v[1] = 20;
#pragma omp target update to(a->v[1 : 1])
#pragma omp target exit data map(from : a->inner.w[0 : 4], a->inner.u[0 : 4])
#pragma omp target map(to : a->length)
    a->w[0] += a->length + a->v[1];
#pragma omp target exit data map(from : a->w[0 : 1]) map(delete : a -> v[0 : 4])
#pragma omp target exit data map(delete : a->w[0 : 4])
    EXPECT(a->w[0] == 28 && a->inner.w[1] == 4 && a->inner.u[2] == 4);
    EXPECT_EQ(kiln_device_stats(device).bytes_in_use, in_use);
}

TEST(rows_without_their_table) {
    enum { N = 100 };
    int **rows = ARRAY(int *, N);
    struct node *p = nodes(N);
    for (int i = 0; i < N; i++) {
        rows[i] = zeros(), p[i].next = nodes(1);
#pragma omp target enter data map(to : rows[i][0 : i % 5], p[i].next->v[0 : 4])
    }
#pragma omp target teams distribute parallel for
    for (int i = 0; i < N; i++)
        for (int j = 0; j < i % 5; j++)
            rows[i][j] = p[i].next->v[j] = i + j;
    for (int i = 0; i < N; i++) {
#pragma omp target exit data map(from : rows[i][0 : i % 5], p[i].next->v[0 : 4])
    }
    EXPECT_EACH(i, N, rows[i][1] + p[i].next->v[1], i % 5 > 1 ? 2 * i + 2 : 0);
}

TEST(a_struct_is_whole_although_its_section_came_first) {
    struct node s = *nodes(1);
#pragma omp target data map(s.v[0 : 4])
#pragma omp target
    s.v[s.last] = s.length++;
    EXPECT(s.v[3] == 4 && s.length == 5);
}

TEST(the_newest_path_counts) {
    struct node *a = chain(2), *first = a->next, *second = nodes(1);
#pragma omp target data map(a->next->v[0 : 4])
    {
        a->next = second;
#pragma omp target data map(a->next->v[0 : 4])
        set_next(a, 2);
        a->next = first;
        set_next(a, 1);
    }
    EXPECT(first->v[0] == 1 && second->v[0] == 2);
}

#pragma omp declare mapper(with_v : struct node n) map(n, n.v[0 : n.length])

TEST(mappers_conditions_and_device_pointers) {
    struct node *a = chain(3), *copy = NULL;
#pragma omp target data map(mapper(with_v), tofrom : a->next->next[0 : 1]) if (a -> length)
#pragma omp target
    a->next->next->v[1] = a->next->next->last;
#pragma omp target map(a->next->v[0 : 4]) device(omp_get_initial_device())
    a->next->v[0] = 1;
#pragma omp target data map(a->next->v[0 : 4])
    {
#pragma omp target data use_device_ptr(a)
        copy = a;
#pragma omp target is_device_ptr(copy) depend(inout : copy)
        copy->next->v[0] += 5;
    }
    EXPECT(a->next->next->v[1] == 3 && a->next->v[0] == 6);
}

/* None of these is a stray, although a pointer to the host's side of a mapping is near. */
TEST(pointers_that_are_not_followed_or_are_replaced) {
    struct node *a = chain(2), *b = a->next;
    int *v = a->v, *seen = NULL;
    b->v = v;
#pragma omp target data map(to : a[0 : 1], a->next[0 : 1], a->w[0 : 4]) map(v[0 : 4])
    {
#pragma omp target map(from : seen)
        seen = a->v + a->w[0] + (a->length ? 0 : a->inner.w[0]);
#pragma omp target
        {
            a->next->v = v;
            for (int i = 0; i < a->length; i++)
                a->next->v[i] = i;
        }
#pragma omp target
        a->next->v[0] = 7;
    }
    EXPECT(seen == v && v[0] == 7 && v[3] == 3);
}

/* In these three, the region may follow a stray as far as its code tells, and does not. */
TEST(only_the_row_in_use_is_attached) {
    int block[8][4] = {0}, *rows[8];
    for (int i = 0; i < 8; i++)
        rows[i] = block[i];
    for (int first = 0; first < 8; first += 4) {
#pragma omp target data map(to : rows) map(rows[first][0 : 16])
#pragma omp target teams distribute parallel for
        for (int i = 0; i < 4; i++)
            rows[first][i] += 1;
    }
    EXPECT(block[0][1] == 1 && block[4][1] == 1 && block[5][1] == 0);
}

TEST(boundary_rows_are_not_attached) {
    int block[8][4] = {0}, *rows[8], count = 8;
    for (int i = 0; i < count; i++)
        rows[i] = block[i];
#pragma omp target data map(rows, block)
    {
        for (int i = 1; i < count - 1; i++) {
#pragma omp target enter data map(to : rows[i][0 : 4])
        }
#pragma omp target teams distribute parallel for
        for (int i = 1; i < count - 1; i++)
            rows[i][1] = 5;
        for (int i = 1; i < count - 1; i++) {
#pragma omp target exit data map(release : rows[i][0 : 4])
        }
    }
    EXPECT(block[0][1] == 0 && block[6][1] == 5 && rows[0] == block[0] && rows[7] == block[7]);
}

TEST(a_stray_in_another_element_or_under_a_false_condition) {
    struct node all[2] = {*nodes(1), *nodes(1)};
    int *v = all[0].v, *other = all[1].v, *w = all[0].w, never = 0;
#pragma omp target data map(all, v[0 : 4], other[0 : 4], w[0 : 4])
    for (int k = 0; k < 2; k++) {
#pragma omp target teams distribute parallel for map(all[k].v[0 : 4])
        for (int i = 0; i < 4; i++)
            all[k].v[i] = 5 + (never ? all[0].w[i] : w[i]);
    }
    EXPECT(v[1] == 5 && other[1] == 5 && all[0].w == w);
}

static void swap_buffers(struct node *a) {
    int *v = a->v;
    a->v = a->w, a->w = v;
}

/* Each region that names `local` maps it anew. One that has `a` gets the proxy. */
TEST(a_region_swaps_two_links) {
    struct node local = *nodes(1), *a = &local;
#pragma omp target data map(local.v[0 : 4], local.w[0 : 4])
    {
        for (int i = 0; i < 3; i++) {
#pragma omp target
            local.w[0] = local.v[0] + 1;
#pragma omp target
            swap_buffers(&local);
        }
#pragma omp target
        a->v[1] = 5, swap_buffers(a);
#pragma omp target
        local.v[2] = 6;
#pragma omp target data map(local.inner.u[0 : 4])
#pragma omp target
        a->v[3] = 7;
    }
    EXPECT(local.v[0] == 2 && local.w[0] == 3 && local.w[1] == 5 && local.v[2] == 6 && local.v[3] == 7);
}

TEST(a_link_without_a_place_beside_its_like_in_another_struct) {
    struct node *a = nodes(1), *b = nodes(1);
#pragma omp target data map(a->v[0 : 4])
#pragma omp target data map(to : a->length) map(b -> v[0 : 4])
#pragma omp target
    b->v[0] = a->length;
    EXPECT_EQ(b->v[0], 4);
}

/* The new sections are likely to get the addresses of the old ones. */
TEST(a_new_section_is_attached_anew) {
    for (int is_mapped = 0; is_mapped < 2; is_mapped++) {
        struct node *a = nodes(1);
#pragma omp target data map(to : a[0 : 1]) if (is_mapped)
#pragma omp target data map(a->inner.u[0 : 4])
        for (int i = 0; i < 4; i++) {
#pragma omp target data map(a->v[0 : 4])
#pragma omp target
            *a->v++ += 1;
        }
        EXPECT(a->v[0] == 4 && a->v[1] == 0);
    }
}
