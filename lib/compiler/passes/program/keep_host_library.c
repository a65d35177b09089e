/* The part of kiln-lower-printf for code that only the host runs. That code keeps the process's own C library, so
 * it can write to the program's files, and shares the state of rand with it.
 *   if (kiln_target() == KILN_TARGET_HOST) call @fwrite(...)  ->  call @"\01fwrite"(...)
 */
#include <kiln/abi/targets.h>
#include <kiln/kernel.h>

#include "analysis/call_targets.h"
#include "analysis/libc.h"
#include "ir/inspect.h"
#include "passes/lower/live_blocks.h"
#include "passes/program/program.h"

#define AS_ENUMERATOR(name, platform) COUNTED_##name,
enum { KILN_TARGETS(AS_ENUMERATOR) TARGETS };

static bool is_of_host(LLVMValueRef value) {
    return kiln_libc_traits(value) & KILN_LIBC_OF_HOST;
}

static LLVMValueRef declare_hosts_own(struct kiln_job *job, LLVMValueRef global) {
    const char *name = kiln_format(job->arena, KILN_HOSTS_OWN "%s", kiln_name(global));
    LLVMValueRef own = kiln_named_global(job, name);
    LLVMTypeRef type = LLVMGlobalGetValueType(global);
    return own                       ? own
           : LLVMIsAFunction(global) ? LLVMAddFunction(job->module, name, type)
                                     : LLVMAddGlobal(job->module, type, name);
}

static bool keep_in_block(struct kiln_job *job, LLVMBasicBlockRef block, bool *allocates) {
    bool changed = false;
    kiln_each_in_block(inst, block)
        *allocates |= kiln_may_allocate(inst);
    kiln_each_in_block(inst, block)
        for (int i = 0; i < LLVMGetNumOperands(inst); i++)
            if (is_of_host(LLVMGetOperand(inst, i))) {
                LLVMSetOperand(inst, i, declare_hosts_own(job, LLVMGetOperand(inst, i)));
                changed = true;
            }
    return changed;
}

/* ---- Pointers to malloc and its family ---- */

static bool is_of_heap(LLVMValueRef value) {
    return kiln_libc_traits(value) & KILN_LIBC_HEAP;
}

/* Directly, or through the variables that it names. */
static bool names_heap(struct kiln_job *job, LLVMValueRef user, struct kiln_map *seen) {
    for (int i = 0; i < LLVMGetNumOperands(user); i++) {
        LLVMValueRef operand = LLVMGetOperand(user, i);
        if (!operand || !LLVMIsAConstant(operand) || !kiln_set_add(job->arena, seen, operand))
            continue;
        if (LLVMIsAFunction(operand) ? is_of_heap(operand) : names_heap(job, operand, seen))
            return true;
    }
    return false;
}

static bool may_use_heap(struct kiln_job *job, struct kiln_values starts, struct kiln_values family) {
    struct kiln_map seen = {0};
    kiln_each(start, starts)
        kiln_each_in_block(inst, LLVMGetInstructionParent(start)) {
            if (!kiln_is_call_to(inst, KILN_MAY_CALL) && names_heap(job, inst, &seen))
                return true;
            for (size_t i = 0; kiln_is_indirect_call(inst) && i < family.len; i++)
                if (kiln_tag(family.at[i], KILN_FUNCTION_INDEX, KILN_TAG_EXPOSED) &&
                    kiln_fit_of(job, inst, family.at[i], NULL))
                    return true;
        }
    return false;
}

/* It stays the function that pointers lead to, and so keeps its address. */
static void define_as_hosts_own(struct kiln_job *job, LLVMValueRef fn) {
    LLVMValueRef own = declare_hosts_own(job, fn),
                 *args = kiln_new(job->arena, LLVMValueRef, LLVMCountParams(fn) + 1);
    LLVMGetParams(fn, args);
    LLVMSetLinkage(fn, LLVMInternalLinkage);
    kiln_set_name(fn, kiln_format(job->arena, "%s.host", kiln_name(fn)));
    kiln_build_at_end(job, LLVMAppendBasicBlockInContext(job->context, fn, ""));
    LLVMValueRef result =
        LLVMBuildCall2(job->builder, LLVMGlobalGetValueType(fn), own, args, LLVMCountParams(fn), "");
    LLVMBuildRet(job->builder, kiln_is_void(LLVMTypeOf(result)) ? NULL : result);
}

/* If only code for the host can get at them, as at a library's table of hooks, the pointers lead to glibc too. */
static bool keep_heap_pointers(struct kiln_job *job, struct kiln_values portable_starts) {
    struct kiln_values family = {0};
    kiln_each_function(fn, job->module)
        if (is_of_heap(fn) && kiln_is_address_taken(fn) && !LLVMIsFunctionVarArg(LLVMGlobalGetValueType(fn)))
            kiln_push(job->arena, &family, fn);
    if (!family.len || may_use_heap(job, portable_starts, family))
        return false;
    kiln_each(fn, family)
        define_as_hosts_own(job, fn);
    return true;
}

/* Whether each block runs on another target that is built, or would on all others. */
static const bool *find_portable(struct kiln_job *job, size_t count) {
    bool *on_built = kiln_new(job->arena, bool, count), *not_on_all = kiln_new(job->arena, bool, count);
    for (int target = KILN_TARGET_HOST + 1; target < TARGETS; target++) {
        const bool *live = kiln_find_live_blocks(job, target);
        for (size_t i = 0; i < count; i++) {
            on_built[i] |= live[i] && !(job->session->options.left_out >> target & 1);
            not_on_all[i] |= !live[i];
        }
    }
    for (size_t i = 0; i < count; i++)
        on_built[i] |= !not_on_all[i];
    return on_built;
}

bool kiln_keep_host_library(struct kiln_job *job, bool *allocates) {
    if (!kiln_calls_to(job, "kiln_target").len)
        return false;
    bool is_used = false;
    struct kiln_values globals = kiln_globals_and_functions(job);
    kiln_each(global, globals)
        is_used |= LLVMGetFirstUse(global) && is_of_host(global);
    if (!is_used)
        return false;

    struct kiln_values starts = kiln_block_starts(job);
    const bool *is_portable = find_portable(job, starts.len);
    bool changed = false;
    const bool *on_host = kiln_find_live_blocks(job, KILN_TARGET_HOST);
    struct kiln_values portable = {0};
    kiln_each_at(i, start, starts) {
        if (is_portable[i])
            kiln_push(job->arena, &portable, start);
        else if (on_host[i])
            changed |= keep_in_block(job, LLVMGetInstructionParent(start), allocates);
    }
    return keep_heap_pointers(job, portable) || changed;
}
