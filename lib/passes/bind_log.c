/* Connect device/common/log.c to its kernel: to the log's parameter, and to the kernel's end.
 * Needs: helpers inlined.  Leaves: no calls of kiln_log_of_launch or kiln_leave_kernel.
 *   call @kiln_leave_kernel(); unreachable  ->  ret void
 *
 * CUDA and the host let a work-item leave while others go on to a barrier. OpenCL does not, so there a kernel
 * that has both gets one meeting point for all its barriers and ends, at which the whole group can leave:
 *   for (;;) { if (failed) next = END;  barrier;  switch (next) { the code up to a barrier }  barrier; }
 */
#include <string.h>

#include "passes/internal.h"

static struct kiln_values calls_in(struct kiln_job *job, LLVMValueRef kernel, const char *name) {
    struct kiln_values calls = {0};
    kiln_each_instruction(inst, kernel)
        if (strcmp(kiln_callee_name(inst), name) == 0)
            kiln_push(job->arena, &calls, inst);
    return calls;
}

static void build_barrier(struct kiln_job *job) {
    kiln_build_call(job, "kiln_barrier", LLVMVoidTypeInContext(job->context), NULL, 0);
}

/* Erases inst and the rest of its block, and builds there instead. */
static void cut_at(struct kiln_job *job, LLVMValueRef inst) {
    LLVMBasicBlockRef block = LLVMGetInstructionParent(inst);
    for (LLVMValueRef last = NULL; last != inst;) {
        last = LLVMGetLastInstruction(block);
        LLVMInstructionEraseFromParent(last);
    }
    kiln_build_at_end(job, block);
}

enum { END, START, FIRST_BARRIER }; /* where a group goes next */

struct meeting {
    LLVMBasicBlockRef block;
    LLVMValueRef next, failed, choice;
};

static LLVMValueRef add_shared_flag(struct kiln_job *job) {
    LLVMValueRef flag = LLVMAddGlobal(job->module, kiln_int_type(job, 32), "kiln_failed");
    LLVMSetLinkage(flag, LLVMInternalLinkage);
    LLVMSetInitializer(flag, LLVMGetUndef(kiln_int_type(job, 32)));
    LLVMSetAlignment(flag, sizeof(uint32_t));
    kiln_mark_space(flag, SPACE_SHARED);
    return flag;
}

/* Leaves only the allocas in the entry block, and builds at its end. Returns the block with the rest. */
static LLVMBasicBlockRef open_entry(struct kiln_job *job, LLVMValueRef kernel) {
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(kernel);
    struct kiln_values allocas = {0};
    kiln_each_in_block(inst, entry)
        if (LLVMIsAAllocaInst(inst))
            kiln_push(job->arena, &allocas, inst);
    LLVMBasicBlockRef start = kiln_shim_split_block(LLVMGetFirstInstruction(entry), "start");
    cut_at(job, LLVMGetFirstInstruction(entry));
    kiln_each(alloca, allocas) {
        LLVMInstructionRemoveFromParent(alloca);
        LLVMInsertIntoBuilder(job->builder, alloca);
    }
    return start;
}

/* The loop has one way in and one way round, as PoCL puts a barrier of its own on each. */
static struct meeting build_meeting(struct kiln_job *job, LLVMValueRef kernel) {
    LLVMBuilderRef builder = job->builder;
    LLVMTypeRef number = kiln_int_type(job, 32);
    LLVMBasicBlockRef start = open_entry(job, kernel);
    LLVMBasicBlockRef look = LLVMAppendBasicBlockInContext(job->context, kernel, "look");
    LLVMBasicBlockRef end = LLVMAppendBasicBlockInContext(job->context, kernel, "end");
    struct meeting meeting = {LLVMAppendBasicBlockInContext(job->context, kernel, "meet"),
                              LLVMBuildAlloca(builder, number, "next"), .failed = add_shared_flag(job)};
    LLVMBuildStore(builder, kiln_int(job, 32, START), meeting.next);
    LLVMBuildStore(builder, kiln_int(job, 32, false), meeting.failed);
    build_barrier(job);
    LLVMBuildBr(builder, look);

    kiln_build_at_end(job, meeting.block);
    build_barrier(job);
    LLVMBuildBr(builder, look);

    /* This barrier keeps a fast work-item from failing before a slow one has looked. */
    kiln_build_at_end(job, look);
    LLVMValueRef is_well = LLVMBuildIsNull(builder, LLVMBuildLoad2(builder, number, meeting.failed, ""), "");
    build_barrier(job);
    LLVMValueRef next = LLVMBuildLoad2(builder, number, meeting.next, "");
    meeting.choice =
        LLVMBuildSwitch(builder, LLVMBuildSelect(builder, is_well, next, kiln_int(job, 32, END), ""), end, 0);
    LLVMAddCase(meeting.choice, kiln_int(job, 32, START), start);

    kiln_build_at_end(job, end);
    LLVMBuildRetVoid(builder);
    return meeting;
}

static void go_to_meeting(struct kiln_job *job, struct meeting meeting, LLVMValueRef from,
                          LLVMValueRef variable, unsigned value) {
    cut_at(job, from);
    LLVMBuildStore(job->builder, kiln_int(job, 32, value), variable);
    LLVMBuildBr(job->builder, meeting.block);
}

/* Needs each barrier at the end of a block, and no value in a register from one block to another. */
static void merge_barriers(struct kiln_job *job, LLVMValueRef kernel) {
    struct kiln_values instructions = kiln_instructions(job, kernel), exits = {0};
    struct kiln_values barriers = calls_in(job, kernel, "kiln_barrier");
    struct kiln_values failures = calls_in(job, kernel, "kiln_leave_kernel");
    kiln_each(inst, instructions)
        if (LLVMIsAReturnInst(inst))
            kiln_push(job->arena, &exits, inst);

    struct meeting meeting = build_meeting(job, kernel);
    for (unsigned i = 0; i < barriers.len; i++) {
        LLVMValueRef onwards = LLVMGetNextInstruction(barriers.at[i]);
        LLVMAddCase(meeting.choice, kiln_int(job, 32, FIRST_BARRIER + i),
                    kiln_shim_split_block(onwards, "resume"));
        go_to_meeting(job, meeting, barriers.at[i], meeting.next, FIRST_BARRIER + i);
    }
    kiln_each(exit, exits)
        go_to_meeting(job, meeting, exit, meeting.next, END);
    kiln_each(failure, failures)
        go_to_meeting(job, meeting, failure, meeting.failed, true);
}

static void let_groups_leave_together(struct kiln_job *job) {
    struct kiln_values kernels = kiln_kernels(job), affected = {0};
    kiln_each(kernel, kernels) {
        struct kiln_values barriers = calls_in(job, kernel, "kiln_barrier");
        if (!barriers.len || !calls_in(job, kernel, "kiln_leave_kernel").len)
            continue;
        kiln_push(job->arena, &affected, kernel);
        kiln_each(barrier, barriers)
            kiln_shim_split_block(LLVMGetNextInstruction(barrier), "");
    }
    if (!affected.len)
        return;
    kiln_run_llvm(job, "function(reg2mem)");
    kiln_each(kernel, affected)
        merge_barriers(job, kernel);
    kiln_run_llvm(job, "function(mem2reg,simplifycfg)");
}

bool kiln_bind_log(struct kiln_job *job) {
    struct kiln_values calls = kiln_calls_to(job, "kiln_log_of_launch");
    kiln_each(call, calls) {
        /* The optimiser has drawn conclusions from a parameter without uses, and a call that never returns.
         */
        static const char *const conclusions[] = {"readnone", "readonly", "writeonly", "nocapture"};
        LLVMValueRef kernel = kiln_function_of(call);
        for (size_t i = 0; i < KILN_COUNT(conclusions); i++)
            kiln_remove_attribute(kernel, LLVMCountParams(kernel), conclusions[i]);
        kiln_remove_attribute(kernel, KILN_FUNCTION_INDEX, "noreturn");
        kiln_replace_and_erase(call, LLVMGetLastParam(kernel));
    }
    if (!calls.len)
        return false;
    if (job->target->kind == TARGET_SPIRV)
        let_groups_leave_together(job);
    calls = kiln_calls_to(job, "kiln_leave_kernel");
    kiln_each(call, calls) {
        cut_at(job, call);
        LLVMBuildRetVoid(job->builder);
    }
    kiln_run_llvm(job, "globaldce");
    return true;
}
