#include "passes/calls/frames.h"

#include "passes/calls/calls.h"

static unsigned align_in_stack(struct kiln_job *job, LLVMTypeRef type) {
    return kiln_align_of(job, type) < KILN_STACK_ALIGN ? kiln_align_of(job, type) : KILN_STACK_ALIGN;
}

struct kiln_layout kiln_lay_out(struct kiln_job *job, struct kiln_values values, uint64_t taken) {
    struct kiln_layout layout = {kiln_new(job->arena, uint64_t, values.len), taken};
    for (unsigned align = 1; align <= KILN_STACK_ALIGN; align *= 2)
        kiln_each_at(i, value, values)
            if (align_in_stack(job, LLVMTypeOf(value)) == align) {
                layout.offsets[i] = kiln_round_up(layout.bytes, align);
                layout.bytes = layout.offsets[i] + kiln_size_of(job, LLVMTypeOf(value));
            }
    layout.bytes = kiln_round_up(layout.bytes, KILN_STACK_ALIGN);
    return layout;
}

LLVMValueRef kiln_build_frame(struct kiln_job *job, LLVMValueRef top) {
    return kiln_build_stack_address(job, top, 0);
}

static LLVMValueRef build_within(struct kiln_job *job, LLVMValueRef frame, uint64_t offset) {
    return offset ? kiln_build_byte_gep(job, frame, kiln_int(job, 64, offset)) : frame;
}

void kiln_build_save(struct kiln_job *job, LLVMValueRef value, LLVMValueRef frame, uint64_t offset) {
    LLVMValueRef store = LLVMBuildStore(job->builder, value, build_within(job, frame, offset));
    LLVMSetAlignment(store, align_in_stack(job, LLVMTypeOf(value)));
}

LLVMValueRef kiln_build_restore(struct kiln_job *job, LLVMTypeRef type, LLVMValueRef frame, uint64_t offset) {
    LLVMValueRef load = LLVMBuildLoad2(job->builder, type, build_within(job, frame, offset), "");
    LLVMSetAlignment(load, align_in_stack(job, type));
    return load;
}

LLVMValueRef kiln_build_push(struct kiln_job *job, LLVMValueRef inst, LLVMValueRef top, uint64_t bytes,
                             LLVMBasicBlockRef overflow) {
    kiln_build_before(job, inst);
    top = LLVMBuildSub(job->builder, top, kiln_int(job, 64, bytes), "top");
    if (overflow)
        kiln_leave_if(job, inst, LLVMBuildICmp(job->builder, LLVMIntSLT, top, kiln_int(job, 64, 0), ""),
                      overflow);
    return top;
}
