/* From the lowered module to SPIR-V, through the Khronos translator and its validator. */
#include <string.h>

#include <llvm-c/BitWriter.h>

#include "targets/spirv/spirv.h"

/* Where C allows fusing within an expression, the code already calls mad. Only -ffp-contract=fast, which
 * marks each operation, lets a driver fuse more. */
static const char *contraction_option(struct kiln_job *job) {
    struct kiln_values all = kiln_all_instructions(job);
    kiln_each(inst, all)
        if ((kiln_opcode(inst) == LLVMFAdd || kiln_opcode(inst) == LLVMFSub) &&
            !(LLVMGetFastMathFlags(inst) & LLVMFastMathAllowContract))
            return "--spirv-fp-contract=off";
    return "--spirv-fp-contract=fast";
}

static bool has_helpers_apart(struct kiln_job *job) {
    kiln_each_function(fn, job->module)
        if (kiln_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_APART))
            return true;
    return false;
}

bool kiln_emit_spirv(struct kiln_job *job, struct kiln_text *image) {
    const char *translator = kiln_need_tool(job, KILN_TOOL_LLVM_SPIRV),
               *validator = kiln_need_tool(job, KILN_TOOL_SPIRV_VAL);
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(job->module);
    const char *input =
        kiln_write_temp(job, ".spirv.bc", LLVMGetBufferStart(bitcode), LLVMGetBufferSize(bitcode));
    LLVMDisposeMemoryBuffer(bitcode);
    const char *output = kiln_temp_path(job, ".spv");
    if (!kiln_run_tool(job, (const char *[]){translator, "--spirv-max-version=1.1", contraction_option(job),
                                             input, "-o", output, NULL}) ||
        !kiln_read_output(job, output, image))
        return false;
    if (has_helpers_apart(job))
        kiln_spirv_order_functions(job, image);
    /* Some drivers take only 1.0. The translator writes 1.1 for SpecId, which the unified specification allows
     * in every version. The validator checks that nothing else is later. */
    const uint32_t version = 0x10000;
    if (image->len >= 2 * sizeof version)
        memcpy(image->at + sizeof version, &version, sizeof version);
    return kiln_run_tool(
        job, (const char *[]){validator, kiln_write_temp(job, ".spv", image->at, image->len), NULL});
}

const char *kiln_spirv_missing_tool(struct kiln_job *job) {
    const char *reason = kiln_lacks_tool(job, KILN_TOOL_LLVM_SPIRV);
    return reason ? reason : kiln_lacks_tool(job, KILN_TOOL_SPIRV_VAL);
}

void kiln_spirv_add_image(struct kiln_job *job, LLVMModuleRef program, struct kiln_images *images) {
    (void)program;
    struct kiln_image image = {.kind = KILN_RECORD_SPIRV};
    kiln_emit_spirv(job, &image.bytes);
    kiln_push(job->arena, images, image);
}
