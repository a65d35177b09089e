/* Kiln's kernels on Vulkan: split launches, arguments beyond the push constants, variants, traits and the cache. */
// REQUIRES: vulkan
// RUN: %kilncc --targets=vulkan %includes %s -o %t -L%build/test/vulkan-card -lvulkan-card -Wl,-rpath,%build/test/vulkan-card
// RUN: %kilncc --emit=vulkan -DONLY_KERNELS %s -o %t.spv
// RUN: rm -rf %t.cache
// DEFINE: %{card} = %on-vulkan BARE=%t.spv KILN_CACHE_DIR=%t.cache %build/test/vulkan-card/on-card
// RUN: %{card} groups=3 %t
// RUN: %{card} "" env KILN_VULKAN_TRAITS=0 %t traits
// RUN: not %{card} "" env KILN_VULKAN_TRAITS=some %t traits 2>&1 | FileCheck %s --check-prefix=TRAITS
// TRAITS: KILN_VULKAN_TRAITS is 'some', not a number
// RUN: %build/bin/kiln inspect %t.spv | FileCheck %s
// CHECK: target vulkan: SPIR-V for Vulkan
// CHECK: kernel look_up
// CHECK-NEXT: argument 1: pointer, 8 bytes at offset 0
// CHECK-NEXT: argument 2: struct, 400 bytes at offset 8
#include <kiln/kernel.h>
#include <math.h>

KILN_KERNEL void place(int *out) {
    size_t x = kiln_global_id(0) - kiln_global_offset(0), y = kiln_global_id(1), z = kiln_global_id(2);
    out[(z * kiln_global_size(1) + y) * kiln_global_size(0) + x] +=
        (int)(kiln_global_id(0) + 100 * y + 10000 * z + 1000000 * kiln_num_groups(2));
}

struct table {
    int at[100];
};

static const char *const words[] = {"a", "bc"};

KILN_KERNEL void look_up(int *out, struct table table) {
    size_t i = kiln_global_id(0);
    out[i] = table.at[99 - i] + words[i % 2][0];
}

KILN_KERNEL void multiply_add(float *narrow, double *wide) {
    narrow[0] = fmaf(narrow[0], narrow[0], narrow[1]);
    wide[0] = fma(wide[0], wide[0], wide[1]);
}

#ifndef ONLY_KERNELS
#include "Inputs/checks.h"
#include "vulkan-card/layer/control.h"

#include <glob.h>

static void expect_places(size_t offset, size_t depth, size_t local_depth) {
    enum { WIDTH = 14, HEIGHT = 5 };
    int *out = memset(ARRAY(int, WIDTH *HEIGHT *depth), 0, sizeof(int) * WIDTH * HEIGHT * depth);
    LAUNCH(KILN_RANGE(.global = {WIDTH, HEIGHT, depth}, .local = {2, 1, local_depth}, .offset = {offset}),
           place, ON_DEVICE(out));
    EXPECT_EACH(i, WIDTH * HEIGHT * depth, out[i],
                offset + i % WIDTH + i / WIDTH % HEIGHT * 100 + i / (WIDTH * HEIGHT) * 10000 +
                    depth / local_depth * 1000000);
}

/* The card allows three groups along each dimension. */
TEST(split_launches) {
    expect_places(0, 8, 2);
    expect_places(7, 2, 2);
}

static void expect_look_up(kiln_stream *on, kiln_kernel *kernel, size_t group) {
    struct {
        int *out;
        struct table table;
    } arguments = {zeros(on, group)};
    for (int i = 0; i < 100; i++)
        arguments.table.at[i] = 1000 * i;
    kiln_launch_packed(on, KILN_RANGE(.global = {group}, .local = {group}), kernel, &arguments,
                       sizeof arguments);
    EXPECT_EQ(read_int(on, arguments.out + group - 1), 1000 * (100 - group) + (group % 2 ? 'a' : 'b'));
}

TEST(large_arguments_and_variables) {
    expect_look_up(stream, kiln_kernel_of(device, look_up), 100);
    expect_look_up(stream, kiln_module_kernel(kiln_module_load_file(device, getenv("BARE")), "look_up"), 99);
}

/* The card does not say that it is llvmpipe, so it is probed. The results are right whatever that finds. */
TEST(traits) {
    float *narrow = ARRAY(float, 2);
    double *wide = ARRAY(double, 2);
    narrow[0] = 1 + 0x1p-20f, narrow[1] = -1 - 0x1p-19f;
    wide[0] = 1 + 0x1p-40, wide[1] = -1 - 0x1p-39;
    LAUNCH(LINE(1), multiply_add, ON_DEVICE(narrow), ON_DEVICE(wide));
    EXPECT(narrow[0] == 0x1p-40f && wide[0] == 0x1p-80);
}

/* How many pipelines the driver compiles for two launches in a new module. */
static uint64_t count_compiled(size_t group) {
    uint64_t before = card_counters.compiled;
    kiln_module *module = kiln_module_load_file(device, getenv("BARE"));
    for (int i = 0; i < 2; i++)
        expect_look_up(stream, kiln_module_kernel(module, "look_up"), group);
    kiln_module_destroy(module);
    return card_counters.compiled - before;
}

static void damage_cache(void) {
    char pattern[4096];
    snprintf(pattern, sizeof pattern, "%s/pipelines-v1/*", getenv("KILN_CACHE_DIR"));
    glob_t found;
    EXPECT(glob(pattern, 0, NULL, &found) == 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        FILE *file = fopen(found.gl_pathv[i], "a");
        EXPECT(file && fputc('x', file) == 'x' && fclose(file) == 0);
    }
    globfree(&found);
}

TEST(the_cache_on_disk) {
    EXPECT_EQ(count_compiled(8), 1);
    EXPECT_EQ(count_compiled(8), 0);
    EXPECT_EQ(count_compiled(9), 1);
    damage_cache();
    EXPECT_EQ(count_compiled(8), 1);
    EXPECT_EQ(count_compiled(8), 0);
    setenv("KILN_CACHE_SIZE", "0", 1);
    EXPECT_EQ(count_compiled(8), 1);
    setenv("KILN_CACHE_SIZE", "1K", 1); /* no slot is large enough */
    EXPECT_EQ(count_compiled(10) + count_compiled(10), 2);
    unsetenv("KILN_CACHE_SIZE");
}
#endif
