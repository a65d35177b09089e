#include "analysis/builtins.h"

#include <string.h>

#include <kiln/kernel.h>

#include "ir/inspect.h"

static const char *const target_functions[] = {
    "kiln_global_id",     "kiln_local_id",     "kiln_group_id",       "kiln_global_size",
    "kiln_local_size",    "kiln_num_groups",   "kiln_barrier",        "kiln_dynamic_shared",
    "kiln_global_offset", "kiln_work_dim",     "kiln_group_is_whole", "kiln_fold_if_apart",
    "kiln_log_of_launch", "kiln_leave_kernel", KILN_ACCESS_BODY,      KILN_ERRNO_FUNCTION};

bool kiln_is_target_function(const char *name) {
    return kiln_is_one_of(name, target_functions, KILN_COUNT(target_functions));
}

bool kiln_is_sanitizer_report(LLVMValueRef inst) {
    return kiln_starts_with(kiln_callee_name(inst), "__ubsan_handle_");
}

static bool calls_indirectly(LLVMValueRef fn) {
    kiln_each_instruction(inst, fn)
        if (kiln_is_indirect_call(inst))
            return true;
    return false;
}

bool kiln_may_trap(LLVMValueRef value) {
    static const char *const traps[] = {"llvm.trap", "llvm.debugtrap", "llvm.ubsantrap", "__ubsan_handle_"};
    if (!LLVMIsAFunction(value))
        return false;
    if (!LLVMIsDeclaration(value))
        return calls_indirectly(value);
    const char *name = kiln_name(value);
    bool is_fortified = kiln_starts_with(name, "__") && kiln_ends_with(name, "_chk");
    return is_fortified || kiln_starts_with_any(name, traps, KILN_COUNT(traps));
}

bool kiln_is_meeting_point(LLVMValueRef value) {
    return LLVMIsAFunction(value) && LLVMIsDeclaration(value) &&
           (strcmp(kiln_name(value), "kiln_barrier") == 0 ||
            kiln_attribute(value, KILN_FUNCTION_INDEX, "convergent"));
}

bool kiln_belongs_to_group(LLVMValueRef value) {
    if (LLVMIsAGlobalVariable(value))
        return kiln_marked_space(value) == SPACE_SHARED;
    return kiln_is_meeting_point(value) ||
           (LLVMIsDeclaration(value) && kiln_is_target_function(kiln_name(value)));
}

bool kiln_is_barrier(LLVMValueRef inst) {
    return kiln_is_call_to(inst, "kiln_barrier");
}

bool kiln_is_failure(LLVMValueRef inst) {
    return kiln_is_call_to(inst, "kiln_leave_kernel") || kiln_is_intrinsic(inst, "llvm.trap") ||
           kiln_is_intrinsic(inst, "llvm.ubsantrap") || kiln_is_intrinsic(inst, "llvm.debugtrap");
}

bool kiln_is_inline_ptx(LLVMValueRef inst) {
    LLVMValueRef assembly = kiln_inline_asm_of(inst);
    return assembly && kiln_starts_with(LLVMGetInlineAsmAsmString(assembly, &(size_t){0}), KILN_PTX_BEGIN_);
}
