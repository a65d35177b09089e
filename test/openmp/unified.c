// With `requires unified_shared_memory`, regions follow what malloc gave, and use the program's own variables.
// RUN: %offload -O2
// RUN: %on-each-platform %t
#include "conformance/harness.h"

#include <omp.h>

#pragma omp requires unified_shared_memory

struct node {
    struct node *next;
    int value;
};

#pragma omp declare target
int scale = 1, table[4];
static int scaled(int i) {
    return scale * table[i];
}
#pragma omp end declare target
static int plain[4];

TEST(a_list_needs_no_map) {
    struct node *list = NULL;
    for (int i = 0; i < 50; i++) {
        struct node *node = ARRAY(struct node, 1);
        *node = (struct node){list, i};
        list = node;
    }
    int sum = 0, local[2] = {1, 2};
#pragma omp target map(sum)
    for (struct node *node = list; node; node = node->next)
        sum += node->value++ + local[1];
    EXPECT(sum == 49 * 25 + 100 && list->value == 50);
}

TEST(variables_and_maps_are_the_hosts_own) {
    int *values = ARRAY(int, 4);
    scale = 3;
#pragma omp target data map(to : values[0 : 4])
    {
        for (int i = 0; i < 4; i++)
            table[i] = values[i] = i;
#pragma omp target teams distribute parallel for
        for (int i = 0; i < 4; i++) {
            table[i] += 1;
            plain[i] = values[i] += scaled(i);
        }
        EXPECT_EACH(i, 4, values[i] + table[i] + plain[i], 9 * i + 7);
    }
}
