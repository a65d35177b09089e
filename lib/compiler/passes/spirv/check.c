/* Report whatever SPIR-V cannot hold, while source lines are still known. The translator would abort, or leave a
 * function for the driver to miss.
 * Needs: all the lowering done.
 */
#include <string.h>

#include "ir/inspect.h"
#include "passes/spirv/spirv.h"

static bool is_supported_type(LLVMTypeRef type) {
    switch (LLVMGetTypeKind(type)) {
    case LLVMVoidTypeKind:
    case LLVMLabelTypeKind:
    case LLVMPointerTypeKind:
    case LLVMMetadataTypeKind:
        return true;
    case LLVMStructTypeKind:
        for (unsigned i = 0; i < kiln_member_count(type); i++)
            if (!is_supported_type(kiln_member_type(type, i)))
                return false;
        return true;
    default:
        return kiln_spirv_is_number(type) || kiln_spirv_is_vector(type) || kiln_int_bits(type) == 1;
    }
}

static const char *type_fault(struct kiln_job *job, LLVMValueRef value) {
    if (is_supported_type(LLVMTypeOf(value)))
        return NULL;
    char *name = LLVMPrintTypeToString(LLVMTypeOf(value));
    const char *fault =
        kiln_format(job->arena, "has no type like '%s'", strcmp(name, "x86_fp80") ? name : "long double");
    LLVMDisposeMessage(name);
    return fault;
}

/* The translator knows mangled names, and Vulkan's writer has its own. */
static bool is_instruction(const char *name) {
    return kiln_starts_with(name, "_Z") || kiln_starts_with(name, "kiln.");
}

static const char *call_fault(struct kiln_job *job, LLVMValueRef call) {
    LLVMValueRef callee = kiln_callee(call);
    if (!callee)
        return kiln_inline_asm_of(call) ? "has no inline assembly" : "cannot call through a pointer";
    if (!LLVMIsDeclaration(callee) || is_instruction(kiln_name(callee)) || LLVMIsAMemCpyInst(call) ||
        kiln_spirv_has_instruction(job, call, kiln_intrinsic_name(job, call)) ||
        LLVMIsADbgInfoIntrinsic(call))
        return NULL;
    return kiln_format(job->arena, "has no definition of '%s'", kiln_name(callee));
}

static const char *fault_of(struct kiln_job *job, LLVMValueRef inst) {
    switch (kiln_opcode(inst)) {
    case LLVMAlloca:
        return LLVMIsAConstantInt(LLVMGetOperand(inst, 0)) ? NULL : "has no arrays of variable length";
    case LLVMIndirectBr:
        return "has no computed goto";
    case LLVMVAArg:
        return "has no variable argument lists";
    case LLVMInvoke:
    case LLVMCallBr:
    case LLVMResume:
    case LLVMLandingPad:
        return "has no exceptions or asm goto";
    default:
        break;
    }
    bool call = LLVMIsACallInst(inst);
    const char *fault = call ? call_fault(job, inst) : NULL;
    fault = fault ? fault : type_fault(job, inst);
    for (int i = 0; !fault && i < LLVMGetNumOperands(inst) - call; i++) {
        LLVMValueRef operand = LLVMGetOperand(inst, i);
        fault = LLVMIsAFunction(operand) || LLVMIsABlockAddress(operand) ? "has no pointers to code"
                                                                         : type_fault(job, operand);
    }
    return fault;
}

bool kiln_spirv_check(struct kiln_job *job) {
    kiln_each_function(fn, job->module) {
        const char *previous = "";
        kiln_each_instruction(inst, fn) {
            const char *fault = fault_of(job, inst);
            if (!fault || !strcmp(fault, previous))
                continue;
            kiln_error(job, inst, "%s %s", job->target->title, fault);
            kiln_note_call_chain(job, inst);
            previous = fault;
        }
    }
    return false;
}
