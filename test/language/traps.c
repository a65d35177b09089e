// A trap fails the wait on every device, and the process and the device live on.
// RUN: %kilncc -O2 -fsanitize=shift -fsanitize-trap=shift %s -o %t
// RUN: %on-each-platform %t
//
// Device code for other hosts keeps its C signature, and the target's own trap.
// RUN: %if ptxas %{ %kilncc --emit=ptx %s -o - | FileCheck %s %}
// CHECK-LABEL: .entry stop_one(
// CHECK-NEXT: stop_one_param_0,
// CHECK-NEXT: stop_one_param_1{{$}}
// CHECK: trap;
#include "conformance/harness.h"

#define EXPECT_TRAP(text, ...)                                                              \
    (EXPECT_OK(kiln_launch(stream, KILN_RANGE(.global = {21}, .local = {7}), __VA_ARGS__)), \
     EXPECT_EQ(kiln_stream_wait(stream), KILN_DEVICE_ERROR), EXPECT(strstr(kiln_last_error(), text)))

static void stop_if(bool condition) {
    if (condition)
        __builtin_trap();
}

KILN_KERNEL void stop_one(int *out, size_t which) {
    KILN_SHARED int ids[7];
    ids[kiln_local_id(0)] = (int)kiln_global_id(0);
    stop_if(kiln_global_id(0) == which);
    kiln_barrier();
    out[kiln_global_id(0)] = ids[6 - kiln_local_id(0)];
}

TEST(in_a_helper_before_a_barrier) {
    int *out = ARRAY(int, 21);
    EXPECT_TRAP("traps.c:19:9: a trap was reached in work-item (9, 0, 0) of group (1, 0, 0)", stop_one,
                ON_DEVICE(out), 9);
    LAUNCH(KILN_RANGE(.global = {21}, .local = {7}), stop_one, ON_DEVICE(out), 21);
    EXPECT_EACH(i, 21, out[i], i / 7 * 7 + 6 - i % 7);
}

KILN_KERNEL void stop_all(void) {
    __builtin_debugtrap();
}

TEST(for_a_debugger) {
    EXPECT_TRAP("21 work-items failed", stop_all);
}

KILN_KERNEL void shift(unsigned *out) {
    out[kiln_global_id(0)] = 1U << (kiln_global_id(0) + 12);
}

TEST(of_a_sanitizer) {
    EXPECT_TRAP("work-item (20, 0, 0)", shift, ON_DEVICE(ARRAY(unsigned, 21)));
}

KILN_KERNEL void overflow(char *out) {
    char small[20];
    __builtin___memset_chk(small, 1, kiln_global_id(0) + 1, sizeof small);
    out[kiln_global_id(0)] = small[kiln_global_id(0) / 2];
}

TEST(of_a_fortified_function) {
    EXPECT_TRAP("work-item (20, 0, 0)", overflow, ON_DEVICE(ARRAY(char, 21)));
}

static int twice(int x) {
    return 2 * x;
}

static int square(int x) {
    return x * x;
}

KILN_KERNEL void call_null(int *out) {
    static int (*const table[21])(int) = {[0 ... 9] = twice, [11 ... 20] = square};
    out[kiln_global_id(0)] = table[kiln_global_id(0)](3);
}

TEST(of_a_null_function_pointer) {
    EXPECT_TRAP("work-item (10, 0, 0)", call_null, ON_DEVICE(ARRAY(int, 21)));
}
