#include "passes/workarounds/workarounds.h"

#include <limits.h>
#include <string.h>

#include <llvm/Config/llvm-config.h>

enum { ONWARDS = INT_MAX };

static bool serves_this_llvm(int first, int last) {
    return first <= LLVM_VERSION_MAJOR && LLVM_VERSION_MAJOR <= last;
}

#define KILN_WORKAROUND(name, first, last, reports)                     \
    bool kiln_work_around_##name(struct kiln_job *job) {                \
        return serves_this_llvm(first, last) && kiln_avoid_##name(job); \
    }
#include "passes/workarounds/workarounds.def"

LLVMValueRef kiln_build_opaque(struct kiln_job *job, const char *text, const char *constraints,
                               LLVMValueRef x) {
    LLVMTypeRef value = LLVMTypeOf(x), type = LLVMFunctionType(value, &value, 1, false);
    LLVMValueRef assembly = LLVMGetInlineAsm(type, text, strlen(text), constraints, strlen(constraints),
                                             false, false, LLVMInlineAsmDialectATT, false);
    LLVMValueRef call = LLVMBuildCall2(job->builder, type, assembly, &x, 1, "");
    kiln_add_attribute(call, KILN_FUNCTION_INDEX, "memory", 0);
    return call;
}
