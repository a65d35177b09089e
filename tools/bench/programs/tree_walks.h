/* Recursive walks of a k-d tree, which kilncc and gcc both build. Each work-item has a point of its own. */
#ifndef BENCH_TREE_WALKS_H
#define BENCH_TREE_WALKS_H

#include <stdint.h>

struct node {
    const struct node *below, *above; /* along the axis */
    int32_t at[2];
    uint32_t axis, weight;
};

enum { SIDE = 1 << 14, BOX = 160 };

/* Tail recursion: the path to a leaf. */
static uint32_t descend(const struct node *node, int32_t x, int32_t y, uint32_t sum) {
    if (!node)
        return sum;
    const struct node *next = (node->axis ? y : x) < node->at[node->axis] ? node->below : node->above;
    return descend(next, x, y, sum * 31 + node->weight);
}

/* Up to two calls, whose results are added: the weight in a square. */
static uint32_t weigh_box(const struct node *node, int32_t x, int32_t y) {
    if (!node)
        return 0;
    int32_t dx = node->at[0] - x, dy = node->at[1] - y, across = node->axis ? dy : dx;
    uint32_t sum = (uint32_t)dx < BOX && (uint32_t)dy < BOX ? node->weight : 0;
    if (across >= 0)
        sum += weigh_box(node->below, x, y);
    if (across < BOX)
        sum += weigh_box(node->above, x, y);
    return sum;
}

/* The second call depends on the first one's result: the squared distance to the nearest point. */
static uint32_t nearest(const struct node *node, int32_t x, int32_t y, uint32_t best) {
    if (!node)
        return best;
    int32_t dx = node->at[0] - x, dy = node->at[1] - y, across = node->axis ? dy : dx;
    uint32_t distance = (uint32_t)(dx * dx + dy * dy);
    best = nearest(across > 0 ? node->below : node->above, x, y, distance < best ? distance : best);
    return (uint32_t)(across * across) < best ? nearest(across > 0 ? node->above : node->below, x, y, best)
                                              : best;
}

/* No call is a tail call, or can be made one: a hash of the top of the tree, children first. */
static uint32_t fold(const struct node *node, uint32_t seed, uint32_t levels) {
    if (!node || !levels)
        return seed;
    uint32_t below = fold(node->below, seed + node->weight, levels - 1);
    uint32_t above = fold(node->above, seed ^ node->weight, levels - 1);
    return (below << 5 | below >> 27) * 0x9e3779b1 ^ (above + node->weight);
}

/* Each walk's name, and its result for `root`, `x` and `y`. */
#define TREE_WALKS(X)                           \
    X(descend, descend(root, x, y, 0))          \
    X(box, weigh_box(root, x, y))               \
    X(nearest, nearest(root, x, y, UINT32_MAX)) \
    X(fold, fold(root, (uint32_t)(x * y), 5 + (uint32_t)x % 3))

#endif
