/* Remove the reports of -fsanitize=undefined where there is no sanitizer to make them: on the GPUs.
 * Needs: nothing.  Leaves: calls of its handlers only on the host.
 *   call void @__ubsan_handle_add_overflow(...)  ->  nothing
 */

#include "analysis/builtins.h"
#include "ir/inspect.h"
#include "passes/lower/lower.h"

/* -fsanitize=function looks for this number just before the code that a pointer leads to. In a kernel a
 * function pointer is not an address. */
static bool is_signature_test(struct kiln_job *job, LLVMValueRef inst) {
    return LLVMIsAICmpInst(inst) && LLVMGetOperand(inst, 1) == kiln_int(job, 32, 0xc105cafe) &&
           LLVMIsALoadInst(LLVMGetOperand(inst, 0)) && kiln_metadata(job, inst, "nosanitize");
}

bool kiln_lower_sanitizers(struct kiln_job *job) {
    bool changed = false;
    struct kiln_values all = kiln_all_instructions(job);
    kiln_each(inst, all) {
        if (is_signature_test(job, inst)) {
            LLVMValueRef load = LLVMGetOperand(inst, 0);
            kiln_replace_and_erase(inst, kiln_int(job, 1, false));
            kiln_replace_and_erase(load, LLVMGetPoison(LLVMTypeOf(load)));
            changed = true;
        } else if (kiln_is_call_to(inst, "__asan_handle_no_return")) {
            /* It prepares for a longjmp, but a failed assertion returns from its kernel. */
            LLVMInstructionEraseFromParent(inst);
            changed = true;
        } else if (kiln_is_sanitizer_report(inst) && !job->target->runs_in_process) {
            kiln_build_before(job, inst);
            if (LLVMIsAUnreachableInst(LLVMGetNextInstruction(inst)))
                kiln_build_intrinsic(job, "llvm.trap", NULL, 0, NULL, 0);
            LLVMInstructionEraseFromParent(inst);
            changed = true;
        }
    }
    return changed;
}
