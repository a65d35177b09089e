/* The part of kiln-import for the OpenCL builtins that are one or two LLVM instructions.
 *   call i32 @_Z3minjj(i32 %a, i32 %b)            ->  call i32 @llvm.umin.i32(i32 %a, i32 %b)
 *   call i32 @_Z10atomic_incPU3AS1Vi(ptr %p)      ->  atomicrmw add ptr %p, i32 1 monotonic
 */
#include <stdlib.h>
#include <string.h>

#include "passes/import/import.h"

struct builtin {
    const char *name;
    bool is_signed, is_float; /* of its numbers */
    struct kiln_values args;
    LLVMTypeRef type;
};

static const struct {
    const char *name;
    LLVMAtomicRMWBinOp if_signed, if_unsigned;
} atomics[] = {
    {"add", LLVMAtomicRMWBinOpAdd, LLVMAtomicRMWBinOpAdd},
    {"inc", LLVMAtomicRMWBinOpAdd, LLVMAtomicRMWBinOpAdd},
    {"sub", LLVMAtomicRMWBinOpSub, LLVMAtomicRMWBinOpSub},
    {"dec", LLVMAtomicRMWBinOpSub, LLVMAtomicRMWBinOpSub},
    {"min", LLVMAtomicRMWBinOpMin, LLVMAtomicRMWBinOpUMin},
    {"max", LLVMAtomicRMWBinOpMax, LLVMAtomicRMWBinOpUMax},
    {"and", LLVMAtomicRMWBinOpAnd, LLVMAtomicRMWBinOpAnd},
    {"or", LLVMAtomicRMWBinOpOr, LLVMAtomicRMWBinOpOr},
    {"xor", LLVMAtomicRMWBinOpXor, LLVMAtomicRMWBinOpXor},
    {"xchg", LLVMAtomicRMWBinOpXchg, LLVMAtomicRMWBinOpXchg},
};

static bool is(const struct builtin *builtin, const char *name, size_t arity) {
    return strcmp(builtin->name, name) == 0 && builtin->args.len == arity;
}

static LLVMValueRef build_atomic(struct kiln_job *job, struct builtin builtin) {
    const LLVMValueRef *args = builtin.args.at;
    LLVMAtomicOrdering relaxed = LLVMAtomicOrderingMonotonic;
    builtin.name = strchr(builtin.name, '_') + 1;
    if (is(&builtin, "cmpxchg", 3))
        return LLVMBuildExtractValue(
            job->builder,
            LLVMBuildAtomicCmpXchg(job->builder, args[0], args[1], args[2], relaxed, relaxed, false), 0, "");
    bool by_one = is(&builtin, "inc", 1) || is(&builtin, "dec", 1);
    for (size_t i = 0; i < KILN_COUNT(atomics); i++)
        if (is(&builtin, atomics[i].name, by_one ? 1 : 2))
            return LLVMBuildAtomicRMW(
                job->builder, builtin.is_signed ? atomics[i].if_signed : atomics[i].if_unsigned, args[0],
                by_one ? LLVMConstInt(builtin.type, 1, false) : args[1], relaxed, false);
    return NULL;
}

/* OpenCL lets a scalar stand for every lane. */
static LLVMValueRef widen(struct kiln_job *job, LLVMValueRef value, LLVMTypeRef type) {
    return LLVMTypeOf(value) == type ? value : kiln_build_splat(job, value, LLVMGetVectorSize(type));
}

static LLVMValueRef build_extreme(struct kiln_job *job, const struct builtin *builtin, const char *which,
                                  LLVMValueRef a, LLVMValueRef b) {
    const char *name = builtin->is_float
                           ? kiln_format(job->arena, "llvm.%snum", which)
                           : kiln_format(job->arena, "llvm.%c%s", builtin->is_signed ? 's' : 'u', which);
    return kiln_build_intrinsic(job, name, KILN_TYPES(builtin->type),
                                KILN_VALUES(a, widen(job, b, builtin->type)));
}

/* LLVM has these for vectors too, and kiln-lower-math takes it from there. */
static LLVMValueRef build_math(struct kiln_job *job, struct builtin builtin) {
    static const char *const unary[] = {"sqrt", "fabs", "floor", "ceil", "trunc", "rint", "round", "sin",
                                        "cos",  "tan",  "exp",   "exp2", "exp10", "log",  "log2",  "log10"};
    const LLVMValueRef *args = builtin.args.at;
    if (kiln_starts_with(builtin.name, "native_") || kiln_starts_with(builtin.name, "half_"))
        builtin.name = strchr(builtin.name, '_') + 1;
    const char *intrinsic = is(&builtin, "mad", 3)     ? "fmuladd"
                            : is(&builtin, "fma", 3)   ? "fma"
                            : is(&builtin, "pow", 2)   ? "pow"
                            : is(&builtin, "rsqrt", 1) ? "sqrt"
                                                       : NULL;
    for (size_t i = 0; i < KILN_COUNT(unary); i++)
        intrinsic = is(&builtin, unary[i], 1) ? unary[i] : intrinsic;
    if (!intrinsic)
        return NULL;
    LLVMValueRef result = kiln_build_intrinsic(job, kiln_format(job->arena, "llvm.%s", intrinsic),
                                               KILN_TYPES(builtin.type), args, builtin.args.len);
    return is(&builtin, "rsqrt", 1) ? LLVMBuildFDiv(job->builder, LLVMConstReal(builtin.type, 1), result, "")
                                    : result;
}

static LLVMValueRef build(struct kiln_job *job, struct builtin builtin) {
    const LLVMValueRef *args = builtin.args.at;
    if (is(&builtin, "get_global_offset", 1))
        return kiln_build_call(job, "kiln_global_offset", builtin.type, args, 1);
    if (is(&builtin, "get_work_dim", 0))
        return kiln_build_call(job, "kiln_work_dim", builtin.type, NULL, 0);
    if (!builtin.args.len)
        return NULL;
    if (is(&builtin, "mem_fence", 1) || is(&builtin, "read_mem_fence", 1) ||
        is(&builtin, "write_mem_fence", 1))
        return LLVMBuildFence(job->builder, LLVMAtomicOrderingAcquireRelease, false, "");
    if (kiln_starts_with(builtin.name, "atomic_") || kiln_starts_with(builtin.name, "atom_"))
        return build_atomic(job, builtin);
    if (LLVMTypeOf(args[0]) != builtin.type)
        return NULL;
    if (is(&builtin, "min", 2) || is(&builtin, "max", 2) || is(&builtin, "fmin", 2) ||
        is(&builtin, "fmax", 2))
        return build_extreme(job, &builtin, builtin.name + (*builtin.name == 'f'), args[0], args[1]);
    if (is(&builtin, "clamp", 3))
        return build_extreme(job, &builtin, "min", build_extreme(job, &builtin, "max", args[0], args[1]),
                             args[2]);
    if (is(&builtin, "abs", 1) && !builtin.is_float)
        return builtin.is_signed
                   ? build_extreme(job, &builtin, "max", args[0], LLVMBuildNeg(job->builder, args[0], ""))
                   : args[0];
    return builtin.is_float ? build_math(job, builtin) : NULL;
}

/* The letter of the first parameter's numbers, past a vector's "Dv4_" or a pointer's "PU3AS1V". */
static char element_code(const char *params) {
    return params[strspn(params, "Dv_PUASVK0123456789")];
}

static LLVMValueRef import(struct kiln_job *job, LLVMValueRef call) {
    const char *mangled = kiln_callee_name(call);
    char *name;
    size_t len = kiln_starts_with(mangled, "_Z") && LLVMIsDeclaration(kiln_callee(call))
                     ? strtoul(mangled + 2, &name, 10)
                     : 0;
    if (!len || len >= strlen(name))
        return NULL;
    char code = element_code(name + len);
    struct builtin builtin = {kiln_format(job->arena, "%.*s", (int)len, name), code && strchr("acsil", code),
                              kiln_float_bits(kiln_scalar_type(LLVMTypeOf(call))), kiln_arguments(job, call),
                              LLVMTypeOf(call)};
    kiln_build_before(job, call);
    return build(job, builtin);
}

void kiln_import_builtins(struct kiln_job *job) {
    kiln_replace_each(job, import);
}
