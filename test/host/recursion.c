// A recursive walk loads both children of a node before it chooses, but only where both are known to exist.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %kilncc --targets=host --arch=avx2 -O2 -shared -fPIC -save-temps %s -o k.so
// RUN: FileCheck %s < k.host.ll
#include <kiln/kernel.h>

struct keyed_last {
    const struct keyed_last *child[2];
    int key;
};

struct keyed_first {
    int key;
    const struct keyed_first *child[2];
};

// CHECK-LABEL: define {{.*}}walk_last
// CHECK-COUNT-2: load volatile ptr
static int walk_last(const struct keyed_last *node, int key) {
    return node ? walk_last(node->child[node->key < key], key) * 3 ^ key : 0;
}

// CHECK-LABEL: define {{.*}}walk_first
// CHECK-NOT: load volatile ptr
// CHECK: {{^[}]}}
static int walk_first(const struct keyed_first *node, int key) {
    return node ? walk_first(node->child[node->key < key], key) * 3 ^ key : 0;
}

KILN_KERNEL void walks(int *out, const struct keyed_last *last, const struct keyed_first *first) {
    int i = (int)kiln_global_id(0);
    out[i] = walk_last(last, i) + walk_first(first, i);
}
