/* Refuse what a GPU cannot run. Every fault is reported, with the calls that lead to it and a way out.
 * A call that is marked as indirect is left to kiln-defer-refusals, with all that only such calls lead to.
 * Needs: unreachable code removed, and calls not yet inlined.  Leaves: the module as it was.
 *   call ptr @fopen(...)  ->  error: 'fopen' has no device definition
 */
#include "passes/check/check.h"
#include "analysis/call_targets.h"
#include "passes/check/refusals.h"

static void report(struct kiln_job *job, LLVMValueRef inst, struct kiln_refusal refusal) {
    kiln_error(job, refusal.variable ? refusal.variable : inst, "%s", refusal.problem);
    if (refusal.variable)
        kiln_note(job, inst, "'%s' is used here", kiln_source_name(job, refusal.variable));
    kiln_note_call_chain(job, inst);
    kiln_note(job, NULL, "%s", refusal.way_out);
    if (refusal.more)
        kiln_note(job, NULL, "%s", refusal.more);
}

struct walk {
    struct kiln_map entered, constants;
};

/* A variable is reported once, and long double once for each function. */
static void check_function(struct kiln_job *job, LLVMValueRef fn, struct walk *walk) {
    kiln_set_add(job->arena, &walk->entered, fn);
    unsigned long_doubles = 0;
    kiln_each_instruction(inst, fn) {
        if (kiln_is_marked_indirect(job, inst))
            continue;
        struct kiln_refusal refusal = kiln_refusal_of(job, inst);
        if (refusal.problem && !(kiln_uses_long_double(inst) && long_doubles++))
            report(job, inst, refusal);
        struct kiln_refusals others = kiln_refused_operands(job, inst, &walk->constants);
        kiln_each(other, others)
            report(job, inst, other);

        LLVMValueRef callee = kiln_callee(inst);
        if (callee && !kiln_map_get(&walk->entered, callee))
            check_function(job, callee, walk);
    }
}

static void check_signature(struct kiln_job *job, LLVMValueRef kernel) {
    const char *name = kiln_name(kernel);
    LLVMTypeRef type = LLVMGlobalGetValueType(kernel);
    if (!kiln_is_void(LLVMGetReturnType(type)) || kiln_attribute(kernel, 1, "sret")) {
        kiln_error(job, kernel, "kernel '%s' must return void", name);
        kiln_note(job, NULL, "store the result through a pointer parameter");
    }
    if (LLVMIsFunctionVarArg(type)) {
        kiln_error(job, kernel, "kernel '%s' cannot be variadic", name);
        kiln_note(job, NULL, "give it a fixed list of parameters, or pass an array");
    }
    struct kiln_signature signature = kiln_signature_of(job, kernel);
    for (unsigned i = 0; i < signature.count; i++) {
        if (kiln_is_long_double(LLVMGetParam(kernel, i)))
            kiln_error(job, kernel, "parameter %u of kernel '%s' is a long double; use double", i + 1, name);
        if (signature.params[i].align > KILN_MAX_ALIGN)
            kiln_error(job, kernel,
                       "parameter %u of kernel '%s' is aligned to %u bytes, over the limit of %d", i + 1,
                       name, signature.params[i].align, KILN_MAX_ALIGN);
    }
    if (signature.size > KILN_MAX_ARGS_SIZE) {
        kiln_error(job, kernel, "the parameters of kernel '%s' take %u bytes, over the limit of %d", name,
                   signature.size, KILN_MAX_ARGS_SIZE);
        kiln_note(job, NULL, "copy large data to memory from kiln_alloc, and pass a pointer");
    }
}

static void check_group(struct kiln_job *job, LLVMValueRef kernel) {
    uint32_t size[3];
    kiln_group_size(kernel, KILN_TAG_REQD, size);
    if ((double)size[0] * size[1] * size[2] > KILN_MAX_GROUP_SIZE)
        kiln_error(job, kernel,
                   "kernel '%s' requires groups of %u x %u x %u work-items, over the limit of %d",
                   kiln_name(kernel), size[0], size[1], size[2], KILN_MAX_GROUP_SIZE);
    unsigned long long shared = kiln_shared_bytes(job, kernel);
    if (shared > KILN_MAX_STATIC_SHARED) {
        kiln_error(job, kernel, "kernel '%s' uses %llu bytes of shared memory, over the limit of %d",
                   kiln_name(kernel), shared, KILN_MAX_STATIC_SHARED);
        kiln_note(job, NULL,
                  "use smaller tiles, or kiln_dynamic_shared(), which may be as large as the device allows");
    }
}

bool kiln_check(struct kiln_job *job) {
    struct walk walk = {0};
    struct kiln_values kernels = kiln_kernels(job);
    kiln_each(kernel, kernels) {
        check_signature(job, kernel);
        check_group(job, kernel);
        check_function(job, kernel, &walk);
    }
    return false;
}
