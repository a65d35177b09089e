// Control flow becomes nested ifs and loops, and a driver that inlines every call gets each large helper once.
// REQUIRES: spirv-val
// DEFINE: %{kernel} =
// DEFINE: %{show} = %kilncc -O2 -D%{kernel} --emit=vulkan %s -o %t.spv && spirv-val --target-env vulkan1.2 %t.spv && spirv-dis %t.spv
// REDEFINE: %{kernel} = PLAIN
// RUN: %{show} | FileCheck %s --check-prefix=PLAIN --implicit-check-not=OpLoopMerge --implicit-check-not=OpSelectionMerge
// REDEFINE: %{kernel} = TANGLED
// RUN: %{show} | FileCheck %s --check-prefix=TANGLED --implicit-check-not=OpSwitch --implicit-check-not=OpReturn
// REDEFINE: %{kernel} = TREE
// RUN: %{show} | sed -n 's/.*OpFunctionCall %%[a-z]* \(%%[0-9]*\).*/\1/p' | sort | uniq -c | sort -rn | head -1 | FileCheck %s --check-prefix=TREE
#include <kiln/kernel.h>

#ifdef PLAIN
// C's own nesting needs no flags or further constructs.
// PLAIN: OpSelectionMerge
// PLAIN: OpLoopMerge
// PLAIN: OpSelectionMerge
KILN_KERNEL void plain(int *restrict out, int n) {
    if (kiln_global_id(0) >= (unsigned)n)
        return;
    int at = (int)kiln_global_id(0);
    do
        at = out[at];
    while (at < n);
    out[n] = at;
}
#endif

#ifdef TANGLED
// TANGLED: OpLoopMerge
// TANGLED: OpReturn
KILN_KERNEL void tangled(volatile int *out, int entry) {
    switch (entry) {
    case 1:
        goto second;
    case 2:
        goto third;
    case 7:
        return;
    }
    for (;;) {
        out[0] += 1;
    second:
        for (int i = 0; i < out[1]; i++) {
            if (out[i] == 5)
                return;
        third:
            i = out[2];
            if (out[3])
                goto done;
        }
    }
done:
    out[4] = 1;
}
#endif

#ifdef TREE
#define MIX(x) x = (x ^ out[x % 64]) * 2654435761U, out[x % 61] = x
#define MIX_4(x) MIX(x), MIX(x), MIX(x), MIX(x)
#define MIX_64(x) MIX_16(x), MIX_16(x), MIX_16(x), MIX_16(x)
#define MIX_16(x) MIX_4(x), MIX_4(x), MIX_4(x), MIX_4(x)
#define LEVEL(name, below)                                        \
    static unsigned name(unsigned *out, unsigned x) {             \
        MIX_64(x);                                                \
        return below(out, below(out, below(out, x) + 1) + 2) + 3; \
    }

static unsigned leaf(unsigned *out, unsigned x) {
    return MIX_64(x);
}
LEVEL(first, leaf)
LEVEL(second, first)
LEVEL(third, second)
LEVEL(fourth, third)

// Inlining would make 81 copies of the leaf. This counts the calls of the function that has most.
// TREE: {{^ *}}1 %
KILN_KERNEL void tree(unsigned *out) {
    out[64] = fourth(out, out[0]);
}
#endif
