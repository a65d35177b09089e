/* The code that a team's first thread runs between its parallel constructs. Every work-item of the group goes
 * through it, so that all come to the same calls and barriers. They all compute and read, but only the first
 * writes or calls a helper, and it hands on what it learns through shared memory.
 *   %r = call @helper(); br %r  ->  if (first) slot = helper(); barrier; br slot
 *
 * A small variable that only this code writes is private, and the same in each item. Any other is shared.
 */
#include "analysis/address_uses.h"
#include "analysis/builtins.h"
#include "ir/address.h"
#include "passes/openmp/region.h"

enum { MOST_COPIED_BYTES = 128, MOST_SHARED_BYTES = 16 * 1024 };
/* What an instruction does to memory that the items share. */
enum { READS = 1, FIRST_ACTS = 2, ALL_ACT = 4 };

struct team {
    struct kiln_job *job;
    LLVMValueRef fn;
    struct kiln_map runners;    /* the functions that all items call */
    struct kiln_map run_starts; /* from the last of the instructions in a row that only the first item runs */
    struct kiln_map in_runs, barriers;
};

/* ---- Variables ---- */

/* The omp_ routines that ask about the thread or change its settings are alike for all. */
static bool concerns_only_item(LLVMValueRef call) {
    static const char *const prefixes[] = {OWN_PREFIX,
                                           "omp_get_",
                                           "omp_in_",
                                           "omp_is_",
                                           "omp_set_",
                                           "__kmpc_push_",
                                           "__kmpc_serialized",
                                           "__kmpc_end_serialized",
                                           "__kmpc_set_thread_limit"};
    const char *name = kiln_callee_name(call);
    return kiln_is_annotation(call) || kiln_is_query(name) ||
           (LLVMIsAIntrinsicInst(call) && kiln_is_pure_call(call)) ||
           (kiln_starts_with_any(name, prefixes, KILN_COUNT(prefixes)) &&
            !kiln_is_call_to(call, "omp_get_schedule"));
}

static bool keeps_copies_alike(struct kiln_job *job, LLVMValueRef user, LLVMValueRef address) {
    if (LLVMIsALoadInst(user) || LLVMIsAStoreInst(user))
        return kiln_is_plain_access(user) && (LLVMIsALoadInst(user) || kiln_stores_other_than(user, address));
    if (!LLVMIsACallInst(user))
        return false;
    if (LLVMIsAMemIntrinsic(user) || concerns_only_item(user))
        return true;
    LLVMValueRef callee = kiln_callee(user);
    if (!callee || LLVMIsDeclaration(callee) ||
        LLVMGetCalledFunctionType(user) != LLVMGlobalGetValueType(callee))
        return false;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(user); i++)
        if (LLVMGetOperand(user, i) == address &&
            (i >= LLVMCountParams(callee) ||
             kiln_address_uses(job, LLVMGetParam(callee, i), NULL) & (USE_MAY_CHANGE | USE_COMPARES)))
            return false;
    return true;
}

static bool may_be_copied(struct kiln_job *job, LLVMValueRef variable) {
    struct kiln_values addresses = {0};
    kiln_push(job->arena, &addresses, variable);
    kiln_each(address, addresses)
        kiln_each_use(use, address) {
            if (LLVMIsAGetElementPtrInst(LLVMGetUser(use)))
                kiln_push(job->arena, &addresses, LLVMGetUser(use));
            else if (!keeps_copies_alike(job, LLVMGetUser(use), address))
                return false;
        }
    return kiln_alloca_size(job, variable) <= MOST_COPIED_BYTES;
}

static bool share_variables(struct kiln_job *job, LLVMValueRef fn) {
    struct kiln_values all = kiln_instructions(job, fn), shared = {0};
    uint64_t bytes = 0;
    kiln_each(inst, all) {
        if (kiln_is_dynamic_alloca(inst) || kiln_is_call_to(inst, KILN_ERRNO_FUNCTION) ||
            (kiln_callee(inst) && kiln_is_setjmp(kiln_callee(inst))))
            return false;
        if (LLVMIsAAllocaInst(inst) && !may_be_copied(job, inst)) {
            kiln_push(job->arena, &shared, inst);
            bytes += kiln_alloca_size(job, inst);
        }
    }
    if (bytes > MOST_SHARED_BYTES)
        return false;
    kiln_each(variable, shared) {
        LLVMTypeRef type = LLVMGetAllocatedType(variable);
        if (kiln_size_of(job, type) != kiln_alloca_size(job, variable))
            type = LLVMArrayType2(kiln_int_type(job, 8), kiln_alloca_size(job, variable));
        kiln_replace_and_erase(variable,
                               kiln_add_shared(job, type, LLVMGetAlignment(variable), kiln_name(variable)));
    }
    all = kiln_instructions(job, fn);
    kiln_each(inst, all)
        if (kiln_is_lifetime_marker(inst))
            LLVMInstructionEraseFromParent(inst);
    return true;
}

/* ---- What only the first item does ---- */

static bool is_own(LLVMValueRef address) {
    return LLVMIsAAllocaInst(kiln_origin_of(address));
}

static bool is_made_by_all(const struct team *team, LLVMValueRef inst) {
    return kiln_callee(inst) && kiln_map_get(&team->runners, kiln_callee(inst));
}

static bool is_action(const struct team *team, LLVMValueRef inst) {
    if (kiln_written_address(inst))
        return !is_own(kiln_written_address(inst));
    if (LLVMIsACallInst(inst))
        return !concerns_only_item(inst) && !is_made_by_all(team, inst);
    return kiln_has_effect(inst);
}

static void hand_on_result(struct kiln_job *job, LLVMValueRef action) {
    LLVMTypeRef type = LLVMTypeOf(action);
    LLVMValueRef slot = kiln_add_shared(job, type, kiln_align_of(job, type), "result");
    kiln_build_after(job, action);
    LLVMValueRef load = LLVMBuildLoad2(job->builder, type, slot, "");
    LLVMReplaceAllUsesWith(action, load);
    kiln_build_before(job, load);
    LLVMBuildStore(job->builder, action, slot);
}

static bool serves_only(const struct team *team, LLVMValueRef inst, LLVMValueRef last) {
    if (!last || LLVMIsAPHINode(inst) || LLVMIsAAllocaInst(inst) || LLVMIsACallInst(inst) ||
        kiln_has_effect(inst))
        return false;
    kiln_each_use(use, inst)
        if (kiln_map_get(&team->in_runs, LLVMGetUser(use)) != last)
            return false;
    return true;
}

/* A run also takes in what is read or computed for it alone. */
static void find_runs(struct team *team, LLVMBasicBlockRef block) {
    LLVMValueRef last = NULL;
    for (LLVMValueRef inst = LLVMGetLastInstruction(block); inst; inst = LLVMGetPreviousInstruction(inst)) {
        if (is_action(team, inst))
            last = last ? last : inst;
        else if (!serves_only(team, inst, last))
            last = NULL;
        if (last) {
            kiln_map_put(team->job->arena, &team->in_runs, inst, last);
            kiln_map_put(team->job->arena, &team->run_starts, last, inst);
        }
    }
}

/* ---- Barriers ---- */

static bool may_change(LLVMValueRef address) {
    LLVMValueRef variable = LLVMIsAGlobalVariable(kiln_origin_of(address));
    return !is_own(address) && !(variable && LLVMIsGlobalConstant(variable));
}

static uintptr_t deed_of(const struct team *team, LLVMValueRef inst) {
    if (kiln_map_get(&team->in_runs, inst))
        return FIRST_ACTS;
    if (is_made_by_all(team, inst))
        return ALL_ACT;
    LLVMValueRef source = LLVMIsALoadInst(inst)                                 ? LLVMGetOperand(inst, 0)
                          : LLVMIsAMemCpyInst(inst) || LLVMIsAMemMoveInst(inst) ? LLVMGetOperand(inst, 1)
                                                                                : NULL;
    return source && may_change(source) ? READS : 0;
}

/* `pending` is what may have happened since the last barrier. Returns that for the end of the block. */
static uintptr_t place_in_block(struct team *team, LLVMBasicBlockRef block, uintptr_t pending) {
    kiln_each_in_block(inst, block) {
        uintptr_t deed = deed_of(team, inst), harmless = deed == ALL_ACT ? 0 : deed;
        if (deed && pending & ~harmless)
            kiln_set_add(team->job->arena, &team->barriers, inst);
        pending = deed | (kiln_map_get(&team->barriers, inst) ? 0 : pending);
    }
    return pending;
}

static void place_barriers(struct team *team) {
    struct kiln_map at_starts = {0};
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        kiln_each_block(block, team->fn) {
            uintptr_t pending = place_in_block(team, block, (uintptr_t)kiln_map_get(&at_starts, block));
            LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
            for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++) {
                uintptr_t old = (uintptr_t)kiln_map_get(&at_starts, LLVMGetSuccessor(end, i));
                kiln_map_put(team->job->arena, &at_starts, LLVMGetSuccessor(end, i), (void *)(old | pending));
                has_grown |= (old | pending) != old;
            }
        }
    }
}

static void rewrite(struct team *team) {
    struct kiln_job *job = team->job;
    struct kiln_values all = kiln_instructions(job, team->fn);
    kiln_each(inst, all) {
        kiln_build_before(job, inst);
        if (kiln_map_get(&team->barriers, inst))
            kiln_build_action(job, "kiln_barrier", NULL, 0);
        if (LLVMIsAUnreachableInst(inst)) { /* only the first item has ended */
            LLVMBuildRetVoid(job->builder);
            LLVMInstructionEraseFromParent(inst);
        }
        LLVMValueRef first = kiln_map_get(&team->run_starts, inst);
        if (first) {
            kiln_build_before(job, first);
            kiln_guard(job, first, inst,
                       LLVMBuildIsNull(job->builder, kiln_build_id(job, "kiln_local_id", 0, 32), ""));
        }
    }
}

bool kiln_share_team_code(struct kiln_job *job, LLVMValueRef fn, struct kiln_values runners) {
    struct team team = {job, fn, .runners = kiln_set_of(job, runners)};
    kiln_shim_run_on_function(fn, "sroa,simplifycfg,adce");
    if (!share_variables(job, fn))
        return false;
    struct kiln_values all = kiln_instructions(job, fn);
    kiln_each(inst, all)
        if (is_action(&team, inst) && LLVMGetFirstUse(inst))
            hand_on_result(job, inst);
    kiln_each_block(block, fn)
        find_runs(&team, block);
    place_barriers(&team);
    rewrite(&team);
    return true;
}
