/* Give its type to a kernel's parameter that is a plain pointer to the caller's copy, as a large one is on AArch64.
 * A vector shows it by the load in the prologue. For a struct, KilnFrontEnd.so has declared a variable of the type.
 * Needs: kernels marked, and not yet optimised.  Leaves: no KILN_TAG_PARAM annotations.
 *   define void @k(ptr %s) { call @llvm.var.annotation(%s, "kiln.param", {@like_s}) }
 *     ->  define void @k(ptr byref(%struct.S) align 4 %s)
 *
 * It is not byval, since the host's callers still pass a pointer.
 */
#include <string.h>

#include "cpu/cpu.h"
#include "ir/address.h"
#include "ir/inspect.h"
#include "passes/import/import.h"
#include "support/source_tags.h"

/* The arguments of llvm.var.annotation. */
enum { SUBJECT, TEXT, FILE_NAME, LINE, ARGUMENTS };

static void mark_copy(LLVMValueRef param, LLVMTypeRef type, unsigned align) {
    LLVMValueRef fn = LLVMGetParamParent(param);
    unsigned index = kiln_param_index(param);
    kiln_set_byref_type(fn, index, type);
    kiln_add_attribute(fn, index + 1, "align", align);
}

/* The variable that the instruction gives as an example, if it is such an annotation. */
static LLVMValueRef example_of(struct kiln_job *job, LLVMValueRef inst) {
    if (!kiln_starts_with(kiln_callee_name(inst), "llvm.var.annotation"))
        return NULL;
    const char *text = kiln_constant_string(job, LLVMGetOperand(inst, TEXT));
    LLVMValueRef holder = LLVMIsAGlobalVariable(LLVMGetOperand(inst, ARGUMENTS));
    if (!text || strcmp(text, KILN_TAG_PARAM) != 0 || !holder || LLVMIsDeclaration(holder))
        return NULL;
    return LLVMIsAGlobalVariable(LLVMGetAggregateElement(LLVMGetInitializer(holder), 0));
}

static bool read_annotations(struct kiln_job *job, LLVMValueRef kernel) {
    bool changed = false;
    struct kiln_values body = kiln_instructions(job, kernel);
    kiln_each(inst, body) {
        LLVMValueRef example = example_of(job, inst);
        if (!example)
            continue;
        if (LLVMIsAArgument(LLVMGetOperand(inst, SUBJECT)))
            mark_copy(LLVMGetOperand(inst, SUBJECT), LLVMGlobalGetValueType(example),
                      LLVMGetAlignment(example));
        LLVMInstructionEraseFromParent(inst);
        LLVMReplaceAllUsesWith(example, LLVMConstNull(LLVMTypeOf(example)));
        LLVMDeleteGlobal(example);
        changed = true;
    }
    return changed;
}

bool kiln_is_from_clang(LLVMValueRef fn) {
    return kiln_tag(fn, KILN_FUNCTION_INDEX, "stack-protector-buffer-size");
}

bool kiln_is_stored_in_local(LLVMValueRef value) {
    kiln_each_use(use, value) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsACastInst(user) || LLVMIsAShuffleVectorInst(user)
                ? kiln_is_stored_in_local(user)
                : LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) == value &&
                      LLVMIsAAllocaInst(kiln_object_of(LLVMGetOperand(user, 1))))
            return true;
    }
    return false;
}

static bool is_hosts_c(struct kiln_job *job, LLVMValueRef fn) {
    return kiln_cpu_of_triple(LLVMGetTarget(job->module)) == kiln_cpu(job) &&
           LLVMGetFunctionCallConv(fn) == LLVMCCallConv && kiln_is_from_clang(fn);
}

/* Three lanes are loaded as four. */
static LLVMValueRef value_of_load(LLVMValueRef load) {
    LLVMValueRef shuffle = LLVMIsAShuffleVectorInst(kiln_sole_early_user(load));
    return shuffle ? shuffle : load;
}

LLVMValueRef kiln_load_of_copy(struct kiln_job *job, LLVMValueRef param) {
    if (!kiln_cpu(job)->convention->points_to_copies)
        return NULL;
    LLVMValueRef load = LLVMIsALoadInst(kiln_sole_early_user(param));
    return load && kiln_size_of(job, LLVMTypeOf(load)) > kiln_cpu(job)->common_vector_bytes ? load : NULL;
}

/* The prologue keeps the address of a struct for a debugger, and never reads it. Any other pointer is used only
 * through that place. */
static bool is_struct(struct kiln_job *job, LLVMValueRef param) {
    kiln_each_use(use, param) {
        LLVMValueRef user = LLVMGetUser(use);
        LLVMValueRef home = LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) == param
                                ? kiln_param_home(job, user, &(uint64_t){0})
                                : NULL;
        if (home && kiln_sole_early_user(home) &&
            (!kiln_sole_early_user(param) || strstr(kiln_name(home), ".indirect_addr")))
            return true;
    }
    return false;
}

static bool mark_param(struct kiln_job *job, LLVMValueRef kernel, unsigned i) {
    LLVMValueRef param = LLVMGetParam(kernel, i), load = kiln_load_of_copy(job, param);
    if (!kiln_is_pointer(param) || kiln_copied_type(kernel, i))
        return false;
    if (load && kiln_is_stored_in_local(load)) {
        mark_copy(param, LLVMTypeOf(value_of_load(load)), LLVMGetAlignment(load));
        kiln_take_name(job, param, value_of_load(load));
        return true;
    }
    if (is_struct(job, param)) {
        kiln_error(job, kernel,
                   "parameter %u of kernel '%s' is a struct whose type the IR for %s does not show", i + 1,
                   kiln_name(kernel), kiln_cpu_name(kiln_cpu(job)->number));
        kiln_note(job, NULL,
                  "compile it as C with KilnFrontEnd.so, as kilncc does, or pass a pointer to the struct");
    }
    return false;
}

bool kiln_mark_params(struct kiln_job *job) {
    if (!kiln_cpu(job)->convention->points_to_copies)
        return false;
    bool changed = false;
    struct kiln_values kernels = kiln_kernels(job);
    kiln_each(kernel, kernels) {
        changed |= read_annotations(job, kernel);
        for (unsigned i = 0; is_hosts_c(job, kernel) && i < LLVMCountParams(kernel); i++)
            changed |= mark_param(job, kernel, i);
    }
    return changed;
}
