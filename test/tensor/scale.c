// Sizes that only the host reaches in a test's time.
// RUN: %kilncc -O1 %s -lkiln-tensor -o %t
// RUN: %on-host %t
#include "tensor/Inputs/checks.h"

#include <malloc.h>

TEST(more_than_2_to_the_31_elements) {
    const int64_t count = (1L << 31) + 1000;
    kiln_scope *scope = new_scope();
    kiln_tensor *bytes = kiln_tensor_create(scope, KILN_U8, KILN_SHAPE(count));
    EXPECT_OK(kiln_assign(bytes, 1));
    EXPECT_OK(kiln_assign(kiln_slice(bytes, 0, -7, -6, 1), 9));
    EXPECT_EQ(item(kiln_reduce_sum(bytes, KILN_ALL_AXES)), count + 8);
    kiln_tensor *sparse = kiln_slice(bytes, 0, -7, KILN_END, -(1L << 31));
    EXPECT_EQ(READ(uint8_t, sparse)[0], 9);
    kiln_scope_destroy(scope);
}

static void run_scopes(kiln_tensor *counter, int count) {
    for (int i = 0; i < count; i++) {
        kiln_scope *turn = kiln_scope_create(stream);
        kiln_tensor *next = kiln_add(counter, 1);
        kiln_assign(counter, i % 16 ? next : kiln_eval(next));
        kiln_scope_destroy(turn);
    }
    EXPECT_OK(kiln_stream_wait(stream));
}

/* The stream's own queue may keep what its longest backlog took. */
TEST(a_million_scopes_keep_memory_flat) {
    enum { WARM_UP = 20000, TURNS = 1000000, SLACK_BYTES = 4 << 20 };
    kiln_tensor *counter = counting(new_scope(), KILN_SHAPE(1));
    run_scopes(counter, WARM_UP);
    size_t heap = mallinfo2().uordblks;
    kiln_stats before = kiln_device_stats(device);
    run_scopes(counter, TURNS);
    EXPECT(mallinfo2().uordblks < heap + SLACK_BYTES);
    EXPECT_EQ(kiln_device_stats(device).bytes_in_use, before.bytes_in_use);
    EXPECT_EQ(kiln_device_stats(device).allocations, before.allocations);
    EXPECT_EQ(item(counter), WARM_UP + TURNS);
}

#define TWICE(x) kiln_add(kiln_add(x, 1), 1)
#define EIGHT_TIMES(x) TWICE(TWICE(TWICE(TWICE(x))))

TEST(deep_nesting_compiles_and_names_each_operand_once) {
    kiln_tensor *tensors[] = {counting(new_scope(), KILN_SHAPE()), NULL}, **next = tensors;
    EXPECT_EQ(item(EIGHT_TIMES(EIGHT_TIMES(EIGHT_TIMES(EIGHT_TIMES(EIGHT_TIMES(*next++)))))), 40);
}
