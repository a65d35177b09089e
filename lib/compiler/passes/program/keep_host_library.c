/* The part of kiln-lower-printf for code that only the host runs. That code keeps the process's own C library, so
 * it can write to the program's files, and shares the state of rand with it.
 *   if (kiln_target() == KILN_TARGET_HOST) call @fwrite(...)  ->  call @"\01fwrite"(...)
 */
#include <kiln/abi/targets.h>
#include <kiln/kernel.h>

#include "analysis/libc.h"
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
    bool *only_host = kiln_find_live_blocks(job, KILN_TARGET_HOST), changed = false;
    for (int target = KILN_TARGET_HOST + 1; target < TARGETS; target++) {
        const bool *live = kiln_find_live_blocks(job, target);
        for (size_t i = 0; i < starts.len; i++)
            only_host[i] &= !live[i];
    }
    for (size_t i = 0; i < starts.len; i++)
        changed |= only_host[i] && keep_in_block(job, LLVMGetInstructionParent(starts.at[i]), allocates);
    return changed;
}
