/* What the tensor tests add to the harness. Closing the device destroys their scopes. */
#ifndef KILN_TEST_TENSOR_CHECKS_H
#define KILN_TEST_TENSOR_CHECKS_H

#include "conformance/harness.h"

#include <kiln/tensor.h>

#define READ(type, tensor) ((type *)read_elements(tensor, sizeof(type)))

/* The launches and compilations that the call makes. */
#define EXPECT_COUNTS(call, expected_launches, expected_compilations)                                   \
    do {                                                                                                \
        kiln_stats before = kiln_device_stats(device);                                                  \
        EXPECT_OK(call);                                                                                \
        EXPECT_EQ(kiln_device_stats(device).launches - before.launches, expected_launches);             \
        EXPECT_EQ(kiln_device_stats(device).compilations - before.compilations, expected_compilations); \
    } while (0)

#define EXPECT_MESSAGE(text) \
    (strstr(kiln_last_error(), text) ? (void)0 : FAIL("the message is \"%s\"", kiln_last_error()))
#define EXPECT_REFUSED(tensor, text) (EXPECT(!(tensor)), EXPECT_MESSAGE(text))
#define EXPECT_FAILS(call, status, text) (EXPECT_EQ(call, status), EXPECT_MESSAGE(text))

static inline kiln_scope *new_scope(void) {
    kiln_scope *scope = kiln_scope_create(stream);
    EXPECT(scope);
    return scope;
}

static inline void *read_elements(kiln_tensor *tensor, size_t size) {
    void *elements = make_array(kiln_tensor_count(tensor) * size);
    EXPECT_OK(kiln_tensor_read(tensor, elements, kiln_tensor_count(tensor) * size));
    return elements;
}

static inline double item(kiln_tensor *tensor) {
    double value = 0;
    EXPECT_OK(kiln_tensor_item(tensor, &value));
    return value;
}

/* Memory whose elements count up from 0, in row-major order. It takes no kernel. */
static inline kiln_tensor *counting(kiln_scope *scope, kiln_shape shape) {
    kiln_tensor *tensor = kiln_tensor_create(scope, KILN_F32, shape);
    int64_t count = kiln_tensor_count(tensor);
    float *elements = ARRAY(float, count);
    for (int64_t i = 0; i < count; i++)
        elements[i] = (float)i;
    EXPECT_OK(kiln_copy(stream, kiln_tensor_data(tensor, NULL), elements, count * sizeof(float)));
    return tensor;
}

#endif
