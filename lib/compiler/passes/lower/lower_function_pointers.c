/* Turn calls through pointers into direct calls, since OpenCL has no others and GPUs inline everything.
 * Needs: kiln-reach-targets, and locals in SSA form.  Leaves: no address of a function. A listed variable
 * stands for one that the host has too, and a number for any other.
 *   call %f(%x)  ->  switch %f [1: call @square(%x), 2: call @negate(%x)], else fail
 */
#include <string.h>

#include "analysis/call_targets.h"
#include "analysis/variable_list.h"
#include "ir/inspect.h"
#include "passes/lower/lower.h"
#include "passes/lower/pointers.h"

/* More targets than this stay calls: inlined, they would make one function that is slow to compile. */
enum { MOST_INLINED_TARGETS = 64 };

struct lowering {
    struct kiln_job *job;
    struct kiln_map numbers,
        addresses; /* of each function whose address is taken; the host's, if it has one */
    LLVMValueRef directory;
};

static void choose_addresses(struct lowering *lowering, struct kiln_values taken) {
    struct kiln_job *job = lowering->job;
    kiln_each_at(i, fn, taken) {
        const struct kiln_listed *entry = kiln_listed(job, fn);
        /* Spaced as aligned addresses are, for code that tags pointers. */
        kiln_map_put(job->arena, &lowering->numbers, fn,
                     kiln_int(job, 64, entry ? kiln_function_number(entry->index) : 16 * (i + 1)));
        if (entry && entry->symbol)
            kiln_map_put(
                job->arena, &lowering->addresses, fn,
                kiln_declare_listed(job, entry, kiln_format(job->arena, "%s.address", kiln_name(fn))));
    }
}

static void replace_address(struct lowering *lowering, LLVMValueRef fn) {
    LLVMValueRef address = kiln_map_get(&lowering->addresses, fn);
    struct kiln_values users = kiln_users(lowering->job, fn), kept = {0};
    kiln_each(user, users)
        if (kiln_callee(user) == fn || LLVMIsAGlobalIFunc(user) || LLVMIsAFunction(user))
            kiln_push(lowering->job->arena, &kept, user);
    LLVMReplaceAllUsesWith(
        fn, address ? address : LLVMConstIntToPtr(kiln_map_get(&lowering->numbers, fn), LLVMTypeOf(fn)));
    kiln_each(user, kept) {
        if (LLVMIsAGlobalIFunc(user))
            LLVMSetGlobalIFuncResolver(user, fn);
        else if (LLVMIsAFunction(user))
            LLVMSetPersonalityFn(user, fn);
        else
            LLVMSetOperand(user, LLVMGetNumOperands(user) - 1, fn);
    }
}

/* ---- One call ---- */

static LLVMValueRef build_search(struct lowering *lowering, LLVMValueRef bits) {
    struct kiln_job *job = lowering->job;
    const struct kiln_listed *entry = job->session->variables->directory;
    if (!lowering->directory)
        lowering->directory = kiln_declare_listed(job, entry, "directory");
    return kiln_build_call(job, "kiln_number_of_function", LLVMTypeOf(bits),
                           KILN_VALUES(lowering->directory,
                                       kiln_int(job, 64, entry->size / sizeof(struct kiln_function_row)),
                                       bits));
}

static LLVMValueRef build_number(struct lowering *lowering, LLVMValueRef pointer,
                                 struct kiln_values targets) {
    struct kiln_job *job = lowering->job;
    struct kiln_values hosts = {0};
    kiln_each(fn, targets)
        if (kiln_map_get(&lowering->addresses, fn))
            kiln_push(job->arena, &hosts, fn);
    LLVMValueRef number = kiln_build_address_bits(job, pointer);
    if (hosts.len > KILN_FEW_FUNCTIONS)
        return build_search(lowering, number);
    kiln_each(fn, hosts) {
        LLVMValueRef address = kiln_map_get(&lowering->addresses, fn);
        number = LLVMBuildSelect(job->builder, LLVMBuildICmp(job->builder, LLVMIntEQ, pointer, address, ""),
                                 kiln_map_get(&lowering->numbers, fn), number, "");
    }
    return number;
}

static LLVMValueRef build_place(struct kiln_job *job, LLVMValueRef call) {
    return LLVMBuildGlobalStringPtr(job->builder, kiln_place_text(job, call), "place");
}

static void build_failure(struct kiln_job *job, LLVMValueRef pointer, LLVMValueRef place) {
    if (job->session->options.for_runtime)
        kiln_build_call(job, "kiln_fail_call", LLVMVoidTypeInContext(job->context),
                        KILN_VALUES(place, kiln_build_address_bits(job, pointer)));
    else
        kiln_build_intrinsic(job, "llvm.trap", NULL, 0, NULL, 0);
    LLVMBuildUnreachable(job->builder);
}

static void dispatch(struct lowering *lowering, LLVMValueRef call, struct kiln_values targets,
                     LLVMValueRef place) {
    struct kiln_job *job = lowering->job;
    LLVMBuilderRef b = job->builder;
    LLVMBasicBlockRef before = LLVMGetInstructionParent(call), after = kiln_shim_split_block(call, "called");
    LLVMBasicBlockRef invalid = LLVMInsertBasicBlockInContext(job->context, after, "invalid");
    LLVMValueRef placeholder = LLVMGetBasicBlockTerminator(before), pointer = LLVMGetCalledValue(call);
    kiln_build_before(job, call);
    LLVMValueRef result = LLVMGetFirstUse(call) && targets.len ? LLVMBuildPhi(b, LLVMTypeOf(call), "") : NULL;
    LLVMPositionBuilderBefore(b, placeholder);
    LLVMValueRef choice = LLVMBuildSwitch(b, build_number(lowering, pointer, targets), invalid, targets.len);
    LLVMInstructionEraseFromParent(placeholder);
    kiln_mark_indirect(job, call, true);
    kiln_each(fn, targets) {
        LLVMBasicBlockRef block = LLVMInsertBasicBlockInContext(job->context, invalid, "target");
        LLVMAddCase(choice, kiln_map_get(&lowering->numbers, fn), block);
        LLVMPositionBuilderAtEnd(b, block);
        LLVMValueRef direct = LLVMInstructionClone(call);
        LLVMSetOperand(direct, LLVMGetNumOperands(direct) - 1, fn);
        LLVMInsertIntoBuilder(b, direct);
        LLVMBuildBr(b, after);
        if (result)
            LLVMAddIncoming(result, &direct, &block, 1);
    }
    LLVMPositionBuilderAtEnd(b, invalid);
    build_failure(job, pointer, place);
    kiln_replace_and_erase(call, result || !LLVMGetFirstUse(call) ? result : LLVMGetPoison(LLVMTypeOf(call)));
}

/* ---- Calls that share their choice, so that the code grows with calls plus targets ---- */

static LLVMValueRef build_passing_call(struct kiln_job *job, LLVMValueRef model, LLVMTypeRef type,
                                       LLVMValueRef callee, LLVMValueRef *args, unsigned count) {
    LLVMValueRef call = LLVMBuildCall2(job->builder, type, callee, args, count, "");
    for (unsigned i = 0; i < LLVMGetNumArgOperands(model); i++)
        kiln_copy_passing(model, i, call, i);
    return call;
}

/* It takes the call's arguments, the pointer, and the call's place. */
static LLVMValueRef add_dispatcher(struct lowering *lowering, struct kiln_call_site site) {
    struct kiln_job *job = lowering->job;
    unsigned count = LLVMGetNumArgOperands(site.call);
    LLVMTypeRef *types = kiln_new(job->arena, LLVMTypeRef, count + 2);
    for (unsigned i = 0; i < count + 2; i++)
        types[i] = i < count ? LLVMTypeOf(LLVMGetOperand(site.call, i)) : kiln_pointer_type(job);
    bool has_result = LLVMGetFirstUse(site.call);
    LLVMTypeRef result = has_result ? LLVMTypeOf(site.call) : LLVMVoidTypeInContext(job->context);
    LLVMValueRef fn =
        LLVMAddFunction(job->module, "dispatch", LLVMFunctionType(result, types, count + 2, false));
    LLVMSetLinkage(fn, LLVMInternalLinkage);
    kiln_add_attribute(fn, KILN_FUNCTION_INDEX, "nounwind", 0);
    if (kiln_tag(kiln_function_of(site.call), KILN_FUNCTION_INDEX, KILN_TAG_NATIVE))
        kiln_set_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_NATIVE, "");
    for (unsigned i = 0; i < count; i++)
        kiln_copy_passing(site.call, i, fn, i);

    LLVMValueRef *params = kiln_new(job->arena, LLVMValueRef, count + 2);
    LLVMGetParams(fn, params);
    kiln_build_at_end(job, LLVMAppendBasicBlockInContext(job->context, fn, ""));
    LLVMValueRef call = build_passing_call(job, site.call, LLVMGetCalledFunctionType(site.call),
                                           params[count], params, count);
    LLVMSetInstructionCallConv(call, LLVMGetInstructionCallConv(site.call));
    LLVMBuildRet(job->builder, has_result ? call : NULL);
    dispatch(lowering, call, site.targets, params[count + 1]);
    return fn;
}

static bool is_same_choice(struct kiln_call_site a, struct kiln_call_site b) {
    return a.targets.len == b.targets.len && kiln_calls_alike(a.call, b.call) &&
           memcmp(a.targets.at, b.targets.at, a.targets.len * sizeof(LLVMValueRef)) == 0;
}

/* For each site, the function that chooses for it, or NULL if it chooses by itself. */
static LLVMValueRef *share_choices(struct lowering *lowering, struct kiln_call_sites sites) {
    LLVMValueRef *dispatchers = kiln_new(lowering->job->arena, LLVMValueRef, sites.len + 1);
    for (size_t i = 0; i < sites.len; i++) {
        if (dispatchers[i] || sites.at[i].targets.len <= KILN_FEW_FUNCTIONS)
            continue;
        for (size_t k = i + 1; k < sites.len; k++)
            if (is_same_choice(sites.at[i], sites.at[k]))
                dispatchers[k] = dispatchers[i] =
                    dispatchers[i] ? dispatchers[i] : add_dispatcher(lowering, sites.at[i]);
    }
    return dispatchers;
}

static void call_dispatcher(struct kiln_job *job, LLVMValueRef call, LLVMValueRef fn, LLVMValueRef place) {
    struct kiln_values args = kiln_arguments(job, call);
    kiln_push(job->arena, &args, LLVMGetCalledValue(call));
    kiln_push(job->arena, &args, place);
    LLVMValueRef direct = build_passing_call(job, call, LLVMGlobalGetValueType(fn), fn, args.at, args.len);
    kiln_replace_and_erase(call, LLVMGetFirstUse(call) ? direct : NULL);
}

/* ---- The pass ---- */

/* A function that is called in any other way too is left to the inliner. */
static void keep_crowds_apart(struct kiln_job *job, struct kiln_call_sites sites) {
    struct kiln_map called = {0};
    struct kiln_values all = kiln_all_instructions(job);
    kiln_each(inst, all)
        if (kiln_callee(inst))
            kiln_set_add(job->arena, &called, kiln_callee(inst));
    kiln_each(site, sites)
        for (size_t i = 0; site.targets.len <= MOST_INLINED_TARGETS && i < site.targets.len; i++)
            kiln_set_add(job->arena, &called, site.targets.at[i]);
    kiln_each(site, sites)
        kiln_each(fn, site.targets)
            if (!LLVMIsDeclaration(fn) && !kiln_map_get(&called, fn))
                kiln_set_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_APART, "");
}

/* Device code that is no part of a program cannot know where the host has its functions. */
static void refuse_host_comparisons(struct kiln_job *job, struct kiln_points_to *analysis) {
    struct kiln_values all = kiln_all_instructions(job);
    kiln_each(inst, all)
        for (unsigned side = 0; LLVMIsAICmpInst(inst) && side < 2; side++) {
            LLVMValueRef fn = LLVMIsAFunction(LLVMGetOperand(inst, side));
            if (!fn || !kiln_pointees_of(analysis, LLVMGetOperand(inst, !side)).from_launch)
                continue;
            kiln_error(job, inst, "a pointer from the host cannot be compared with the function '%s'",
                       kiln_name(fn));
            kiln_note_call_chain(job, inst);
            kiln_note(job, NULL, "this device code is no part of the program; pass a number instead");
        }
}

LLVMValueRef kiln_take_may_calls(struct kiln_job *job) {
    struct kiln_values calls = kiln_calls_to(job, KILN_MAY_CALL), targets = {0};
    kiln_each(call, calls) {
        for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
            kiln_push(job->arena, &targets, LLVMGetOperand(call, i));
        LLVMInstructionEraseFromParent(call);
    }
    return kiln_add_constant(job, LLVMConstArray2(kiln_pointer_type(job), targets.at, targets.len), "");
}

/* Outside a program nothing is listed, and a function is exposed if device code lets its address escape. */
static struct kiln_values find_exposed(struct kiln_job *job, struct kiln_values taken,
                                       struct kiln_points_to *analysis) {
    struct kiln_values exposed = {0};
    kiln_each(fn, taken) {
        const struct kiln_listed *entry = kiln_listed(job, fn);
        if (job->session->variables ? entry && entry->is_exposed : analysis && kiln_escape_of(analysis, fn))
            kiln_push(job->arena, &exposed, fn);
    }
    return exposed;
}

static bool has_function_pointers(struct kiln_job *job) {
    struct kiln_values all = kiln_all_instructions(job);
    kiln_each(inst, all)
        if (kiln_is_indirect_call(inst) || kiln_is_call_to(inst, KILN_MAY_CALL) ||
            kiln_is_marked_indirect(job, inst))
            return true;
    return kiln_taken_functions(job).len;
}

bool kiln_lower_function_pointers(struct kiln_job *job) {
    if (!has_function_pointers(job))
        return false;
    kiln_opt_callbacks(job);
    LLVMValueRef kept = kiln_take_may_calls(job);
    struct kiln_values taken = kiln_taken_functions(job);
    struct kiln_points_to *analysis = kiln_analyse_device_pointers(job, find_exposed(job, taken, NULL));
    if (!job->session->options.in_program)
        refuse_host_comparisons(job, analysis);
    struct kiln_call_sites sites = kiln_find_call_sites(job, analysis, find_exposed(job, taken, analysis));
    LLVMDeleteGlobal(kept);

    keep_crowds_apart(job, sites);
    struct lowering lowering = {.job = job};
    choose_addresses(&lowering, taken);
    LLVMValueRef *dispatchers = share_choices(&lowering, sites);
    kiln_each_at(i, site, sites) {
        kiln_build_before(job, site.call);
        LLVMValueRef place = build_place(job, site.call);
        if (dispatchers[i])
            call_dispatcher(job, site.call, dispatchers[i], place);
        else
            dispatch(&lowering, site.call, site.targets, place);
    }
    kiln_each(fn, taken)
        replace_address(&lowering, fn);
    kiln_link_common_library(job);
    kiln_lower_cast_calls(job);
    kiln_lower_math(job);
    kiln_protect_barriers(job); /* the new calls may lead to one */
    kiln_simplify(job);
    return true;
}
