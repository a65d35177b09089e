/* Small helpers of the steps that lower OpenMP. */
#include "passes/openmp/kmpc.h"

#include <stdlib.h>
#include <string.h>

#include "ir/address.h"
#include <kiln/kernel.h>

enum { IDENT_SOURCE = 4 }; /* the member of ident_t that points to ";file;function;line;column;;" */

struct kiln_values kiln_calls_in(struct kiln_job *job, LLVMValueRef fn, const char *prefix) {
    struct kiln_values calls = {0};
    kiln_each_instruction(inst, fn)
        if (kiln_starts_with(kiln_callee_name(inst), prefix))
            kiln_push(job->arena, &calls, inst);
    return calls;
}

unsigned kiln_directive_line(struct kiln_job *job, LLVMValueRef call) {
    LLVMValueRef ident = LLVMIsAGlobalVariable(LLVMGetOperand(call, 0));
    const char *text =
        ident ? kiln_constant_string(job, LLVMGetAggregateElement(LLVMGetInitializer(ident), IDENT_SOURCE))
              : NULL;
    const char *field = text ? text + strlen(text) : NULL;
    for (int separators = 0; field && field > text && separators < 4;) /* a file's name may hold more */
        separators += *--field == ';';
    return field ? strtoul(field + 1, NULL, 10) : 0;
}

LLVMValueRef kiln_build_action(struct kiln_job *job, const char *name, const LLVMValueRef *args,
                               size_t count) {
    return kiln_build_call(job, name, LLVMVoidTypeInContext(job->context), args, count);
}

LLVMValueRef kiln_build_question(struct kiln_job *job, const char *name) {
    return kiln_build_call(job, name, kiln_int_type(job, 32), NULL, 0);
}

LLVMValueRef kiln_build_id(struct kiln_job *job, const char *name, unsigned dimension, unsigned bits) {
    LLVMValueRef id =
        kiln_build_call(job, name, kiln_int_type(job, 64), KILN_VALUES(kiln_int(job, 32, dimension)));
    /* As <kiln/kernel.h> declares them. */
    kiln_add_attribute(kiln_callee(id), KILN_FUNCTION_INDEX, "memory", 0);
    kiln_add_attribute(kiln_callee(id), KILN_FUNCTION_INDEX, "nounwind", 0);
    kiln_add_attribute(kiln_callee(id), KILN_FUNCTION_INDEX, "willreturn", 0);
    return kiln_build_resize(job, id, bits);
}

LLVMValueRef kiln_build_is_host(struct kiln_job *job) {
    return LLVMBuildICmp(job->builder, LLVMIntEQ, kiln_build_question(job, "kiln_library_target"),
                         kiln_int(job, 32, KILN_TARGET_HOST), "");
}

LLVMValueRef kiln_add_local(struct kiln_job *job, LLVMValueRef fn, LLVMTypeRef type) {
    kiln_build_at_start(job, fn);
    return LLVMBuildAlloca(job->builder, type, "");
}

LLVMValueRef kiln_add_shared(struct kiln_job *job, LLVMTypeRef type, unsigned align, const char *name) {
    LLVMValueRef variable = LLVMAddGlobal(job->module, type, kiln_format(job->arena, "team.%s", name));
    LLVMSetLinkage(variable, LLVMInternalLinkage);
    LLVMSetInitializer(variable, LLVMGetUndef(type));
    LLVMSetAlignment(variable, align);
    kiln_mark_space(variable, SPACE_SHARED);
    return variable;
}

void kiln_replace_terminator(struct kiln_job *job, LLVMBasicBlockRef block, LLVMBasicBlockRef target) {
    LLVMValueRef old = LLVMGetBasicBlockTerminator(block);
    kiln_build_before(job, old);
    LLVMBuildBr(job->builder, target);
    LLVMInstructionEraseFromParent(old);
}

bool kiln_is_in_locals(struct kiln_job *job, LLVMValueRef pointer) {
    struct kiln_values sources = kiln_sources_of(job, pointer);
    kiln_each(source, sources)
        if (!LLVMIsAAllocaInst(source))
            return false;
    return true;
}
