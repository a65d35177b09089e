/* A copy of the module is inlined and simplified, with a probe in each block. A block whose probes all vanish
 * can never run. */
#include "passes/lower/live_blocks.h"

#include "analysis/call_targets.h"
#include "ir/inspect.h"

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

/* A kernel names all that it may call through pointers, which would keep that alive on every target. A function whose
 * address comes from device code needs no such help, and one from the host only where it may be called. */
static void move_may_calls(struct kiln_job *copy) {
    static const char *const with_callbacks[] = {"qsort", "bsearch"};
    struct kiln_values namings = kiln_calls_to(copy, KILN_MAY_CALL);
    if (!namings.len)
        return;
    LLVMValueRef may_call = kiln_callee(namings.at[0]);
    struct kiln_values all = kiln_all_instructions(copy), taken = kiln_taken_functions(copy);
    kiln_each(inst, all) {
        bool is_indirect = kiln_is_indirect_call(inst);
        if (!is_indirect &&
            !kiln_starts_with_any(kiln_callee_name(inst), with_callbacks, KILN_COUNT(with_callbacks)))
            continue;
        struct kiln_values targets = {0};
        kiln_each(fn, taken)
            if (kiln_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_EXPOSED) &&
                (!is_indirect || kiln_fit_of(copy, inst, fn, NULL)))
                kiln_push(copy->arena, &targets, fn);
        kiln_build_before(copy, inst);
        LLVMBuildCall2(copy->builder, LLVMGlobalGetValueType(may_call), may_call, targets.at, targets.len,
                       "");
    }
    kiln_each(naming, namings)
        LLVMInstructionEraseFromParent(naming);
}

bool *kiln_find_live_blocks(struct kiln_job *job, unsigned target) {
    struct kiln_job copy = kiln_job_begin(job->session, kiln_copy_module(job), job->target);
    kiln_each_function(fn, copy.module)
        if (!LLVMIsDeclaration(fn))
            prepare_for_inlining(fn);
    move_may_calls(&copy);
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
