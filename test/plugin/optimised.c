// Host IR that LLVM has optimised first still compiles, and gives the right answer.
// RUN: %clang -O2 -fPIC -Xclang -disable-llvm-passes -S -emit-llvm -DKERNEL %s -o %t.plain.ll
// RUN: %opt -passes='default<O2>,kiln<ptx>' -S %t.plain.ll | FileCheck %s --check-prefix=PTX
// PTX: define {{.*}}ptx_kernel void @spell(

// RUN: %clang -O2 -fPIC -S -emit-llvm -DKERNEL %s -o %t.ll
// RUN: FileCheck %s --check-prefix=INPUT < %t.ll
// INPUT: call ptr @llvm.load.relative
// RUN: %kilncc %s %t.ll -o %t
// RUN: %on-host %t
// RUN: %if cuda %{ %on-cuda %t %}
#ifdef KERNEL
#include <kiln/kernel.h>

KILN_KERNEL void spell(char *out) {
    static const char *const names[] = {"zero", "one", "two", "three"};
    out[kiln_global_id(0)] = names[kiln_global_id(0)][1];
}
#else
#include "conformance/harness.h"

void spell(char *out);

TEST(second_letters) {
    char *out = ARRAY(char, 4);
    LAUNCH(KILN_RANGE(.global = {4}), spell, ON_DEVICE(out));
    EXPECT_EACH(i, 4, out[i], "enwh"[i]);
}
#endif
