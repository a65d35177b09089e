/* A GPU does an atomic operation on one or two bytes as one on the aligned word that holds them. Give each
 * variable whole words, so that such a word never reaches outside it.
 * Needs: nothing.  Leaves: in a module with such an operation, only writable variables of whole, aligned words.
 *   @counts = global [3 x i16], align 2  ->  @counts = global <{[3 x i16], [2 x i8]}>, align 4
 */
#include "ir/inspect.h"
#include "passes/legalise/alignment.h"
#include "passes/legalise/legalise.h"

enum { WORD = 4 };

static bool is_short_atomic(struct kiln_job *job, LLVMValueRef inst) {
    return kiln_is_atomic_access(inst) && kiln_size_of(job, kiln_access_type(inst)) < WORD;
}

static void pad_global(struct kiln_job *job, LLVMValueRef global) {
    LLVMTypeRef type = LLVMGlobalGetValueType(global);
    unsigned align = LLVMPreferredAlignmentOfGlobal(LLVMGetModuleDataLayout(job->module), global);
    LLVMSetAlignment(global, align < WORD ? WORD : align);
    uint64_t missing = -kiln_size_of(job, type) % WORD;
    if (!missing)
        return;
    LLVMTypeRef padding = LLVMArrayType2(kiln_int_type(job, 8), missing);
    LLVMValueRef value = LLVMGetInitializer(global);
    LLVMValueRef filler = LLVMIsUndef(value) ? LLVMGetUndef(padding) : LLVMConstNull(padding);
    kiln_replace_variable(job, global,
                          LLVMConstStructInContext(job->context, KILN_VALUES(value, filler), true));
}

static void pad_local(struct kiln_job *job, LLVMValueRef alloca) {
    uint64_t size = kiln_alloca_size(job, alloca);
    unsigned align = LLVMGetAlignment(alloca);
    if (size % WORD == 0 && align >= WORD)
        return;
    kiln_build_before(job, alloca);
    LLVMTypeRef words = LLVMArrayType2(kiln_int_type(job, 8 * WORD), kiln_round_up(size, WORD) / WORD);
    LLVMValueRef padded = LLVMBuildAlloca(job->builder, words, "");
    LLVMSetAlignment(padded, align < WORD ? WORD : align);
    kiln_replace_and_erase(alloca, padded);
}

bool kiln_pad_variables(struct kiln_job *job) {
    bool needed = false;
    struct kiln_values all = kiln_all_instructions(job), globals = kiln_globals(job);
    kiln_each(inst, all)
        needed |= is_short_atomic(job, inst);
    if (!needed)
        return false;
    kiln_each(global, globals)
        if (!LLVMIsDeclaration(global) && !LLVMIsGlobalConstant(global))
            pad_global(job, global);
    kiln_each(inst, all)
        if (LLVMIsAAllocaInst(inst))
            pad_local(job, inst);
    return true;
}
