// The heap beside glibc's, and under AddressSanitizer.
// RUN: %kilncc -O2 %s -o %t
// RUN: %on-each-platform %t
// RUN: %kilncc -O0 -DNO_HEAP %s -o %t
// RUN: %on-each-platform %t
// RUN: %kilncc -O1 -g --targets=host -fsanitize=address,undefined %s -o %t && %on-host %t
// RUN: %on-host env AT=-1 SIZE=24 not %t overrun 2>&1 | FileCheck %s
// RUN: %on-host env AT=32 SIZE=32 not %t overrun 2>&1 | FileCheck %s
// RUN: %on-host env AT=20001 SIZE=20001 not %t overrun 2>&1 | FileCheck %s
// RUN: %on-host env AT=0 SIZE=0 not %t overrun 2>&1 | FileCheck %s
#define _GNU_SOURCE
#include "conformance/harness.h"

static bool is_host(void) {
    return strncmp(kiln_device_get_info(device).id, "host", 4) == 0;
}

KILN_KERNEL void for_host_code(char **texts) {
    char *printed = NULL;
    if (kiln_target() == KILN_TARGET_HOST && asprintf(&printed, "item %zu", kiln_global_id(0)) > 0) {
        texts[kiln_global_id(0)] = realloc(strdup(printed), 1000);
        free(printed);
    }
}

TEST(a_branch_for_the_host_keeps_glibc) {
    char **texts = ARRAY(char *, 3);
    LAUNCH(KILN_RANGE(.global = {3}), for_host_code, ON_DEVICE(texts));
    for (int i = 0; is_host() && i < 3; i++) {
        EXPECT_EQ(texts[i][5], '0' + i);
        free(texts[i]);
    }
}

#ifdef NO_HEAP
static void *cleared(size_t size) {
    return calloc(size, 1);
}

static struct hooks {
    void *(*allocate)(size_t);
    void (*release)(void *);
} hooks = {cleared, free};

static void replace(const struct hooks *with, char **text) {
    char *copy = with->allocate(1);
    *copy = **text;
    with->release(*text);
    *text = copy;
}

KILN_KERNEL void through_hooks(char **text) {
    if (kiln_target() == KILN_TARGET_HOST)
        replace(&hooks, text);
}

TEST(so_do_its_pointers) {
    char **text = ARRAY(char *, 1);
    *text = strdup("x");
    LAUNCH(KILN_RANGE(.global = {1}), through_hooks, ON_DEVICE(text));
    EXPECT_EQ(**text, 'x');
    hooks.release(*text);
}
#else
KILN_KERNEL void make_either(char **texts) {
    char **text = &texts[kiln_global_id(0)];
    if (kiln_target() != KILN_TARGET_HOST || kiln_global_id(0) % 2 || asprintf(text, "%d", 7) < 0)
        *text = strdup("7");
}

KILN_KERNEL void free_either(char **texts, char *firsts) {
    size_t i = kiln_global_id(0);
    char *text = realloc(texts[i], 50000);
    firsts[i] = *text;
    if (kiln_target() == KILN_TARGET_HOST && i < 2) {
        firsts[i] += (char)atoi(getenv("NOT_SET") ? "1" : "0");
        free(text);
    } else {
        free(text);
    }
}

TEST(free_takes_both_kinds) {
    char **texts = ARRAY(char *, 4), *firsts = ARRAY(char, 4);
    LAUNCH(KILN_RANGE(.global = {4}), make_either, ON_DEVICE(texts));
    LAUNCH(KILN_RANGE(.global = {4}), free_either, ON_DEVICE(texts), ON_DEVICE(firsts));
    EXPECT_EACH(i, 4, firsts[i], '7');
    EXPECT_OK(kiln_device_set_limits(device, 1 << 20, 0)); /* the heap is empty */
}

// CHECK: AddressSanitizer: use-after-poison
// CHECK: #0 {{.*}} in poke {{.*}}heap.c:[[@LINE+7]]
KILN_KERNEL void poke(int size, int at, char *sum) {
    char *first = calloc(100, 1), *neighbour = malloc(size);
    char *block = memset(realloc(first, size ? size : 100), 1, size);
    *sum = (char)(size ? block[size - 1] : 0);
    if (!size)
        free(block);
    block[at] = 1;
    free(block);
    free(neighbour);
}

TEST(overrun) {
    const char *size = getenv("SIZE"), *at = getenv("AT");
    char *sum = ARRAY(char, 1);
    LAUNCH(KILN_RANGE(.global = {1}), poke, size ? atoi(size) : 30000, at ? atoi(at) : 29999, ON_DEVICE(sum));
    EXPECT_EQ(*sum, 1);
}
#endif
