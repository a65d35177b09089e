/* Calls the code of a stored object or library, or with -DBUNDLE launches kernels of the bundle in $BUNDLE.
 * VERSION is that of the set's struct kiln_program. */
#include "conformance/harness.h"

#include <kiln/tensor.h>

enum { GROUP = 32, ITEMS = 2 * GROUP };

static void expect_shuffled(const int *out, int odd_weight) {
    for (int i = 0; i < ITEMS; i++) {
        int source = i / GROUP * GROUP + GROUP - 1 - (i + 1) % GROUP;
        EXPECT_EQ_AT(i, "out[i]", out[i], (2 * source + 5) * (i % 2 ? odd_weight : 1));
    }
}

#ifdef BUNDLE
TEST(bundle) {
    kiln_kernel *kernel = kiln_module_kernel(kiln_module_load_file(device, getenv("BUNDLE")), "shuffle");
    int *out = ARRAY(int, ITEMS), *on_device = ON_DEVICE(out);
    struct {
        float slope;
        short offset;
    } line = {2, 5};
    kiln_arg args[] = {{&on_device, sizeof on_device}, {&line, sizeof line}};
    kiln_range range = {.global = {ITEMS}, .shared_bytes = GROUP * sizeof(int)};
    EXPECT_OK(kiln_launch_args(stream, range, kernel, args, COUNT(args)));
    fetch_arrays(__FILE__, __LINE__);
    expect_shuffled(out, 10);
}

#if VERSION >= 2
TEST(exact_range_with_offset) {
    kiln_kernel *kernel = kiln_module_kernel(kiln_module_load_file(device, getenv("BUNDLE")), "mark");
    int *out = memset(ARRAY(int, 2048), 0, 2048 * sizeof(int)), *on_device = ON_DEVICE(out);
    kiln_arg arg = {&on_device, sizeof on_device};
    EXPECT_OK(kiln_launch_args(stream, KILN_RANGE(.global = {1031}, .offset = {5}), kernel, &arg, 1));
    fetch_arrays(__FILE__, __LINE__);
    EXPECT_EACH(i, 2048, out[i], i >= 5 && i < 5 + 1031 ? 100 + 1031 : 0);
}
#endif

#if VERSION >= 3
TEST(heap_and_stack) {
    kiln_kernel *kernel = kiln_module_kernel(kiln_module_load_file(device, getenv("BUNDLE")), "weigh_list");
    int *out = ARRAY(int, 1);
    void *request[2] = {ON_DEVICE(out)};
    EXPECT_OK(
        kiln_launch_args(stream, KILN_RANGE(.global = {1}), kernel, &(kiln_arg){request, sizeof request}, 1));
    fetch_arrays(__FILE__, __LINE__);
    EXPECT_EQ(*out, 27 + 2 * (8 + 2 * 1));
}
#endif
#else
int stored_square(int x);
kiln_status stored_launch(kiln_stream *stream, int *out, int *sum);
kiln_tensor *stored_cubes(kiln_tensor *numbers);

TEST(kernel_and_variables) {
    int *out = ARRAY(int, ITEMS), sum = 0;
    EXPECT_OK(stored_launch(stream, ON_DEVICE(out), &sum));
    fetch_arrays(__FILE__, __LINE__);
    expect_shuffled(out, 100);
    EXPECT_EQ(sum, 7 + ITEMS * (ITEMS - 1) / 2);
}

TEST(mapped_function) {
    int numbers[] = {-2, 3, 10}, cubes[3];
    kiln_scope *scope = kiln_scope_create(stream);
    kiln_tensor *tensor = kiln_tensor_from_host(scope, KILN_I32, KILN_SHAPE(3), numbers);
    EXPECT_OK(kiln_tensor_read(stored_cubes(tensor), cubes, sizeof cubes));
    EXPECT_EACH(i, 3, cubes[i], numbers[i] * numbers[i] * numbers[i]);
    kiln_scope_destroy(scope);
}

#if VERSION >= 2
int stored_tally(kiln_stream *stream, size_t items, int each);

TEST(unmarked_variables) {
    EXPECT_EQ(stored_tally(stream, 1031, 2), 2 * 1031 - 1);
    EXPECT_EQ(stored_tally(stream, 7, 3), 2 * 1031 + 3 * 7 - 1);
}
#endif

#if VERSION >= 3
kiln_status stored_weigh(kiln_stream *stream, int *out);

TEST(heap_stack_and_function_pointer) {
    int *out = ARRAY(int, 1);
    EXPECT_OK(stored_weigh(stream, ON_DEVICE(out)));
    fetch_arrays(__FILE__, __LINE__);
    EXPECT_EQ(*out, 9 + 2 * (4 + 2 * 1));
}
#endif
#endif

#ifdef OBJECT
KILN_KERNEL void squares(int *out) {
    out[kiln_global_id(0)] = stored_square((int)kiln_global_id(0));
}

TEST(new_kernel_calls_stored_function) {
    int *out = ARRAY(int, ITEMS);
    LAUNCH(KILN_RANGE(.global = {ITEMS}), squares, ON_DEVICE(out));
    EXPECT_EACH(i, ITEMS, out[i], i * i);
}
#endif
