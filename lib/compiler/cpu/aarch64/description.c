/* AArch64, from Armv8.0 on. Every such CPU has NEON. */
#include "cpu/aarch64/aarch64.h"

static void start_back_end(void) {
#ifdef KILN_LLVM_HAS_AArch64
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
    LLVMInitializeAArch64AsmParser();
#endif
}

static const struct kiln_convention convention = {
    .points_to_copies = true,
    .hidden_params = "a struct",
    .read_params = kiln_aarch64_read_params,
    .is_in_doubt = kiln_aarch64_is_in_doubt,
    .plan_arguments = kiln_aarch64_plan_arguments,
    .fits_piece = kiln_aarch64_fits_piece,
};

const struct kiln_cpu kiln_aarch64_cpu = {
    .number = KILN_CPU_aarch64,
    .triple = "aarch64-unknown-linux-gnu",
    .data_layout = "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32",
    .narrow_abi = "ilp32",
    .start_back_end = start_back_end,
    .intrinsics = "llvm.aarch64.",
    .build_portable = kiln_aarch64_build_portable,
    .family = "Arm",
    .vector_sets = "NEON and SVE",
    .levels[KILN_HOST_BASELINE] = {.name = "baseline", .cpu = "generic", .features = ""},
    .levels[KILN_HOST_NEON] =
        {.name = "neon",
         .title = "NEON",
         .cpu = "generic",
         .features = "+neon",
         .vector_bytes = 16,
         .registers = 32,
         .converts_to_unsigned = true,
         .math_letter = 'n',
         .register_bytes = 16,
         .permute = "llvm.aarch64.neon.tbl1.v16i8",
         .permutes_bytes = true,
         /* log10f is 3.3 units in the last place off where 3 are allowed, and log1p up to 2.5 where 2 are. */
         .inexact_math = " log10f log1p log1pf ",
         .math_drops_signs = true},
    .level_advice = "name baseline or neon",
    .common_vector_bytes = 16,
    .widest_vector = "128",
    .faults =
        CPU_LOSES_BFLOAT_NANS | CPU_ROUNDS_VECTORS_TWICE | CPU_LACKS_WIDE_PRODUCTS | CPU_LACKS_WIDE_TO_BFLOAT,
    .convention = &convention,
    .va_list_kind = &kiln_aarch64_va_list,
};
