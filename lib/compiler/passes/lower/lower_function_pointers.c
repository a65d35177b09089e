/* Turn calls through pointers into direct calls, since OpenCL has no others and GPUs inline everything.
 * Needs: locals in SSA form.  Leaves: a number in place of each function's address, and the calls whose
 * target the host supplies, for the checks to refuse.
 *   call %f(%x)  ->  switch %f [1: call @square(%x), 2: call @negate(%x)], else trap
 */
#include "analysis/points_to.h"
#include "analysis/variable_list.h"
#include "ir/inspect.h"
#include "passes/lower/lower.h"

enum { MOST_SPECIALISATIONS = 4096 };

/* A copy of a function for one callback. */
struct specialisation {
    LLVMValueRef callback, copy;
    unsigned param;
    struct specialisation *next;
};

struct site {
    LLVMValueRef call;
    struct kiln_values targets;
};

/* The analysis does not tell callers apart. With one qsort for all comparisons, each call would seem to reach
 * all of them, and a comparison that itself sorts would seem recursive. */
static void specialise_for_callbacks(struct kiln_job *job) {
    struct kiln_map copies = {0};
    struct kiln_values work = kiln_all_instructions(job);
    size_t count = 0;
    kiln_each(call, work) {
        for (unsigned i = 0; kiln_callee(call) && i < LLVMGetNumArgOperands(call); i++) {
            LLVMValueRef fn = kiln_callee(call), callback = LLVMIsAFunction(LLVMGetOperand(call, i));
            if (!callback || LLVMIsDeclaration(fn) || kiln_is_kernel(fn) || i >= LLVMCountParams(fn) ||
                LLVMGetCalledFunctionType(call) != LLVMGlobalGetValueType(fn))
                continue;
            struct specialisation *found = kiln_map_get(&copies, fn);
            while (found && (found->callback != callback || found->param != i))
                found = found->next;
            if (!found && count++ >= MOST_SPECIALISATIONS)
                return;
            if (!found) {
                found = kiln_new(job->arena, struct specialisation, 1);
                *found = (struct specialisation){callback, kiln_shim_clone_function(fn, kiln_name(fn)), i,
                                                 kiln_map_get(&copies, fn)};
                kiln_map_put(job->arena, &copies, fn, found);
                LLVMReplaceAllUsesWith(LLVMGetParam(found->copy, i), callback);
                kiln_each_instruction(inst, found->copy)
                    kiln_push(job->arena, &work, inst);
            }
            LLVMSetOperand(call, LLVMGetNumOperands(call) - 1, found->copy);
            LLVMSetOperand(call, i, LLVMConstNull(LLVMTypeOf(callback)));
            kiln_remove_attribute(call, 1 + i, "nonnull");
            kiln_remove_attribute(found->copy, 1 + i, "nonnull");
        }
    }
}

/* False if the pointer may come from the host, where functions have other addresses. */
static bool find_targets(struct kiln_job *job, struct kiln_points_to *analysis, struct kiln_values taken,
                         LLVMValueRef call, struct kiln_values *targets) {
    struct kiln_pointees pointees = kiln_pointees_of(analysis, LLVMGetCalledValue(call));
    struct kiln_map possible = {0};
    kiln_each(object, pointees.objects)
        if (LLVMIsAFunction(object))
            kiln_set_add(job->arena, &possible, object);
    bool any_escaped = false;
    kiln_each(fn, taken) {
        if (LLVMGlobalGetValueType(fn) != LLVMGetCalledFunctionType(call))
            continue;
        bool escaped = pointees.unknown && kiln_escape_of(analysis, fn);
        any_escaped |= escaped;
        if (escaped || kiln_map_get(&possible, fn))
            kiln_push(job->arena, targets, fn);
    }
    return !pointees.from_launch && pointees.unknown == any_escaped && (targets->len || !possible.len);
}

/* On the host, kernels use the program's variables as they are, so what those point to keeps its address. */
static LLVMValueRef host_address(struct kiln_job *job, LLVMValueRef fn) {
    const struct kiln_listed *entry = job->target->runs_in_process ? kiln_listed(job, fn) : NULL;
    return entry && entry->symbol ? kiln_declare_original(job, entry, fn) : NULL;
}

static LLVMValueRef build_number(struct kiln_job *job, LLVMValueRef pointer, struct kiln_values targets,
                                 const struct kiln_map *numbers) {
    LLVMValueRef number = kiln_build_address_bits(job, pointer);
    kiln_each(fn, targets) {
        LLVMValueRef address = host_address(job, fn);
        if (address)
            number =
                LLVMBuildSelect(job->builder, LLVMBuildICmp(job->builder, LLVMIntEQ, pointer, address, ""),
                                kiln_map_get(numbers, fn), number, "");
    }
    return number;
}

static void dispatch(struct kiln_job *job, LLVMValueRef call, struct kiln_values targets,
                     const struct kiln_map *numbers) {
    LLVMBuilderRef b = job->builder;
    LLVMBasicBlockRef before = LLVMGetInstructionParent(call), after = kiln_shim_split_block(call, "called");
    LLVMBasicBlockRef invalid = LLVMInsertBasicBlockInContext(job->context, after, "invalid");
    LLVMValueRef placeholder = LLVMGetBasicBlockTerminator(before);
    kiln_build_before(job, call);
    LLVMValueRef result = LLVMGetFirstUse(call) ? LLVMBuildPhi(b, LLVMTypeOf(call), "") : NULL;
    LLVMPositionBuilderBefore(b, placeholder);
    LLVMValueRef number = build_number(job, LLVMGetCalledValue(call), targets, numbers);
    LLVMValueRef choice = LLVMBuildSwitch(b, number, invalid, targets.len);
    LLVMInstructionEraseFromParent(placeholder);
    kiln_each(fn, targets) {
        LLVMBasicBlockRef block = LLVMInsertBasicBlockInContext(job->context, invalid, "target");
        LLVMAddCase(choice, kiln_map_get(numbers, fn), block);
        LLVMPositionBuilderAtEnd(b, block);
        LLVMValueRef direct = LLVMInstructionClone(call);
        LLVMSetOperand(direct, LLVMGetNumOperands(direct) - 1, fn);
        LLVMInsertIntoBuilder(b, direct);
        LLVMBuildBr(b, after);
        if (result)
            LLVMAddIncoming(result, &direct, &block, 1);
    }
    LLVMPositionBuilderAtEnd(b, invalid);
    kiln_build_intrinsic(job, "llvm.trap", NULL, 0, NULL, 0);
    LLVMBuildUnreachable(b);
    kiln_replace_and_erase(call, result);
}

static void refuse_host_comparison(struct kiln_job *job, struct kiln_points_to *analysis,
                                   LLVMValueRef compare) {
    for (unsigned side = 0; side < 2; side++) {
        LLVMValueRef fn = LLVMIsAFunction(LLVMGetOperand(compare, side));
        if (!fn || !kiln_pointees_of(analysis, LLVMGetOperand(compare, !side)).from_launch)
            continue;
        kiln_error(job, compare, "a pointer from the host cannot be compared with the function '%s'",
                   kiln_name(fn));
        kiln_note_call_chain(job, compare);
        kiln_note(job, NULL, "a function has another address on the device; pass a number instead");
    }
}

static void replace_address(struct kiln_job *job, LLVMValueRef fn, LLVMValueRef number) {
    LLVMValueRef address = host_address(job, fn);
    if (address == fn)
        return;
    struct kiln_values users = kiln_users(job, fn), calls = {0};
    kiln_each(user, users)
        if (kiln_callee(user) == fn)
            kiln_push(job->arena, &calls, user);
    LLVMReplaceAllUsesWith(fn, address ? address : LLVMConstIntToPtr(number, LLVMTypeOf(fn)));
    kiln_each(call, calls)
        LLVMSetOperand(call, LLVMGetNumOperands(call) - 1, fn);
}

static struct kiln_values address_taken(struct kiln_job *job) {
    struct kiln_values taken = {0};
    kiln_each_function(fn, job->module) {
        kiln_shim_remove_dead_constant_users(fn);
        if (kiln_is_address_taken(fn))
            kiln_push(job->arena, &taken, fn);
    }
    return taken;
}

bool kiln_lower_function_pointers(struct kiln_job *job) {
    struct kiln_values taken = address_taken(job);
    bool any = taken.len;
    struct kiln_values all = kiln_all_instructions(job);
    kiln_each(inst, all)
        any |= kiln_is_indirect_call(inst);
    if (!any)
        return false;
    specialise_for_callbacks(job);
    kiln_run_llvm(job, "globaldce");

    taken = address_taken(job);
    struct kiln_map numbers = {0};
    for (size_t i = 0; i < taken.len;
         i++) { /* spaced as aligned addresses are, for code that tags pointers */
        const struct kiln_listed *entry = kiln_listed(job, taken.at[i]);
        kiln_map_put(job->arena, &numbers, taken.at[i],
                     kiln_int(job, 64, entry ? kiln_function_number(entry->index) : 16 * (i + 1)));
    }
    struct kiln_values changing = {0};
    kiln_each_global(global, job->module)
        if (!LLVMIsGlobalConstant(global) && kiln_listed(job, global))
            kiln_push(job->arena, &changing, global);
    struct kiln_points_to *analysis = kiln_analyse_pointers(job, changing);
    struct KILN_LIST(struct site) sites = {0};
    all = kiln_all_instructions(job);
    kiln_each(inst, all) {
        struct kiln_values targets = {0};
        if (LLVMIsAICmpInst(inst))
            refuse_host_comparison(job, analysis, inst);
        if (kiln_is_indirect_call(inst) && find_targets(job, analysis, taken, inst, &targets))
            kiln_push(job->arena, &sites, (struct site){inst, targets});
    }
    kiln_each(site, sites)
        dispatch(job, site.call, site.targets, &numbers);
    kiln_each(fn, taken)
        replace_address(job, fn, kiln_map_get(&numbers, fn));
    kiln_lower_math(job);
    kiln_protect_barriers(job); /* the new calls may lead to one */
    kiln_simplify(job);
    return true;
}
