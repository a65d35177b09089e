/* Unroll the loops that keep a small private array out of registers.
 * Needs: locals in SSA form.  Leaves: no array that only short counted loops index, unless they are too
 * large. float v[32]; for (i = 0; i < 32; i++) v[i] = expf(x[i]);  ->  v0 = expf(x[0]); v1 = expf(x[1]); ...
 *
 * LLVM's limits on unrolling suit a CPU, whose stack is nearly as fast as its registers.
 */

#include "ir/inspect.h"
#include "passes/lower/loop_passes.h"
#include "targets/ptx/ptx.h"

enum { LARGEST_ARRAY = 512, MOST_TURNS = 256, DEEPEST = 12 };

struct search {
    struct kiln_job *job;
    struct kiln_values latches; /* the branches that close the loops to unroll */
    struct kiln_map seen;
};

static bool is_known_once_unrolled(struct search *search, LLVMValueRef value, unsigned depth);

static LLVMValueRef loop_options(struct kiln_job *job, LLVMValueRef latch) {
    return kiln_metadata(job, latch, "llvm.loop");
}

static bool has_option(struct kiln_job *job, LLVMValueRef latch, const char *prefix) {
    if (!loop_options(job, latch))
        return false;
    struct kiln_values options = kiln_md_operands(job, loop_options(job, latch));
    kiln_each(option, options) {
        struct kiln_values words = option ? kiln_md_operands(job, option) : (struct kiln_values){0};
        const char *name = words.len && words.at[0] ? kiln_md_text(job, words.at[0]) : NULL;
        if (name && kiln_starts_with(name, prefix))
            return true;
    }
    return false;
}

static bool is_short_loop(struct search *search, LLVMValueRef latch, unsigned depth) {
    if (!kiln_is_conditional_branch(latch) || !LLVMIsAICmpInst(LLVMGetCondition(latch)) ||
        has_option(search->job, latch, "llvm.loop.unroll.")) /* the source's own wish stands */
        return false;
    LLVMValueRef test = LLVMGetCondition(latch), bound = LLVMIsAConstantInt(LLVMGetOperand(test, 1));
    if (bound && (uint64_t)LLVMConstIntGetSExtValue(bound) + MOST_TURNS > 2 * MOST_TURNS)
        return false;
    kiln_push(search->job->arena, &search->latches, latch);
    return is_known_once_unrolled(search, test, depth);
}

static bool is_known_counter(struct search *search, LLVMValueRef phi, unsigned depth) {
    for (unsigned i = 0; LLVMCountIncoming(phi) == 2 && i < 2; i++) {
        LLVMValueRef next = LLVMGetIncomingValue(phi, i), first = LLVMGetIncomingValue(phi, 1 - i);
        if (!LLVMIsABinaryOperator(next) || LLVMGetOperand(next, 0) != phi)
            continue;
        return !(LLVMIsAConstantInt(first) && LLVMConstIntGetSExtValue(first) > MOST_TURNS) &&
               is_known_once_unrolled(search, first, depth) && is_known_once_unrolled(search, next, depth) &&
               is_short_loop(search, LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(phi, i)), depth);
    }
    return false;
}

static bool is_known_once_unrolled(struct search *search, LLVMValueRef value, unsigned depth) {
    if (LLVMIsAConstantInt(value) || !kiln_set_add(search->job->arena, &search->seen, value))
        return true;
    if (depth++ > DEEPEST || !kiln_is_integer(LLVMTypeOf(value)) ||
        LLVMGetIntTypeWidth(LLVMTypeOf(value)) > 64)
        return false;
    if (LLVMIsAPHINode(value))
        return is_known_counter(search, value, depth);
    if (!LLVMIsABinaryOperator(value) && !LLVMIsACastInst(value) && !LLVMIsACmpInst(value) &&
        !LLVMIsASelectInst(value))
        return false;
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (!is_known_once_unrolled(search, LLVMGetOperand(value, i), depth))
            return false;
    return true;
}

static bool could_be_registers(struct search *search, LLVMValueRef pointer) {
    kiln_each_use(use, pointer) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAGetElementPtrInst(user)) {
            for (int i = 1; i < LLVMGetNumOperands(user); i++)
                if (!is_known_once_unrolled(search, LLVMGetOperand(user, i), 0))
                    return false;
            if (!could_be_registers(search, user))
                return false;
        } else if (!LLVMIsALoadInst(user) && !LLVMIsAMemIntrinsic(user) &&
                   !kiln_stores_other_than(user, pointer)) {
            return false;
        }
    }
    return true;
}

static struct kiln_values small_arrays(struct kiln_job *job) {
    struct kiln_values arrays = {0};
    kiln_each_function(fn, job->module)
        kiln_each_instruction(inst, fn)
            if (LLVMIsAAllocaInst(inst) && kiln_size_of(job, LLVMGetAllocatedType(inst)) <= LARGEST_ARRAY)
                kiln_push(job->arena, &arrays, inst);
    return arrays;
}

/* Unlike "full", "enable" leaves LLVM a limit on the unrolled size. */
static void ask_to_unroll(struct kiln_job *job, LLVMValueRef latch) {
    LLVMValueRef enable = kiln_md_node(job, KILN_VALUES(kiln_md_string(job, "llvm.loop.unroll.enable")));
    LLVMValueRef mark = kiln_md_node(job, KILN_VALUES(kiln_md_string(job, "kiln.array")));
    kiln_set_loop_options(job, latch, KILN_VALUES(enable, mark));
}

bool kiln_ptx_opt_arrays(struct kiln_job *job) {
    if (!small_arrays(job).len)
        return false;
    kiln_run_loop_passes(job, "function(loop(loop-rotate),simplifycfg,instcombine<no-verify-fixpoint>)",
                         NULL);
    struct kiln_values arrays = small_arrays(job), latches = {0};
    kiln_each(array, arrays) {
        struct search search = {.job = job};
        if (could_be_registers(&search, array))
            kiln_each(latch, search.latches)
                kiln_push(job->arena, &latches, latch);
    }
    if (!latches.len)
        return true;

    kiln_each(latch, latches)
        ask_to_unroll(job, latch);
    kiln_run_loop_passes(job, "function(loop(loop-unroll-full),sroa)", NULL);
    /* The later passes would unroll what is left in part, and warn if they cannot. */
    struct kiln_values instructions = kiln_all_instructions(job);
    kiln_each(inst, instructions)
        if (LLVMIsABranchInst(inst) && has_option(job, inst, "kiln.array"))
            LLVMSetMetadata(inst, kiln_md_kind(job, "llvm.loop"), NULL);
    return true;
}
