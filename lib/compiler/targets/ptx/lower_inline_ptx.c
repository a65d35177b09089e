/* Undo what x86 made of a KILN_PTX statement, and give each operand the registers of its type.
 * Needs: portable form.  Leaves: assembly as the NVPTX back end takes it.
 *   asm ".if 0 ...\0Aex2.approx.f32 $0, $1;\0A.endif", "=r,r,~{flags}"  ->  asm "ex2.approx.f32 $0, $1;",
 * "=f,f"
 */
#include <string.h>

#include <kiln/kernel.h>

#include "analysis/builtins.h"
#include "targets/ptx/ptx.h"

/* clang writes braces and bars as the marks of x86's two dialects. */
static struct kiln_text restore_text(struct kiln_job *job, const char *text, size_t size) {
    static const char marks[] = "(|)", characters[] = "{|}";
    struct kiln_text restored = {0};
    kiln_append(job->arena, &restored, "", 0);
    const char *end = text + size - strlen(KILN_PTX_END_);
    for (const char *at = text + strlen(KILN_PTX_BEGIN_); at < end; at++) {
        const char *mark = *at == '$' ? strchr(marks, at[1]) : NULL;
        kiln_append(job->arena, &restored, mark ? &characters[mark - marks] : at,
                    !mark && *at == '$' ? 2 : 1);
        at += *at == '$';
    }
    return restored;
}

static char register_class(struct kiln_job *job, LLVMValueRef call, LLVMTypeRef type) {
    if (LLVMGetTypeKind(type) == LLVMFloatTypeKind)
        return 'f';
    if (LLVMGetTypeKind(type) == LLVMDoubleTypeKind)
        return 'd';
    uint64_t size = kiln_size_of(job, type);
    if (size != 2 && size != 4 && size != 8)
        kiln_error(job, call, "an operand of KILN_PTX must have 2, 4 or 8 bytes");
    return size == 2 ? 'h' : size == 4 ? 'r' : 'l';
}

static struct kiln_text restore_constraints(struct kiln_job *job, LLVMValueRef call, char *constraints) {
    struct kiln_text restored = {0};
    kiln_append(job->arena, &restored, "", 0);
    unsigned outputs = 0, inputs = 0;
    for (char *rest, *item = strtok_r(constraints, ",", &rest); item; item = strtok_r(NULL, ",", &rest)) {
        if (*item == '~' && strcmp(item, "~{memory}") != 0)
            continue;
        char *letter = item + strspn(item, "=&");
        if (*item != '~' && (strspn(letter, "rni0123456789") != strlen(letter))) {
            kiln_error(job, call,
                       "KILN_PTX takes the constraints \"r\" and \"n\"; the type picks the register");
            break;
        }
        LLVMTypeRef type = LLVMTypeOf(call);
        if (*item == '=' && LLVMGetTypeKind(type) == LLVMStructTypeKind)
            type = LLVMStructGetTypeAtIndex(type, outputs++);
        else if (*item != '=' && *item != '~')
            type = LLVMTypeOf(LLVMGetOperand(call, inputs++));
        if (*letter == 'r')
            *letter = register_class(job, call, type);
        kiln_appendf(job->arena, &restored, "%s%s", restored.len ? "," : "", item);
    }
    return restored;
}

bool kiln_ptx_lower_inline_ptx(struct kiln_job *job) {
    bool changed = false;
    struct kiln_values instructions = kiln_all_instructions(job);
    kiln_each(call, instructions) {
        if (!kiln_is_inline_ptx(call))
            continue;
        size_t size;
        const char *source = LLVMGetInlineAsmAsmString(LLVMGetCalledValue(call), &size);
        struct kiln_text text = restore_text(job, source, size);
        source = LLVMGetInlineAsmConstraintString(LLVMGetCalledValue(call), &size);
        struct kiln_text constraints =
            restore_constraints(job, call, kiln_format(job->arena, "%.*s", (int)size, source));
        if (job->failed)
            break;
        LLVMSetOperand(call, LLVMGetNumOperands(call) - 1,
                       LLVMGetInlineAsm(LLVMGetCalledFunctionType(call), text.at, text.len, constraints.at,
                                        constraints.len, true, false, LLVMInlineAsmDialectATT, false));
        kiln_add_attribute(call, KILN_FUNCTION_INDEX, "convergent", 0); /* it may work across the warp */
        changed = true;
    }
    return changed;
}
