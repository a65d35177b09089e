/* What a region does, as far as the form of its kernel depends on it. */
#include "passes/openmp/region.h"

#include "analysis/address_uses.h"
#include "ir/address.h"
#include "passes/lower/lower.h"

enum { PUSHED_TEAMS = 2 };

/* Clang passes a small value in 64 bits, of which it reads back only the first. */
static bool is_narrow(struct kiln_job *job, LLVMValueRef param) {
    LLVMUseRef use = LLVMGetFirstUse(param);
    LLVMValueRef store = use && !LLVMGetNextUse(use) ? LLVMIsAStoreInst(LLVMGetUser(use)) : NULL;
    if (!store || kiln_is_pointer(param) || !LLVMIsAAllocaInst(LLVMGetOperand(store, 1)))
        return false;
    struct kiln_values users = kiln_users(job, LLVMGetOperand(store, 1));
    kiln_each(user, users)
        if (user != store && !kiln_is_lifetime_marker(user) &&
            !(LLVMIsALoadInst(user) && kiln_size_of(job, LLVMTypeOf(user)) <= sizeof(uint32_t)))
            return false;
    return true;
}

/* The base of a section such as a[10:5] lies outside the memory that is mapped, so a pointer promises nothing. */
static LLVMValueRef set_params(struct kiln_job *job, LLVMValueRef old) {
    unsigned count = LLVMCountParams(old);
    LLVMTypeRef *types = kiln_new(job->arena, LLVMTypeRef, count + 1);
    for (unsigned i = 0; i < count; i++)
        types[i] =
            is_narrow(job, LLVMGetParam(old, i)) ? kiln_int_type(job, 32) : LLVMTypeOf(LLVMGetParam(old, i));
    types[count] = kiln_int_type(job, 64);
    LLVMValueRef kernel = kiln_change_signature(
        job, old, LLVMFunctionType(LLVMVoidTypeInContext(job->context), types, count + 1, false));
    kiln_shim_clear_param_attributes(kernel);
    kiln_set_name(LLVMGetParam(kernel, count), "kiln.launch");
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef was = LLVMGetParam(old, i), param = LLVMGetParam(kernel, i);
        kiln_take_name(job, param, was);
        kiln_shim_set_type(was, types[i]); /* its only use is a store, if that changes it */
        LLVMReplaceAllUsesWith(was, param);
        if (kiln_is_pointer(param))
            kiln_set_tag(kernel, 1 + i, KILN_TAG_NUMBER, "");
    }
    LLVMReplaceAllUsesWith(old, kernel);
    LLVMDeleteFunction(old);
    return kernel;
}

bool kiln_shares_written_locals(struct kiln_job *job, LLVMValueRef fork, const struct kiln_map *exempt) {
    LLVMValueRef body = LLVMGetOperand(fork, FORK_BODY);
    for (unsigned i = FORK_ARGUMENTS; i < LLVMGetNumArgOperands(fork); i++)
        if (LLVMIsAAllocaInst(kiln_origin_of(LLVMGetOperand(fork, i))) &&
            !kiln_map_get(exempt, kiln_origin_of(LLVMGetOperand(fork, i))) &&
            kiln_address_uses(job, LLVMGetParam(body, i - 1), NULL) & USE_MAY_CHANGE)
            return true;
    return false;
}

/* Only a single team can share a variable that is private to the region. */
static void inline_teams(struct kiln_job *job, struct region *region, LLVMValueRef fork) {
    struct kiln_values pushes = kiln_calls_in(job, region->kernel, "__kmpc_push_num_teams");
    kiln_each(push, pushes)
        region->counts_teams |= !LLVMIsNull(LLVMGetOperand(push, PUSHED_TEAMS));
    region->has_teams = true;
    region->is_one_team = kiln_shares_written_locals(job, fork, &(struct kiln_map){0});
    if (region->is_one_team)
        kiln_remark_missed(job, fork,
                           "this region has one team, since all its teams would share a private variable of "
                           "'target' that they may write; map that variable");
    kiln_build_before(job, fork);
    LLVMValueRef call = kiln_build_body_call(job, fork, LLVMGetOperand(fork, FORK_BODY));
    LLVMInstructionEraseFromParent(fork);
    kiln_shim_inline_call(call);
}

bool kiln_is_team_barrier(LLVMValueRef inst) {
    return kiln_is_call_to(inst, KMPC_BARRIER) || kiln_is_call_to(inst, "__kmpc_cancel_barrier");
}

/* The body of a nested construct has a team of its own. */
bool kiln_may_meet(struct kiln_job *job, LLVMValueRef fn) {
    struct kiln_values functions = {0};
    struct kiln_map seen = {0};
    kiln_push(job->arena, &functions, fn);
    kiln_each(caller, functions)
        kiln_each_instruction(inst, caller) {
            LLVMValueRef callee = kiln_callee(inst);
            if (kiln_is_team_barrier(inst))
                return true;
            if (callee && !kiln_is_outlined(callee) && kiln_set_add(job->arena, &seen, callee))
                kiln_push(job->arena, &functions, callee);
        }
    return false;
}

static bool has_barrier_behind_pointer(struct kiln_job *job) {
    kiln_each_function(fn, job->module)
        if (!kiln_is_outlined(fn) && !kiln_is_kernel(fn) && kiln_is_address_taken(fn) &&
            kiln_may_meet(job, fn))
            return true;
    return false;
}

/* Clang 19 loses track of the conditional kind of `lastprivate` inside a region. */
static bool is_conditional_copy(LLVMValueRef inst) {
    LLVMTypeRef type = LLVMIsAAllocaInst(inst) ? LLVMGetAllocatedType(inst) : NULL;
    const char *name = type && LLVMGetTypeKind(type) == LLVMStructTypeKind ? LLVMGetStructName(type) : NULL;
    return name && kiln_starts_with(name, "struct.lasprivate.conditional");
}

static void note_instruction(struct region *region, LLVMValueRef inst, bool in_helper) {
    static const char *const teams[] = {"omp_get_team_num", "omp_get_num_teams"};
    static const char *const threads[] = {
        "omp_get_thread_num",   "omp_get_num_threads", "omp_get_max_threads",        "omp_get_team_size",
        "omp_get_active_level", "omp_in_parallel",     "omp_get_ancestor_thread_num"};
    static const char *const setters[] = {"omp_set_num_threads", "omp_set_schedule",
                                          "omp_set_max_active_levels"};
    static const char *const pickers[] = {"__kmpc_single", "__kmpc_master", "__kmpc_masked"};
    static const char *const loops[] = {KMPC_STATIC_INIT, KMPC_DISPATCH_INIT};
    static const char *const in_order[] = {"__kmpc_ordered", "__kmpc_doacross_", "__kmpc_copyprivate"};
    const char *name = kiln_callee_name(inst);
    bool sets = kiln_is_one_of(name, setters, KILN_COUNT(setters));
    region->sees_teams |= kiln_is_one_of(name, teams, KILN_COUNT(teams));
    region->sees_threads |= kiln_is_one_of(name, threads, KILN_COUNT(threads));
    region->sets_threads |= sets;
    region->picks_threads |= kiln_is_one_of(name, pickers, KILN_COUNT(pickers)) ||
                             (in_helper && kiln_starts_with_any(name, loops, KILN_COUNT(loops)));
    /* What a helper of the first thread sets, the others would not learn. */
    region->needs_one_thread |= kiln_starts_with_any(name, in_order, KILN_COUNT(in_order)) ||
                                is_conditional_copy(inst) || (in_helper && sets);
    region->has_indirect_call |= kiln_is_indirect_call(inst);
}

struct region kiln_survey_region(struct kiln_job *job, LLVMValueRef kernel) {
    struct region region = {set_params(job, kernel), .is_one_team = true};
    kiln_forget_host(region.kernel);
    struct kiln_values forks = kiln_calls_in(job, region.kernel, KMPC_FORK_TEAMS);
    kiln_each(fork, forks)
        inline_teams(job, &region, fork);
    struct kiln_values reached = kiln_reached_from(job, region.kernel);
    kiln_each(value, reached) {
        region.needs_one_thread |= LLVMIsAGlobalVariable(value) && LLVMIsThreadLocal(value);
        for (LLVMValueRef inst = LLVMIsAFunction(value) ? kiln_first_instruction(value) : NULL; inst;
             inst = kiln_next_instruction(inst))
            note_instruction(&region, inst, value != region.kernel && !kiln_is_outlined(value));
    }
    region.needs_one_thread |= region.has_indirect_call && has_barrier_behind_pointer(job);
    return region;
}

/* ---- For every form ---- */

struct attempt kiln_begin_attempt(const struct region *region, enum kiln_omp_form form) {
    return (struct attempt){kiln_shim_clone_function(region->kernel, ""),
                            .plan = {KILN_OMP_VERSION, form, region->is_one_team ? KILN_OMP_ONE_TEAM : 0,
                                     .most_threads = KILN_MAX_GROUP_SIZE,
                                     .argument_count = LLVMCountParams(region->kernel) - 1}};
}

struct attempt kiln_give_up(struct attempt attempt) {
    LLVMDeleteFunction(attempt.fn);
    if (attempt.measure)
        LLVMDeleteFunction(attempt.measure);
    return (struct attempt){0};
}

void kiln_build_start(struct kiln_job *job, const struct attempt *attempt, bool has_teams) {
    bool in_groups = attempt->plan.form == KILN_OMP_GROUPS;
    LLVMValueRef first = kiln_first_instruction(attempt->fn), one = kiln_int(job, 32, 1);
    while (LLVMIsAAllocaInst(first))
        first = LLVMGetNextInstruction(first);
    kiln_build_before(job, first);
    LLVMValueRef team = has_teams ? kiln_build_id(job, in_groups ? "kiln_group_id" : "kiln_global_id", 0, 32)
                                  : kiln_int(job, 32, 0);
    LLVMValueRef teams =
        has_teams ? kiln_build_id(job, in_groups ? "kiln_num_groups" : "kiln_global_size", 0, 32) : one;
    LLVMValueRef threads = in_groups   ? kiln_build_id(job, "kiln_local_size", 0, 32)
                           : has_teams ? one
                                       : kiln_build_id(job, "kiln_global_size", 0, 32);
    kiln_build_action(job, OWN_PREFIX "start",
                      KILN_VALUES(LLVMGetLastParam(attempt->fn), team, teams, threads));
}

static bool only_tidies(LLVMValueRef inst) {
    return LLVMIsATerminatorInst(inst) || kiln_is_annotation(inst) ||
           kiln_is_intrinsic(inst, "llvm.stackrestore") ||
           (kiln_is_plain_access(inst) && LLVMIsAAllocaInst(kiln_address_of(inst)));
}

static bool is_at_end(struct kiln_job *job, LLVMValueRef barrier) {
    struct kiln_blocks later = kiln_blocks_from(job, LLVMGetInstructionParent(barrier), NULL);
    kiln_each_at(i, block, later)
        for (LLVMValueRef inst = i ? LLVMGetFirstInstruction(block) : LLVMGetNextInstruction(barrier); inst;
             inst = LLVMGetNextInstruction(inst))
            if (!only_tidies(inst))
                return false;
    return !kiln_is_in_loop(job, barrier);
}

LLVMValueRef kiln_copy_body(struct kiln_job *job, LLVMValueRef fork) {
    LLVMValueRef original = LLVMGetOperand(fork, FORK_BODY);
    LLVMValueRef body = kiln_shim_clone_function(original, kiln_name(original));
    struct kiln_values barriers = kiln_calls_in(job, body, KMPC_BARRIER);
    kiln_each(barrier, barriers)
        if (is_at_end(job, barrier))
            LLVMInstructionEraseFromParent(barrier);
    return body;
}
