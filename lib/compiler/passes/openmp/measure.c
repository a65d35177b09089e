/* A function for the host that says how large a launch must be. It is the kernel's own code up to the mark, so
 * both agree; and it reads nothing but the arguments, as the device's memory may differ from the host's.
 *   kernel(n, p) { if (n > 0) { kiln.measure(n, 1, 1, 0); p[i] = ... } }
 *     ->  measure(out, args) { if (args[0] > 0) *out = {args[0], 1, 1, 0}; }
 */
#include "analysis/address_uses.h"
#include "analysis/builtins.h"
#include "ir/address.h"
#include "ir/shim_flow.h"
#include "ir/shim_legalise.h"
#include "passes/openmp/region.h"

enum { MEASURED = 4 }; /* the operands of the mark, which are the first members of kiln_omp_measures */

static LLVMValueRef copy_kernel(struct kiln_job *job, LLVMValueRef fn) {
    LLVMTypeRef pointer = kiln_pointer_type(job);
    LLVMValueRef measure = LLVMAddFunction(
        job->module, "kiln.measures",
        LLVMFunctionType(LLVMVoidTypeInContext(job->context), KILN_TYPES(pointer, pointer), false));
    kiln_build_at_end(job, LLVMAppendBasicBlockInContext(job->context, measure, ""));
    struct kiln_values args = {0};
    for (size_t i = 0; i < LLVMCountParams(fn); i++) {
        LLVMValueRef address = kiln_build_offset(job, LLVMGetParam(measure, 1), i * sizeof(uint64_t));
        kiln_push(job->arena, &args,
                  LLVMBuildLoad2(job->builder, LLVMTypeOf(LLVMGetParam(fn, i)), address, ""));
    }
    LLVMValueRef call = LLVMBuildCall2(job->builder, LLVMGlobalGetValueType(fn), fn, args.at, args.len, "");
    LLVMBuildRetVoid(job->builder);
    kiln_shim_inline_call(call);
    kiln_shim_strip_debug_info(measure);
    return measure;
}

static void end_at_mark(struct kiln_job *job, LLVMValueRef measure, bool is_exact) {
    LLVMValueRef mark = kiln_calls_in(job, measure, MEASURE_MARK).at[0];
    struct kiln_map leading = kiln_blocks_leading_to(job, KILN_VALUES(mark));
    struct kiln_values ends = {0};
    kiln_each_block(block, measure)
        if (!is_exact && !kiln_map_get(&leading, block))
            kiln_push(job->arena, &ends, kiln_first_non_phi(block));
    kiln_build_before(job, mark);
    for (size_t i = 0; i < MEASURED; i++)
        LLVMBuildStore(job->builder, kiln_build_resize(job, LLVMGetOperand(mark, i), 64),
                       kiln_build_offset(job, LLVMGetParam(measure, 0), i * sizeof(uint64_t)));
    kiln_push(job->arena, &ends, mark);
    kiln_each(end, ends)
        kiln_return_at(job, end);
    kiln_shim_remove_unreachable_blocks(measure);
}

/* A private copy of an array section only adds to the stack that the launch needs. */
static void count_array(struct kiln_job *job, LLVMValueRef measure, LLVMValueRef alloca) {
    LLVMBuilderRef builder = job->builder;
    kiln_build_before(job, alloca);
    LLVMValueRef total =
        kiln_build_offset(job, LLVMGetParam(measure, 0), offsetof(struct kiln_omp_measures, stack_bytes));
    LLVMValueRef bytes = LLVMBuildMul(builder, kiln_build_resize(job, LLVMGetOperand(alloca, 0), 64),
                                      kiln_int(job, 64, kiln_size_of(job, LLVMGetAllocatedType(alloca))), "");
    LLVMBuildStore(builder,
                   LLVMBuildAdd(builder, LLVMBuildLoad2(builder, LLVMTypeOf(bytes), total, ""), bytes, ""),
                   total);
    kiln_replace_and_erase(alloca, LLVMGetParam(measure, 0));
}

static bool concerns_only_item(struct kiln_job *job, LLVMValueRef inst) {
    static const char *const prefixes[] = {OWN_PREFIX,
                                           "__kmpc_global_thread_num",
                                           "__kmpc_push_",
                                           "__kmpc_for_static_fini",
                                           "__kmpc_dispatch_deinit",
                                           "llvm.stack"};
    if (kiln_written_address(inst))
        return !LLVMGetFirstUse(inst) && kiln_is_in_locals(job, kiln_written_address(inst));
    return kiln_is_annotation(inst) ||
           kiln_starts_with_any(kiln_callee_name(inst), prefixes, KILN_COUNT(prefixes));
}

/* A load of what is no longer stored makes the function fail the check below. So does a use of such a call. */
static void forget_item(struct kiln_job *job, LLVMValueRef measure) {
    struct kiln_values all = kiln_instructions(job, measure), arrays = {0};
    for (size_t i = all.len; i-- > 0;) {
        if (kiln_is_dynamic_alloca(all.at[i]))
            kiln_push(job->arena, &arrays, all.at[i]);
        else if (concerns_only_item(job, all.at[i]) && !LLVMGetFirstUse(all.at[i]))
            LLVMInstructionEraseFromParent(all.at[i]);
    }
    kiln_each(array, arrays)
        if (!(kiln_address_uses(job, array, NULL) & (USE_READS | USE_ESCAPES)))
            count_array(job, measure, array);
}

static bool is_plain_arithmetic(LLVMValueRef measure, LLVMValueRef inst) {
    int operands = LLVMGetNumOperands(inst) - (LLVMIsACallInst(inst) != NULL);
    for (int i = 0; i < operands; i++)
        if (LLVMIsAGlobalValue(LLVMGetOperand(inst, i)) || LLVMIsAConstantExpr(LLVMGetOperand(inst, i)))
            return false;
    if (kiln_address_of(inst)) {
        LLVMValueRef origin = kiln_origin_of(kiln_address_of(inst));
        return origin == LLVMGetParam(measure, 0) || origin == LLVMGetParam(measure, 1);
    }
    if (LLVMIsACallInst(inst))
        return LLVMIsAIntrinsicInst(inst) && kiln_is_pure_call(inst) && kiln_is_integer(LLVMTypeOf(inst));
    return !LLVMIsAFenceInst(inst) && !LLVMIsAUnreachableInst(inst);
}

LLVMValueRef kiln_add_measure(struct kiln_job *job, LLVMValueRef fn, bool is_exact) {
    LLVMValueRef measure = copy_kernel(job, fn);
    end_at_mark(job, measure, is_exact);
    kiln_shim_run_on_function(measure, "sroa,early-cse,adce");
    forget_item(job, measure);
    kiln_shim_run_on_function(measure, "adce,simplifycfg,loop(loop-deletion),adce");
    kiln_each_instruction(inst, measure)
        if (!is_plain_arithmetic(measure, inst)) {
            LLVMDeleteFunction(measure);
            return NULL;
        }
    return measure;
}
