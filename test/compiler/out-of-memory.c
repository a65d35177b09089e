// Each allocation fails in turn, while compiling and then from the cache. No memory, file or folder leaks.
// RUN: rm -rf %t.dir && mkdir -p %t.dir/tmp
// RUN: %kilncc -fsanitize=address %s -Wl,--wrap=malloc,--wrap=calloc,-Bstatic -lkiln-compiler -Wl,-Bdynamic -o %t
// RUN: env KILN_CACHE_DIR=%t.dir/cache TMPDIR=%t.dir/tmp %on-host %t
// RUN: rmdir %t.dir/tmp
#include "conformance/harness.h"
#include <kiln/compiler.h>
#include <unistd.h>

static int calls_until_failure;

void *__real_malloc(size_t size);
void *__wrap_malloc(size_t size) {
    return --calls_until_failure == 0 ? NULL : __real_malloc(size);
}

void *__real_calloc(size_t count, size_t size);
void *__wrap_calloc(size_t count, size_t size) {
    return --calls_until_failure == 0 ? NULL : __real_calloc(count, size);
}

static int lowest_free_descriptor(void) {
    int descriptor = dup(STDERR_FILENO);
    close(descriptor);
    return descriptor;
}

static void fail_each_allocation(void) {
    /* Long, so that each copy of it needs an allocation of its own. */
    static char source[70000] = "#include <kiln/kernel.h>\nKILN_KERNEL void nothing(void) {}";
    memset(source + strlen(source), ' ', sizeof source - 1 - strlen(source));
    int descriptor = lowest_free_descriptor(), failures = 0;
    kiln_module *module = NULL;
    while (!module) {
        calls_until_failure = failures + 1;
        module = kiln_compile(device, source, NULL);
        calls_until_failure = 0;
        if (!module) {
            EXPECT_EQ(kiln_last_status(), KILN_OUT_OF_MEMORY);
            EXPECT_EQ(lowest_free_descriptor(), descriptor);
            failures++;
        }
    }
    kiln_module_destroy(module);
    EXPECT(failures >= 3);
}

TEST(compiling) {
    fail_each_allocation();
}

TEST(from_the_cache) {
    fail_each_allocation();
}
