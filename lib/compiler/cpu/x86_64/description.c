/* x86-64. runtime/host/x86_64 finds out which of the levels a machine has. */
#include "cpu/x86_64/x86_64.h"

#define AVX2_INSTRUCTIONS                                                                                \
    .name = "avx2", .title = "AVX2", .cpu = "x86-64-v3", .features = "+fast-gather", .math_letter = 'd', \
    .masked_accesses = true, .register_bytes = 32, .permute = "llvm.x86.avx2.permd"
#define AVX512_SHAPES \
    .vector_bytes = 64, .registers = 32, .mask_registers = true, .converts_to_unsigned = true

static const struct level avx512_on_avx2 = {AVX2_INSTRUCTIONS, AVX512_SHAPES};

static void start_back_end(void) {
#ifdef KILN_LLVM_HAS_X86
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeX86AsmParser();
#endif
}

static LLVMValueRef build_avx512_scale(struct kiln_job *job, LLVMValueRef x, LLVMValueRef n) {
    enum { PRESENT_ROUNDING = 4 };
    unsigned lanes = LLVMGetVectorSize(LLVMTypeOf(x));
    const char *name =
        kiln_format(job->arena, "llvm.x86.avx512.mask.scalef.%s.512", lanes == 16 ? "ps" : "pd");
    return kiln_build_intrinsic(job, name, NULL, 0,
                                KILN_VALUES(x, n, x, LLVMConstAllOnes(kiln_int_type(job, lanes)),
                                            kiln_int(job, 32, PRESENT_ROUNDING)));
}

static const struct kiln_convention convention = {
    .hidden_params = "a small struct",
    .read_params = kiln_x86_64_read_params,
    .is_in_doubt = kiln_x86_64_is_in_doubt,
    .plan_arguments = kiln_x86_64_plan_arguments,
    .fits_piece = kiln_x86_64_fits_piece,
};

const struct kiln_cpu kiln_x86_64_cpu = {
    .number = KILN_CPU_x86_64,
    .triple = "x86_64-unknown-linux-gnu",
    .data_layout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128",
    .narrow_abi = "x32",
    .start_back_end = start_back_end,
    .intrinsics = "llvm.x86.",
    .family = "x86",
    .vector_sets = "SSE and AVX",
    .levels[KILN_HOST_BASELINE] = {.name = "baseline", .cpu = "x86-64", .features = ""},
    .levels[KILN_HOST_AVX2] = {AVX2_INSTRUCTIONS, .vector_bytes = 32, .registers = 16,
                               .stand_in = &avx512_on_avx2},
    .levels[KILN_HOST_AVX512] =
        {.name = "avx512",
         .title = "AVX-512",
         .cpu = "x86-64-v4",
         .features = "",
         AVX512_SHAPES,
         .masked_accesses = true,
         .math_letter = 'e',
         .register_bytes = 64,
         .permute = "llvm.x86.avx512.permvar.si.512",
         .compress = "llvm.x86.avx512.mask.compress",
         .build_scale = build_avx512_scale,
         /* It is 3.7 units in the last place off, where 3 are allowed (glibc 2.36). */
         .inexact_math = " exp10f "},
    .level_advice = "name baseline, avx2 or avx512",
    .common_vector_bytes = 16,
    .widest_vector = "512",
    .convention = &convention,
    .va_list_kind = &kiln_x86_64_va_list,
};
