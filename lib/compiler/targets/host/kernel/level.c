#include "targets/host/kernel/level.h"

#include <stdlib.h>
#include <string.h>

static const struct level levels[KILN_HOST_LEVELS] = {
    [KILN_HOST_BASELINE] = {.name = "baseline", .cpu = "x86-64", .features = ""},
    [KILN_HOST_AVX2] = {.name = "avx2",
                        .title = "AVX2",
                        .cpu = "x86-64-v3",
                        .features = "+fast-gather",
                        .vector_bytes = 32,
                        .registers = 16,
                        .math_letter = 'd',
                        .register_bytes = 32,
                        .permute = "llvm.x86.avx2.permd"},
    [KILN_HOST_AVX512] = {.name = "avx512",
                          .title = "AVX-512",
                          .cpu = "x86-64-v4",
                          .features = "",
                          .vector_bytes = 64,
                          .registers = 32,
                          .mask_registers = true,
                          .math_letter = 'e',
                          .register_bytes = 64,
                          .permute = "llvm.x86.avx512.permvar.si.512"},
};

/* AVX-512's vector code in AVX2's instructions, so that a machine without AVX-512 can test it. */
static const struct level avx512_on_avx2 = {.name = "avx2",
                                            .title = "AVX2",
                                            .cpu = "x86-64-v3",
                                            .features = "+fast-gather",
                                            .vector_bytes = 64,
                                            .registers = 32,
                                            .mask_registers = true,
                                            .math_letter = 'd',
                                            .register_bytes = 32,
                                            .permute = "llvm.x86.avx2.permd"};

bool kiln_host_is_under_test(void) {
    return getenv("KILN_TEST_SHAPES");
}

const struct level *kiln_host_level(enum kiln_host_level level) {
    const char *shapes = getenv("KILN_TEST_SHAPES");
    return level == KILN_HOST_AVX2 && shapes && strcmp(shapes, "avx512") == 0 ? &avx512_on_avx2
                                                                              : &levels[level];
}

enum kiln_host_level kiln_host_level_named(const char *name) {
    enum kiln_host_level level = 0;
    while (level < KILN_HOST_LEVELS && strcmp(name, levels[level].name) != 0)
        level++;
    return level;
}

bool kiln_host_level_wanted(struct kiln_job *job, enum kiln_host_level level) {
    unsigned named = 0;
    kiln_each(name, job->session->options.archs)
        named |= kiln_host_level_named(name) < KILN_HOST_LEVELS ? 1U << kiln_host_level_named(name) : 0;
    return level == KILN_HOST_BASELINE || !named || named >> level & 1;
}

void kiln_host_set_level(LLVMValueRef fn, enum kiln_host_level level) {
    if (level == KILN_HOST_BASELINE)
        return;
    kiln_set_tag(fn, KILN_FUNCTION_INDEX, "target-cpu", kiln_host_level(level)->cpu);
    kiln_set_tag(fn, KILN_FUNCTION_INDEX, "target-features", kiln_host_level(level)->features);
    kiln_set_tag(fn, KILN_FUNCTION_INDEX, "prefer-vector-width", "512");
}
