#include <string.h>

#include "passes/workarounds/workarounds.h"

LLVMValueRef kiln_build_opaque(struct kiln_job *job, const char *text, const char *constraints,
                               LLVMValueRef x) {
    LLVMTypeRef value = LLVMTypeOf(x), type = LLVMFunctionType(value, &value, 1, false);
    LLVMValueRef assembly = LLVMGetInlineAsm(type, text, strlen(text), constraints, strlen(constraints),
                                             false, false, LLVMInlineAsmDialectATT, false);
    LLVMValueRef call = LLVMBuildCall2(job->builder, type, assembly, &x, 1, "");
    kiln_add_attribute(call, KILN_FUNCTION_INDEX, "memory", 0);
    return call;
}
