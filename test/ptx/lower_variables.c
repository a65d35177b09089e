// Variables start with the bytes that they have on the host, and a kernel may have any name.
// RUN: %kilncc -O2 --emit=ptx %s -o %t.ptx
// RUN: %if ptxas %{ ptxas -arch=sm_90 %t.ptx -o /dev/null %}
// RUN: %kilncc -O2 --targets=cuda %s -o %t && %on-cuda %t
#include "conformance/harness.h"

typedef float float3 __attribute__((ext_vector_type(3)));
typedef char char3 __attribute__((ext_vector_type(3)));

static const float3 corners[] = {{1, 2, 3}, {4, 5, 6}};
static const char3 colours[] = {{7, 8, 9}, {10, 11, 12}};
static const struct light {
    char kind;
    float3 place;
    const char *name;
    short power;
} lights[] = {{1, {2, 3, 4}, "lamp", 5}, {6, {7, 8, 9}, "sun", 10}};
static const volatile _Float16 scale = 2.5;

KILN_KERNEL void function_name(float *out, int i) {
    out[0] = corners[i].z;
    out[1] = colours[i].y;
    out[2] = lights[i].place.x;
    out[3] = lights[i].name[0];
    out[4] = lights[i].power;
    out[5] = scale;
}

TEST(second_elements) {
    float *out = ARRAY(float, 6);
    LAUNCH(KILN_RANGE(.global = {1}), function_name, ON_DEVICE(out), 1);
    EXPECT_EACH(i, 6, out[i], ((float[]){6, 11, 7, 's', 10, 2.5})[i]);
}
