#include "runtime/host/cpu.h"

#include <cpuid.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct features {
    unsigned basic;      /* CPUID leaf 1, ECX */
    unsigned structured; /* leaf 7, EBX */
    unsigned extended;   /* leaf 0x80000001, ECX */
    unsigned saved;      /* XCR0: the registers that the system saves */
};

/* What x86-64-v3 and x86-64-v4 add, as the psABI defines them. */
static const struct {
    const char *name;
    struct features needs;
} levels[KILN_HOST_LEVELS] = {
    [KILN_HOST_BASELINE] = {"baseline", {0}},
    [KILN_HOST_AVX2] = {"avx2",
                        {.basic = bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT |
                                  bit_CMPXCHG16B | bit_AVX | bit_FMA | bit_F16C | bit_MOVBE | bit_OSXSAVE,
                         .structured = bit_AVX2 | bit_BMI | bit_BMI2,
                         .extended = bit_LAHF_LM | bit_LZCNT,
                         .saved = 0x06}},
    [KILN_HOST_AVX512] = {"avx512",
                          {.structured =
                               bit_AVX512F | bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ | bit_AVX512VL,
                           .saved = 0xe0}},
};

static struct features read_features(void) {
    struct features found = {0};
    unsigned unused;
    __get_cpuid(1, &unused, &unused, &found.basic, &unused);
    __get_cpuid_count(7, 0, &unused, &found.structured, &unused, &unused);
    __get_cpuid(0x80000001, &unused, &unused, &found.extended, &unused);
    if (found.basic & bit_OSXSAVE)
        __asm__ volatile("xgetbv" : "=a"(found.saved), "=d"(unused) : "c"(0));
    return found;
}

static bool covers(const struct features *found, const struct features *needs) {
    return !(needs->basic & ~found->basic) && !(needs->structured & ~found->structured) &&
           !(needs->extended & ~found->extended) && !(needs->saved & ~found->saved);
}

kiln_status cpu_level(enum kiln_host_level *level) {
    const char *cap = getenv("KILN_HOST_ISA");
    int highest = KILN_HOST_LEVELS - 1;
    while (cap && *cap && highest >= 0 && strcmp(cap, levels[highest].name) != 0)
        highest--;
    if (highest < 0)
        return kiln_set_error(KILN_INVALID_ARGUMENT, "KILN_HOST_ISA is '%s', not baseline, avx2 or avx512",
                              cap);
    struct features found = read_features();
    *level = KILN_HOST_BASELINE;
    while ((int)*level < highest && covers(&found, &levels[*level + 1].needs))
        ++*level;
    return KILN_OK;
}

const char *cpu_level_name(enum kiln_host_level level) {
    return levels[level].name;
}

void cpu_name(char *name, size_t size) {
    unsigned brand[13] = {0};
    for (unsigned i = 0; i < 3; i++)
        __get_cpuid(0x80000002 + i, &brand[4 * i], &brand[4 * i + 1], &brand[4 * i + 2], &brand[4 * i + 3]);
    const char *text = (const char *)brand + strspn((const char *)brand, " ");
    int length = (int)strlen(text);
    while (length > 0 && text[length - 1] == ' ')
        length--;
    snprintf(name, size, "%.*s", length, text);
}
