/* Launches the kernels of spir.ll or nvptx.ll, from the file that $BUNDLE names. */
#include "conformance/harness.h"

enum { N = 24 };

/* Each work-item stores the size of its group, plus a number that tells the kernels apart. */
static void expect_stored(const char *name, size_t group, int expected) {
    kiln_kernel *kernel = kiln_module_kernel(kiln_module_load_file(device, getenv("BUNDLE")), name);
    int *out = ARRAY(int, N), *copy = ON_DEVICE(out);
    kiln_launch_packed(stream, KILN_RANGE(.global = {N}, .local = {group}), kernel, &copy, sizeof copy);
    fetch_arrays(__FILE__, __LINE__);
    EXPECT_EACH(i, N, out[i], expected);
}

TEST(bare) {
    expect_stored("bare", 12, 112);
}

TEST(hinted) {
    expect_stored("hinted", 0, 204);
    expect_stored("hinted", 8, 208);
}

TEST(required) {
    expect_stored("required", 0, 306);
}
