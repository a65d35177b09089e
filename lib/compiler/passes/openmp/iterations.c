/* One iteration for each work-item. Clang joins collapsed loops into one and divides its counter; the range
 * parts them again.
 *   for (n = lower; n <= upper; n++) body(n / width, n - n / width * width)  ->  body(global_id(1), global_id(0))
 */
#include "passes/openmp/region.h"

#define COUNTER_MARK "kiln.counter"

/* The quotient becomes an id, and the rest a call that stands for the id along x or is split further. */
static void apply_split(struct kiln_job *job, struct split *split, unsigned dimension) {
    kiln_build_before(job, split->quotient);
    LLVMValueRef id = kiln_build_id(job, "kiln_global_id", dimension, kiln_bits_of(split->whole));
    LLVMValueRef rest =
        kiln_build_call(job, kiln_callee_name(split->whole), LLVMTypeOf(split->whole), NULL, 0);
    kiln_replace_and_erase(split->rest, rest);
    kiln_replace_and_erase(split->quotient, id);
    split->rest = rest;
    split->quotient = id;
}

/* Leaves the counter as a call at the start of the body, and the variables in SSA form. */
static LLVMValueRef remove_loop(struct kiln_job *job, const struct shared_loop *loop) {
    LLVMBuilderRef builder = job->builder;
    LLVMValueRef latch = LLVMGetBasicBlockTerminator(LLVMGetInstructionParent(loop->step));
    LLVMTypeRef type = LLVMGetAllocatedType(loop->counter);
    kiln_replace_terminator(job, LLVMGetSuccessor(latch, 0), loop->body);
    kiln_stop_after_one_turn(job, loop);
    kiln_build_before(job, LLVMGetFirstInstruction(loop->body));
    LLVMValueRef counter =
        kiln_build_call(job, kiln_format(job->arena, COUNTER_MARK ".%u", kiln_int_bits(type)), type, NULL, 0);
    LLVMBuildStore(builder, counter, loop->counter);

    kiln_build_before(job, loop->step);
    LLVMValueRef is_last =
        LLVMBuildICmp(builder, LLVMIntEQ, counter, LLVMBuildLoad2(builder, type, loop->upper, ""), "");
    LLVMBuildStore(builder, kiln_build_resize(job, is_last, 32), loop->last);
    LLVMInstructionEraseFromParent(loop->step);
    LLVMInstructionEraseFromParent(loop->init);
    return counter;
}

static LLVMValueRef build_quotient(struct kiln_job *job, LLVMValueRef whole, LLVMValueRef part) {
    LLVMValueRef divisor = kiln_build_intrinsic(job, "llvm.umax", KILN_TYPES(LLVMTypeOf(part)),
                                                KILN_VALUES(part, kiln_int(job, 64, 1)));
    return LLVMBuildUDiv(job->builder, whole, divisor, "");
}

void kiln_run_one_iteration(struct kiln_job *job, struct shared_loop loop, bool may_split) {
    LLVMValueRef fn = kiln_function_of(loop.init), one = kiln_int(job, 64, 1);
    unsigned most = may_split ? kiln_count_divisions(loop.counter) : 0;
    kiln_build_before(job, loop.init);
    LLVMValueRef mark = kiln_build_action(
        job, MEASURE_MARK, KILN_VALUES(kiln_build_trip_count(job, &loop), one, one, kiln_int(job, 32, 0)));
    LLVMValueRef counter = remove_loop(job, &loop);
    kiln_lower_loops_serially(job, fn);
    kiln_shim_run_on_function(fn, "sroa<preserve-cfg>,early-cse");

    struct split outer = most ? kiln_find_split(counter) : (struct split){0};
    unsigned count = !outer.whole ? 0 : most > 1 && kiln_find_split(outer.rest).whole ? 2 : 1;
    LLVMValueRef extents[3] = {LLVMGetOperand(mark, 0), one, one};
    struct split splits[3];
    for (unsigned dimension = count; dimension > 0; dimension--) {
        splits[dimension] = kiln_find_split(counter);
        apply_split(job, &splits[dimension], dimension);
        counter = splits[dimension].rest;
        kiln_build_before(job, counter);
        LLVMValueRef row = kiln_build_resize(job, splits[dimension].divisor, 64);
        extents[dimension] = build_quotient(job, extents[0], row);
        extents[0] = row;
    }
    kiln_build_before(job, counter);
    kiln_build_action(job, MEASURE_MARK,
                      KILN_VALUES(extents[0], extents[1], extents[2], kiln_int(job, 32, 0)));
    LLVMValueRef column = kiln_build_id(job, "kiln_global_id", 0, kiln_bits_of(counter)), whole = column;
    for (unsigned dimension = 1; dimension <= count; dimension++) {
        const struct split *split = &splits[dimension];
        whole = LLVMBuildAdd(job->builder, LLVMBuildMul(job->builder, split->quotient, split->divisor, ""),
                             whole, "");
        kiln_replace_and_erase(split->whole, whole);
    }
    kiln_replace_and_erase(counter, column);
    LLVMInstructionEraseFromParent(mark);
}

void kiln_assume_loop_is_reached(struct kiln_job *job, LLVMValueRef mark) {
    struct kiln_map leading = kiln_blocks_leading_to(job, KILN_VALUES(mark));
    kiln_each_block(block, kiln_function_of(mark)) {
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
        if (block == LLVMGetInstructionParent(mark) || !kiln_is_conditional_branch(branch))
            continue;
        bool if_true = kiln_map_get(&leading, LLVMGetSuccessor(branch, 0));
        if (if_true != (bool)kiln_map_get(&leading, LLVMGetSuccessor(branch, 1)))
            LLVMSetCondition(branch, kiln_int(job, 1, if_true));
    }
}
