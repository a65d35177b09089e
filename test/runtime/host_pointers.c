/* A launch refuses a host pointer that its kernel may follow and its device cannot read, and no other. */
// RUN: %kilncc -O2 --arch=baseline -Wall -Wextra -Werror %s -o %t
// RUN: %on-each-platform %t
// RUN: %if cuda %{ %kilncc -O0 --targets=cuda %s -o %t && %on-cuda %t %}
// RUN: %if cuda %{ %kilncc -O2 --targets=cuda -DWITHOUT_UNION %s -o %t && %on-cuda %t %}
// REQUIRES: front-end
#include "Inputs/checks.h"

/* On the host the launch runs. Elsewhere the message holds the text, and the stream works after the wait. */
#define EXPECT_REFUSED(text, ...)                 \
    (is_on("host") ? LAUNCH(LINE(1), __VA_ARGS__) \
                   : EXPECT_STUCK(kiln_launch(stream, LINE(1), __VA_ARGS__), KILN_INVALID_ARGUMENT, text))

static int *on_host(int value) {
    return memcpy(ARRAY(int, 2), (int[]){value, value}, 2 * sizeof value);
}

static int *on_device(int value) {
    return ON_DEVICE(on_host(value));
}

struct span {
    const int *start, *end;
};

struct job {
    int count;
    const char *label;
    struct span spans[3];
    int *out, *spare;
};

KILN_KERNEL void sum_spans(int scale, struct job job) {
    for (int i = 0; i < job.count; i++)
        for (const int *item = job.spans[i].start; item != job.spans[i].end; item++)
            *job.out += scale * *item;
}

KILN_KERNEL void first_of(int *out, struct span span) {
    *out = *span.start;
}

TEST(arguments_and_their_members) {
    int *host = on_host(1), *data = on_device(2);
    EXPECT_REFUSED("argument 1: the pointer 'out', 0x", first_of, host, (struct span){data, NULL});
    EXPECT_REFUSED("argument 2: the pointer 'span.start', 0x", first_of, data, (struct span){host, NULL});
    EXPECT_REFUSED("the pointer 'job.out'", sum_spans, 1, (struct job){1, .spans = {{data, data + 1}}, host});
    EXPECT_REFUSED("the pointer 'job.spans[2].start'", sum_spans, 1,
                   (struct job){3, .spans[2] = {host, host + 1}, data});
}

KILN_KERNEL void only_looks(struct job job, struct job *copy) {
    *copy = job;
    *job.out = job.spare == job.spans[0].start;
    char text[40];
    if (job.count)
        printf("%p %d\n", (void *)job.spare, snprintf(text, sizeof text, "%p%s", (void *)job.spare, "!"));
    if (kiln_target() == KILN_TARGET_HOST)
        *job.spare = 0;
}

TEST(members_that_are_not_followed) {
    int *host = on_host(5), *out = on_host(0), *data = zeros(stream, 4);
    static const int table[] = {10, 20};
    struct job job = {
        2, (char *)host, {{data, data + 4}, {table, table + 2}, {(int *)-1, host}}, ON_DEVICE(out), host};
    LAUNCH(LINE(1), sum_spans, 2, job);
    EXPECT_EQ(*out, 60);

    struct job *copy = ARRAY(struct job, 1);
    LAUNCH(LINE(1), only_looks, (struct job){.spans[0].start = host, .out = ON_DEVICE(out), host},
           ON_DEVICE(copy));
    EXPECT(*out == 1 && copy->spare == host);
}

/* The link gives these two one type. */
/* With this, the program's kernels translate addresses themselves. */
#ifndef WITHOUT_UNION
union either {
    const int *followed;
    const char *label;
};
struct box {
    const int *content;
};

KILN_KERNEL void unwrap(int *out, union either either, struct box box, bool uses_either) {
    *out = *(uses_either ? either.followed : box.content);
}

TEST(a_union_is_not_checked) {
    int *out = on_host(0), *host = on_host(3);
    LAUNCH(LINE(1), unwrap, ON_DEVICE(out), (union either){.label = (char *)host}, (struct box){on_device(4)},
           false);
    EXPECT_EQ(*out, 4);
    EXPECT_REFUSED("'box.content'", unwrap, ON_DEVICE(out), (union either){NULL}, (struct box){host}, false);
}
#endif

struct tree {
    struct tree *left, *right;
    int value;
};

static int total(const struct tree *tree) {
    return tree ? total(tree->left) * 2 + total(tree->right) * 3 + tree->value : 0;
}

static struct tree *root;
static struct {
    const char *name;
    int *weights, *scratch;
} model;

KILN_KERNEL void total_of_root(int *out) {
    *out = total(root);
}

KILN_KERNEL void total_of(int *out, const struct tree *tree) {
    *out = total(tree);
}

KILN_KERNEL void weigh(int *out) {
    *out = *model.weights;
}

KILN_KERNEL void borrow(int *out, int *scratch) {
    model.scratch = scratch;
    *out = 0;
    *model.scratch = 8;
}

KILN_KERNEL void adopt(int *weights) {
    model.weights = weights;
}

TEST(variables_and_their_members) {
    struct tree *leaf = memset(ARRAY(struct tree, 1), 0, sizeof *leaf);
    int *out = on_host(0);
    root = leaf;
    EXPECT_REFUSED("the variable 'root', 0x", total_of_root, ON_DEVICE(out));
    static struct tree top;
    top.right = leaf;
    EXPECT_REFUSED("argument 2: the pointer 'tree[0].right'", total_of, ON_DEVICE(out), &top);

    model.name = (char *)leaf;
    model.scratch = on_host(0);
    model.weights = on_device(6);
    LAUNCH(LINE(1), weigh, ON_DEVICE(out));
    EXPECT_EQ(*out, 6);
    model.weights = on_host(7);
    EXPECT_REFUSED("the variable 'model.weights'", weigh, ON_DEVICE(out));
    EXPECT_REFUSED("the variable 'model.weights'", weigh, ON_DEVICE(out));
}

TEST(pointers_that_kernels_replace) {
    int *out = on_host(0), *scratch = on_host(0);
    model.scratch = model.weights = on_host(0);
    LAUNCH(LINE(1), borrow, ON_DEVICE(out), ON_DEVICE(scratch));
    EXPECT_EQ(*scratch, 8);
    EXPECT_OK(kiln_launch(stream, LINE(1), adopt, on_device(9)));
    LAUNCH(LINE(1), weigh, ON_DEVICE(out));
    EXPECT_EQ(*out, 9);
}

static int *grown;

KILN_KERNEL void grow(void) {
    if ((grown = malloc(sizeof *grown)))
        *grown = 11;
}

KILN_KERNEL void harvest(int *out) {
    *out = *grown;
}

TEST(pointers_into_the_heap_of_kernels) {
    int *out = on_host(0);
    LAUNCH(LINE(1), grow);
    LAUNCH(LINE(1), harvest, ON_DEVICE(out));
    EXPECT_EQ(*out, 11);
    LAUNCH(LINE(1), first_of, ON_DEVICE(out), (struct span){grown, NULL});
}

/* The struct lies in memory, since a recursive function gets its address. */
static int nth(const struct job *job, int place) {
    return place ? 2 * nth(job, place - 1) + nth(job, place / 2) : *job->spare;
}

KILN_KERNEL void by_address(struct job job) {
    *job.out = nth(&job, job.count) + (int)strlen(job.label);
}

TEST(members_that_helpers_follow) {
    int *out = on_host(0), *host = on_host(0);
    LAUNCH(LINE(1), by_address, (struct job){1, "four", {{host, host}}, ON_DEVICE(out), on_device(2)});
    EXPECT_EQ(*out, 10);
    EXPECT_REFUSED("'job.spare'", by_address, (struct job){1, "", .out = ON_DEVICE(out), host});
    EXPECT_REFUSED("'job.label'", by_address,
                   (struct job){1, (char *)host, .out = ON_DEVICE(out), on_device(2)});
}
