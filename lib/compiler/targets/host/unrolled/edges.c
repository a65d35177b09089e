/* Leave the groups at the edge of a problem to the ordinary code. A test of an item's place against a limit moves to the
 * start of the step, where the group gives up unless all its items have the usual outcome.
 *
 *   ...; if (x < width) out[x] = s[t];   ->   expect(x < width, true); ...; out[x] = s[t];
 */
#include "ir/address.h"
#include "ir/inspect.h"
#include "ir/shim.h"
#include "targets/host/prepare/counted_loops.h"
#include "targets/host/unrolled/writer.h"

enum { MAX_DEPTH = 8, MAX_STRIDE = 1 << 12, NEAR_START = 16 };

static bool is_input(LLVMValueRef value) {
    LLVMValueRef origin = LLVMIsALoadInst(value) ? kiln_origin_of(kiln_address_of(value)) : NULL;
    LLVMValueRef step = origin ? kiln_function_of(value) : NULL;
    return origin && LLVMGetInstructionParent(value) == LLVMGetEntryBasicBlock(step) &&
           (origin == LLVMGetParam(step, STEP_GROUP) || origin == LLVMGetParam(step, STEP_ARGS));
}

/* Whether the ids and arguments are enough to compute it. Notes if it depends on the group's place. */
static bool is_ready_at_start(const struct flow *whole, LLVMValueRef value, unsigned depth, bool *has_place) {
    struct kiln_job *job = whole->job;
    *has_place |= value == LLVMGetParam(whole->fn, STEP_GLOBAL_X) || KILN_READS_MEMBER(job, value, id) ||
                  KILN_READS_MEMBER(job, value, origin);
    if (!LLVMIsAInstruction(value))
        return true;
    if (depth == MAX_DEPTH || (!kiln_is_harmless(value) && !is_input(value)))
        return false;
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (!is_ready_at_start(whole, LLVMGetOperand(value, i), depth + 1, has_place))
            return false;
    return true;
}

static bool is_edge_test(const struct flow *whole, const struct flow *along_x, LLVMValueRef inst) {
    if (!LLVMIsAICmpInst(inst) || !kiln_int_bits(LLVMTypeOf(LLVMGetOperand(inst, 0))) ||
        kiln_is_uniform(whole, inst))
        return false;
    unsigned side = kiln_is_uniform(whole, LLVMGetOperand(inst, 0));
    LLVMValueRef moving = LLVMGetOperand(inst, side);
    struct shape shape = kiln_shape_of(along_x, moving);
    bool has_place = false;
    return kiln_is_uniform(whole, LLVMGetOperand(inst, !side)) && shape.certainty == STRIDE_EXACT &&
           shape.stride >= 0 && shape.stride <= MAX_STRIDE &&
           (kiln_bits_of(moving) == 32 || kiln_bits_of(moving) == 64) &&
           is_ready_at_start(whole, inst, 0, &has_place) && has_place;
}

/* A wrong guess only sends more groups to the ordinary code. */
static bool usual_outcome(const struct flow *whole, LLVMValueRef test) {
    LLVMIntPredicate order = LLVMGetICmpPredicate(test);
    if (order <= LLVMIntNE)
        return order == LLVMIntNE;
    unsigned side = kiln_is_uniform(whole, LLVMGetOperand(test, 0));
    bool holds_below =
        (order == LLVMIntULT || order == LLVMIntULE || order == LLVMIntSLT || order == LLVMIntSLE) != side;
    int64_t limit;
    return holds_below != (kiln_read_constant(LLVMGetOperand(test, !side), &limit) && limit < NEAR_START);
}

static LLVMValueRef compute_again(struct kiln_job *job, LLVMValueRef value) {
    if (!LLVMIsAInstruction(value))
        return value;
    LLVMValueRef copy = LLVMInstructionClone(value);
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        LLVMSetOperand(copy, i, compute_again(job, LLVMGetOperand(value, i)));
    LLVMInsertIntoBuilder(job->builder, copy);
    return copy;
}

bool kiln_unrolled_move_edge_tests(const struct flow *whole) {
    struct kiln_job *job = whole->job;
    const struct flow *along_x = kiln_host_analyse_step(job, whole->fn, false);
    struct kiln_values tests = {0};
    kiln_each_instruction(inst, whole->fn)
        if (is_edge_test(whole, along_x, inst))
            kiln_push(job->arena, &tests, inst);
    if (!tests.len)
        return false;
    LLVMTypeRef none = LLVMVoidTypeInContext(job->context);
    kiln_build_at_start(job, whole->fn);
    struct kiln_values outcomes = {0};
    kiln_each(test, tests) {
        kiln_push(job->arena, &outcomes, kiln_int(job, 1, usual_outcome(whole, test)));
        kiln_build_call(job, KILN_EXPECT_IN_ROW, none,
                        KILN_VALUES(compute_again(job, test), outcomes.at[outcomes.len - 1]));
    }
    kiln_build_call(job, "kiln_barrier", none, NULL, 0);
    kiln_each_at(index, test, tests)
        kiln_replace_and_erase(test, outcomes.at[index]);
    kiln_shim_run_on_function(whole->fn, KILN_TIDY_FLOW);
    return true;
}

/* The first piece of a row answers for all of it. */
void kiln_unrolled_emit_expectation(struct writer *w, struct piece *piece, LLVMValueRef call) {
    struct vectoriser row = piece->v;
    row.width = w->known->size[0];
    if (piece->items[0] % row.width == 0)
        kiln_vector_give_up_unless(
            &row, kiln_vector_unanimous(&row, LLVMGetOperand(call, 0), !LLVMIsNull(LLVMGetOperand(call, 1))));
}
