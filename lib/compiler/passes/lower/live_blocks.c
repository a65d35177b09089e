/* A copy of the module is inlined and simplified, with a probe in each block. A block whose probes all vanish
 * can never run. */
#include "passes/lower/live_blocks.h"

#define PROBE "kiln_probe"
/* In the inliner's units, of which an instruction costs 5. It bounds the growth of the copy. */
#define LARGEST_INLINED "50000"

struct kiln_values kiln_block_starts(struct kiln_job *job) {
    struct kiln_values starts = {0};
    kiln_each_function(fn, job->module)
        kiln_each_block(block, fn) {
            LLVMValueRef start = LLVMGetFirstInstruction(block);
            while (LLVMIsAPHINode(start) || LLVMIsALandingPadInst(start))
                start = LLVMGetNextInstruction(start);
            kiln_push(job->arena, &starts, start);
        }
    return starts;
}

static void add_probes(struct kiln_job *copy) {
    enum { INACCESSIBLE_MEMORY_ONLY = 3 << 2 }; /* as llvm::MemoryEffects encodes it */
    struct kiln_values starts = kiln_block_starts(copy);
    for (size_t i = 0; i < starts.len; i++) {
        kiln_build_before(copy, starts.at[i]);
        LLVMValueRef probe = kiln_build_call(copy, PROBE, LLVMVoidTypeInContext(copy->context),
                                             KILN_VALUES(kiln_int(copy, 64, i)));
        kiln_add_attribute(probe, KILN_FUNCTION_INDEX, "memory", INACCESSIBLE_MEMORY_ONLY);
        kiln_add_attribute(probe, KILN_FUNCTION_INDEX, "nomerge", 0);
    }
}

static void prepare_for_inlining(LLVMValueRef fn) {
    kiln_set_tag(fn, KILN_FUNCTION_INDEX, "function-inline-threshold", LARGEST_INLINED);
    kiln_remove_attribute(fn, KILN_FUNCTION_INDEX, "alwaysinline");
    /* The call of a pure helper would be dropped with its probes, although it runs. */
    kiln_remove_attribute(fn, KILN_FUNCTION_INDEX, "memory");
    kiln_each_use(use, fn)
        if (kiln_callee(LLVMGetUser(use)) == fn)
            kiln_remove_attribute(LLVMGetUser(use), KILN_FUNCTION_INDEX, "memory");
    /* See protect_barriers.c. */
    for (unsigned i = 0; i < LLVMCountParams(fn); i++)
        kiln_remove_attribute(fn, i + 1, "noalias");
}

bool *kiln_find_live_blocks(struct kiln_job *job, unsigned target) {
    struct kiln_job copy = kiln_job_begin(job->session, kiln_copy_module(job), job->target);
    kiln_each_function(fn, copy.module)
        if (!LLVMIsDeclaration(fn))
            prepare_for_inlining(fn);
    add_probes(&copy);
    struct kiln_values questions = kiln_calls_to(&copy, "kiln_target");
    kiln_each(call, questions)
        if (LLVMTypeOf(call) == kiln_int_type(job, 32))
            kiln_replace_and_erase(call, kiln_int(job, 32, target));
    /* What one round learns lets the next inline more: a callee that has become small, or known. */
    for (int round = 0; round < 3; round++)
        kiln_run_llvm(&copy, "cgscc(inline,function(sroa,gvn,sccp,simplifycfg),function-attrs),"
                             "ipsccp<no-func-spec>,globaldce");
    bool *live = kiln_new(job->arena, bool, kiln_block_starts(job).len);
    struct kiln_values probes = kiln_calls_to(&copy, PROBE);
    kiln_each(probe, probes)
        live[LLVMConstIntGetZExtValue(LLVMGetOperand(probe, 0))] = true;
    kiln_job_end(&copy);
    LLVMDisposeModule(copy.module);
    return live;
}
