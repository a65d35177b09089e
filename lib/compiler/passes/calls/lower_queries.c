/* Let a helper that stays a call know its work-item, which only a kernel can ask the target about.
 * Needs: failures lowered.  Leaves: queries only in kernels, which save the answers that their helpers need.
 *   helper: call @kiln_global_id(0)  ->  load @kiln_global_id.0, a thread-local variable
 */
#include "passes/calls/calls.h"

enum { BEYOND = 3 }; /* every higher dimension has the same answers */

struct saved {
    LLVMValueRef query, dimension, variable;
};
struct all_saved KILN_LIST(struct saved);

static LLVMValueRef build_saved(struct kiln_job *job, struct all_saved *all, LLVMValueRef call,
                                LLVMValueRef dimension) {
    struct saved found = {kiln_callee(call), dimension, NULL};
    kiln_each(saved, *all)
        if (saved.query == found.query && saved.dimension == dimension)
            found = saved;
    if (!found.variable) {
        const char *name = kiln_format(job->arena, "%s.saved", kiln_name(found.query));
        found.variable = kiln_add_thread_local(job, LLVMGetUndef(LLVMTypeOf(call)), name);
        kiln_push(job->arena, all, found);
    }
    return LLVMBuildLoad2(job->builder, LLVMTypeOf(call), found.variable, "");
}

static LLVMValueRef build_answer(struct kiln_job *job, struct all_saved *all, LLVMValueRef call) {
    LLVMValueRef dimension = LLVMGetNumArgOperands(call) ? LLVMGetOperand(call, 0) : NULL;
    if (!dimension || LLVMIsAConstantInt(dimension))
        return build_saved(job, all, call, dimension);
    LLVMValueRef answer = build_saved(job, all, call, kiln_int(job, 32, BEYOND));
    for (unsigned d = 0; d < BEYOND; d++) {
        LLVMValueRef matches = LLVMBuildICmp(job->builder, LLVMIntEQ, dimension, kiln_int(job, 32, d), "");
        answer = LLVMBuildSelect(job->builder, matches, build_saved(job, all, call, kiln_int(job, 32, d)),
                                 answer, "");
    }
    return answer;
}

static void save_answers(struct kiln_job *job, LLVMValueRef kernel, struct all_saved all) {
    struct kiln_map reached = kiln_set_of(job, kiln_reached_from(job, kernel));
    kiln_build_at_start(job, kernel);
    kiln_each(saved, all)
        if (kiln_map_get(&reached, saved.variable))
            LLVMBuildStore(job->builder,
                           kiln_build_query(job, kiln_name(saved.query),
                                            LLVMGlobalGetValueType(saved.variable), saved.dimension),
                           saved.variable);
}

/* As a parameter, the stack is still known to be in global memory. */
static bool pass_stack_down(struct kiln_job *job) {
    struct kiln_values asks = kiln_calls_to(job, KILN_STACK_OF_ITEM);
    struct kiln_values calls = kiln_add_helper_params(job, asks, kiln_pointer_type(job), "kiln_stack");
    kiln_each(call, calls) {
        kiln_build_before(job, call);
        LLVMValueRef ask = kiln_build_query(job, KILN_STACK_OF_ITEM, kiln_pointer_type(job), NULL);
        kiln_set_last_argument(call, ask);
        kiln_push(job->arena, &asks, ask);
    }
    kiln_each(ask, asks)
        if (!kiln_is_kernel(kiln_function_of(ask)))
            kiln_replace_and_erase(ask, LLVMGetLastParam(kiln_function_of(ask)));
    return calls.len;
}

bool kiln_lower_queries(struct kiln_job *job) {
    struct all_saved all = {0};
    kiln_each_function(query, job->module) {
        bool is_query = LLVMIsDeclaration(query) && kiln_is_query(kiln_name(query));
        struct kiln_values calls = is_query ? kiln_users(job, query) : (struct kiln_values){0};
        kiln_each(call, calls)
            if (!kiln_is_kernel(kiln_function_of(call))) {
                kiln_build_before(job, call);
                kiln_replace_and_erase(call, build_answer(job, &all, call));
            }
    }
    struct kiln_values kernels = all.len ? kiln_kernels(job) : (struct kiln_values){0};
    kiln_each(kernel, kernels)
        save_answers(job, kernel, all);
    return pass_stack_down(job) || all.len;
}
