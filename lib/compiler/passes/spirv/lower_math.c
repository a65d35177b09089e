/* Turn the intrinsics that remain into instructions of OpenCL.std. The translator knows most of them, but
 * picks the inexact native_ forms under fast math.
 * Needs: intrinsics lowered.
 *   call float @llvm.minnum.f32(%a, %b)   ->   call float @_Z16__spirv_ocl_fminff(%a, %b)
 */
#include <string.h>

#include "ir/inspect.h"
#include "passes/spirv/spirv.h"

static const struct instruction {
    const char *intrinsic, *name;
    unsigned arity;
} instructions[] = {
    {"ctlz", "clz", 1},
    {"ctpop", "popcount", 1},
    {"cttz", "ctz", 1},
    {"fmuladd", "mad", 3},
#define KILN_EXACT(name, intrinsic, arity) {#intrinsic, #name, arity},
#include "device/math.def"
};

/* C has several names for llvm.rint, and OpenCL only that one. */
static const char *opencl_name(const struct instruction *instruction) {
    return strcmp(instruction->intrinsic, "rint") ? instruction->name : "rint";
}

static const struct instruction *find(struct kiln_job *job, LLVMValueRef call, const char *intrinsic) {
    if (!kiln_spirv_is_value(job, LLVMTypeOf(call)))
        return NULL;
    for (size_t i = 0; *intrinsic && i < KILN_COUNT(instructions); i++)
        if (!strcmp(intrinsic, instructions[i].intrinsic))
            return &instructions[i];
    return NULL;
}

bool kiln_spirv_has_instruction(struct kiln_job *job, LLVMValueRef call, const char *name) {
    return find(job, call, name);
}

bool kiln_spirv_lower_math(struct kiln_job *job) {
    bool changed = false;
    struct kiln_values all = kiln_all_instructions(job);
    kiln_each(inst, all) {
        const struct instruction *instruction = find(job, inst, kiln_intrinsic_name(job, inst));
        if (!instruction)
            continue;
        const char *name = kiln_format(job->arena, "ocl_%s", opencl_name(instruction));
        kiln_build_before(job, inst);
        kiln_replace_and_erase(inst, kiln_spirv_build(job, name, LLVMTypeOf(inst),
                                                      kiln_arguments(job, inst).at, instruction->arity));
        changed = true;
    }
    return changed;
}
