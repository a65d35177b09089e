/* Remove the code that only inlining shows can never run, such as a branch on a flag that a helper reads
 * through a pointer. The checks need the calls for their chains, so a copy is inlined and simplified, with a
 * probe in each block. That takes time, so it is done only for a module that the checks would refuse.
 * Needs: what kiln-check needs.  Leaves: no block whose probes all vanished from the copy.
 *   k: store i1 false, %flag; call @f(%flag)    f: br (load %flag), %log, %done   ->   f: br %done
 */
#include "passes/check/check.h"
#include "passes/lower/lower.h"

#define PROBE "kiln_probe"
/* In the inliner's units, of which an instruction costs 5. It bounds the growth of the copy. */
#define LARGEST_INLINED "50000"

static bool passes_checks(struct kiln_job *job) {
    struct kiln_session unheard = kiln_session_begin();
    unheard.options = job->session->options;
    struct kiln_job trial = kiln_job_begin(&unheard, job->module, job->target);
    kiln_check(&trial);
    bool passed = !trial.failed;
    kiln_job_end(&trial);
    kiln_session_end(&unheard);
    return passed;
}

/* The first instruction of each block, after its phis. A copy of the module gives the same order. */
static struct kiln_values block_starts(struct kiln_job *job) {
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
    struct kiln_values starts = block_starts(copy);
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

/* Whether each block of block_starts may run. */
static bool *find_live_blocks(struct kiln_job *job, size_t count) {
    struct kiln_job copy = kiln_job_begin(job->session, kiln_copy_module(job), job->target);
    kiln_each_function(fn, copy.module)
        if (!LLVMIsDeclaration(fn))
            prepare_for_inlining(fn);
    add_probes(&copy);
    /* What one round learns lets the next inline more: a callee that has become small, or known. */
    for (int round = 0; round < 3; round++)
        kiln_run_llvm(&copy, "cgscc(inline,function(sroa,gvn,sccp,simplifycfg),function-attrs),"
                             "ipsccp<no-func-spec>,globaldce");
    bool *live = kiln_new(job->arena, bool, count);
    struct kiln_values probes = kiln_calls_to(&copy, PROBE);
    kiln_each(probe, probes)
        live[LLVMConstIntGetZExtValue(LLVMGetOperand(probe, 0))] = true;
    kiln_job_end(&copy);
    LLVMDisposeModule(copy.module);
    return live;
}

bool kiln_prune(struct kiln_job *job) {
    if (passes_checks(job))
        return false;
    struct kiln_values starts = block_starts(job);
    const bool *live = find_live_blocks(job, starts.len);
    for (size_t i = 0; i < starts.len; i++) {
        if (live[i])
            continue;
        kiln_build_instead_of_rest(job, starts.at[i]);
        LLVMBuildUnreachable(job->builder);
    }
    return kiln_simplify(job);
}
