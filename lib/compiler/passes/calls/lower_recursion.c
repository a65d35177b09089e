/* Merge each cycle of calls into one function with a loop, since SPIR-V forbids recursion and CUDA would hold a
 * whole stack for every thread that can be resident.
 * Needs: kiln-lower-stack.  Leaves: only the cycles that the target runs with real calls.
 *
 *   for (;;) switch (next) {
 *       case START_OF_F:  n = slot;  ...
 *                         push what is live, and AFTER_CALL;  slot = n - 1;  next = START_OF_F;  continue;
 *       case AFTER_CALL:  result = slot;  pop what is live;  ...
 *                         slot = result * n;  next = the number at the top of the stack;  continue;
 *   }
 *
 * Arguments and results pass through slots, which end up in registers. A function that is called from outside
 * keeps its name for a wrapper, which hands them over through the stack.
 */
#include "analysis/liveness.h"
#include "analysis/size.h"
#include "ir/inspect.h"
#include "ir/shim_flow.h"
#include "ir/shim_legalise.h"
#include "passes/calls/calls.h"
#include "passes/calls/frames.h"
#include "passes/calls/parts.h"

enum {
    PART_SIZE = 1200, /* in instructions */
    FEW_CALLS = 2,    /* that each check for overflow themselves */
    /* The usual stack is made for frames of so many times a cycle's average, or of this size. */
    TIMES_AVERAGE = 4,
    ORDINARY_FRAME = 1024,
};

struct member {
    LLVMValueRef fn;
    LLVMBasicBlockRef overflow;
    LLVMValueRef number, top; /* its case of the switch, and the top of the stack when it was called */
    uint64_t local_bytes, frame_bytes; /* the second has its largest push too */
    LLVMValueRef check;                /* on entry, of room for all its pushes; NULL if each has its own */
};

/* ---- Moving the bodies in ---- */

/* What restrict promises holds within one call of a function, and now several share its instructions. */
static void forget_scopes(struct kiln_job *job, LLVMValueRef inst) {
    LLVMSetMetadata(inst, kiln_md_kind(job, "alias.scope"), NULL);
    LLVMSetMetadata(inst, kiln_md_kind(job, "noalias"), NULL);
    if (kiln_is_intrinsic(inst, "llvm.experimental.noalias.scope.decl"))
        LLVMInstructionEraseFromParent(inst);
}

static bool is_site(const struct cycle *cycle, LLVMValueRef inst) {
    return kiln_is_call_to(inst, KILN_DETOUR) ||
           (kiln_callee(inst) && kiln_map_get(&cycle->members, kiln_callee(inst)));
}

/* One check serves a function with many calls. Its limit rises as the pushes become known. */
static LLVMValueRef add_check(struct kiln_job *job, const struct cycle *cycle, const struct member *member) {
    size_t calls = 0;
    kiln_each_instruction(inst, member->fn)
        calls += is_site(cycle, inst);
    if (calls <= FEW_CALLS || kiln_tag(member->fn, KILN_FUNCTION_INDEX, KILN_TAG_GROWS))
        return NULL;
    LLVMValueRef first = kiln_first_instruction(member->fn);
    kiln_build_before(job, first);
    LLVMValueRef check =
        LLVMBuildICmp(job->builder, LLVMIntSLT, LLVMGetLastParam(member->fn), kiln_int(job, 64, 0), "");
    kiln_leave_if(job, first, check, member->overflow);
    return check;
}

static void move_in(struct part *part, struct member *member) {
    struct kiln_job *job = part->job;
    LLVMValueRef fn = member->fn;
    member->overflow = kiln_add_overflow(job, kiln_first_instruction(fn), kiln_source_name(job, fn));
    if (part->index)
        kiln_add_detours(job, fn);
    member->check = add_check(job, part->cycle, member);
    struct kiln_map gates = kiln_plan_gates(job, fn);
    member->number = kiln_add_case(part, LLVMGetEntryBasicBlock(fn), NULL, (struct kiln_values){0});
    member->local_bytes = kiln_frame_bytes(fn);
    if (kiln_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_GROWS))
        kiln_set_tag(part->fn, KILN_FUNCTION_INDEX, KILN_TAG_GROWS, "");
    kiln_shim_strip_debug_info(fn);

    struct kiln_values insts = kiln_instructions(job, fn), params = kiln_params_of(job, fn);
    kiln_build_at_start(job, fn);
    kiln_each_at(i, param, params) {
        member->top = kiln_build_from_slot(part, params.at, params.len, i);
        LLVMReplaceAllUsesWith(param, member->top);
    }
    kiln_each(inst, insts) {
        struct site site = {inst, member, kiln_map_get(&gates, LLVMGetInstructionParent(inst))};
        if (is_site(part->cycle, inst))
            kiln_push(job->arena, &part->calls, site);
        if (LLVMIsAReturnInst(inst))
            kiln_push(job->arena, &part->returns, site);
        forget_scopes(job, inst);
    }
    for (LLVMBasicBlockRef block; (block = LLVMGetFirstBasicBlock(fn));) {
        LLVMRemoveBasicBlockFromParent(block);
        LLVMAppendExistingBasicBlock(part->fn, block);
    }
}

static bool is_called_from_outside(const struct cycle *cycle, LLVMValueRef fn) {
    kiln_each_use(use, fn)
        if (!kiln_map_get(&cycle->members, kiln_function_of(LLVMGetUser(use))))
            return true;
    return false;
}

/* The merged function's side of a wrapper: an ordinary call within the cycle, of arguments from the stack. */
static LLVMBasicBlockRef add_way_in(struct part *part, LLVMValueRef fn, struct kiln_values params,
                                    struct kiln_layout layout) {
    struct kiln_job *job = part->job;
    LLVMBasicBlockRef block = LLVMAppendBasicBlockInContext(job->context, part->fn, "enter");
    LLVMValueRef top = LLVMGetLastParam(part->fn);
    struct kiln_values args = {0};
    kiln_build_at_end(job, block);
    LLVMValueRef frame = kiln_build_frame(job, top);
    kiln_each_at(i, param, params)
        kiln_push(job->arena, &args, kiln_build_restore(job, LLVMTypeOf(param), frame, layout.offsets[i]));
    kiln_push(job->arena, &args, top);
    LLVMValueRef call = LLVMBuildCall2(job->builder, LLVMGlobalGetValueType(fn), fn, args.at, args.len, "");
    if (!kiln_is_void(LLVMTypeOf(call)))
        kiln_build_save(job, call, kiln_build_frame(job, top), 0);
    LLVMBuildRetVoid(job->builder);
    struct member *caller = kiln_new(job->arena, struct member, 1);
    caller->overflow = kiln_add_overflow(job, call, kiln_source_name(job, fn));
    kiln_push(job->arena, &part->calls, (struct site){call, caller, NULL});
    return block;
}

static void build_wrapper(struct part *part, LLVMValueRef fn, LLVMValueRef ways_in) {
    struct kiln_job *job = part->job;
    LLVMValueRef number = kiln_int(job, 32, LLVMGetNumSuccessors(ways_in));
    LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(fn));
    struct kiln_values params = kiln_params_of(job, fn);
    params.len--; /* the top */
    struct kiln_layout layout =
        kiln_lay_out(job, params, kiln_is_void(result) ? 0 : kiln_size_of(job, result));
    LLVMAddCase(ways_in, number, add_way_in(part, fn, params, layout));

    kiln_shim_clear_param_attributes(fn);
    kiln_remove_attribute(fn, KILN_FUNCTION_INDEX, "noinline");
    kiln_remove_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_APART);
    kiln_add_attribute(fn, KILN_FUNCTION_INDEX, "alwaysinline", 0);
    kiln_set_frame_bytes(job, fn, layout.bytes);
    kiln_build_at_end(job, LLVMAppendBasicBlockInContext(job->context, fn, ""));
    LLVMValueRef end = LLVMBuildUnreachable(job->builder);
    LLVMValueRef top = kiln_build_push(job, end, LLVMGetLastParam(fn), layout.bytes,
                                       kiln_add_overflow(job, end, kiln_source_name(job, fn)));
    LLVMValueRef frame = kiln_build_frame(job, top);
    kiln_each_at(i, param, params)
        kiln_build_save(job, param, frame, layout.offsets[i]);
    LLVMBuildCall2(job->builder, LLVMGlobalGetValueType(part->fn), part->fn, KILN_VALUES(number, top), "");
    LLVMBuildRet(job->builder, kiln_is_void(result) ? NULL : kiln_build_restore(job, result, frame, 0));
    LLVMInstructionEraseFromParent(end);
}

/* ---- Cutting at calls and returns ---- */

static void lower_return(struct part *part, struct site site) {
    struct kiln_job *job = part->job;
    LLVMValueRef top = site.caller->top, values[] = {NULL, top};
    bool has_result = LLVMGetNumOperands(site.inst);
    if (has_result)
        values[0] = LLVMGetOperand(site.inst, 0);
    kiln_build_before(job, site.inst);
    kiln_build_jump(part, kiln_build_restore(job, kiln_int_type(job, 32), kiln_build_frame(job, top), 0),
                    values + !has_result, 1 + has_result);
    LLVMInstructionEraseFromParent(site.inst);
}

/* Starts a block after the call, which takes the result from its slot. */
static LLVMBasicBlockRef add_resumption(struct part *part, LLVMValueRef call) {
    LLVMValueRef next = LLVMGetNextInstruction(call);
    LLVMBasicBlockRef block = kiln_shim_split_block(next, "resume");
    kiln_build_before(part->job, next);
    if (!kiln_is_void(LLVMTypeOf(call)))
        LLVMReplaceAllUsesWith(call,
                               kiln_build_from_slot(part, KILN_VALUES(call, kiln_int(part->job, 64, 0)), 0));
    return block;
}

static void lower_call(struct part *part, struct site site, LLVMBasicBlockRef resume, struct kiln_values live,
                       const struct kiln_map *variables) {
    struct kiln_job *job = part->job;
    struct kiln_values args = kiln_arguments(job, site.inst);
    struct kiln_layout layout = kiln_lay_out(job, live, sizeof(uint32_t));
    if (site.caller->local_bytes + layout.bytes > site.caller->frame_bytes)
        site.caller->frame_bytes = site.caller->local_bytes + layout.bytes;

    struct kiln_values kept = {0};
    kiln_each(value, live)
        kiln_push(job->arena, &kept, kiln_map_get(variables, value));
    LLVMValueRef number = kiln_add_case(part, resume, site.gate, kept), *top = &args.at[args.len - 1];
    if (site.caller->check)
        LLVMSetOperand(site.caller->check, 1, kiln_int(job, 64, site.caller->frame_bytes));
    *top = kiln_build_push(job, site.inst, *top, layout.bytes,
                           site.caller->check ? NULL : site.caller->overflow);
    LLVMValueRef frame = kiln_build_frame(job, *top);
    kiln_build_save(job, number, frame, 0);
    kiln_each_at(i, variable, kept)
        kiln_build_save(job, kiln_load_variable(job, variable), frame, layout.offsets[i]);
    const struct member *callee = kiln_map_get(&part->cycle->members, kiln_callee(site.inst));
    kiln_build_jump(part, callee ? callee->number : number, args.at, args.len);
    LLVMInstructionEraseFromParent(LLVMGetNextInstruction(site.inst));
    LLVMInstructionEraseFromParent(site.inst);

    kiln_build_before(job, LLVMGetFirstInstruction(resume));
    frame = kiln_build_frame(job, kiln_build_from_slot(part, top, 1, 0));
    kiln_each_at(i, value, live)
        LLVMBuildStore(job->builder, kiln_build_restore(job, LLVMTypeOf(value), frame, layout.offsets[i]),
                       kept.at[i]);
}

static void cut(struct part *part) {
    struct kiln_job *job = part->job;
    struct kiln_blocks resumptions = {0};
    kiln_each(site, part->calls)
        kiln_push(job->arena, &resumptions, add_resumption(part, site.inst));
    kiln_each(site, part->returns)
        lower_return(part, site);
    struct kiln_values *live = kiln_live_into(job, part->fn, resumptions);
    struct kiln_map variables = {0};
    for (size_t i = 0; i < resumptions.len; i++)
        kiln_each(value, live[i])
            if (!kiln_map_get(&variables, value)) {
                kiln_push(job->arena, &part->variables, kiln_shim_demote(value));
                kiln_map_put(job->arena, &variables, value, part->variables.at[part->variables.len - 1]);
            }
    kiln_each_at(i, site, part->calls)
        lower_call(part, site, resumptions.at[i], live[i], &variables);
}

/* ---- The pass ---- */

/* Neighbours in a cycle's list tend to call one another. The first part may be inlined into each of its callers, so
 * it has no members if there are others. */
static void share_out(struct kiln_job *job, struct cycle *cycle, struct member *members, size_t count) {
    size_t left = 0, filled = 0;
    for (size_t i = 0; i < count; i++)
        left += kiln_measure(members[i].fn).instructions;
    bool is_large = left >= 2 * PART_SIZE;
    struct part *part = kiln_add_part(job, cycle, members[0].fn, !is_large);
    for (size_t i = 0; i < count; i++) {
        if (is_large && (i == 0 || (filled >= PART_SIZE && left >= PART_SIZE))) {
            part = kiln_add_part(job, cycle, members[i].fn, false);
            filled = 0;
        }
        size_t size = kiln_measure(members[i].fn).instructions;
        filled += size;
        left -= size;
        move_in(part, &members[i]);
    }
}

/* An interpreter has a few huge frames, which are not the ones that repeat. */
static uint64_t usual_frame(const struct member *members, size_t count) {
    uint64_t largest = 0, sum = 0;
    for (size_t i = 0; i < count; i++) {
        largest = members[i].frame_bytes > largest ? members[i].frame_bytes : largest;
        sum += members[i].frame_bytes;
    }
    uint64_t ample =
        TIMES_AVERAGE * sum / count > ORDINARY_FRAME ? TIMES_AVERAGE * sum / count : ORDINARY_FRAME;
    return largest < ample ? largest : ample;
}

static void merge(struct kiln_job *job, struct kiln_values functions) {
    struct cycle cycle = {0};
    struct member *members = kiln_new(job->arena, struct member, functions.len);
    struct kiln_values entered = {0};
    kiln_each_at(i, fn, functions) {
        members[i].fn = fn;
        kiln_map_put(job->arena, &cycle.members, fn, &members[i]);
        kiln_add_slots(job, &cycle, fn);
    }
    kiln_each(fn, functions)
        if (is_called_from_outside(&cycle, fn))
            kiln_push(job->arena, &entered, fn);
    share_out(job, &cycle, members, functions.len);
    LLVMValueRef ways_in = kiln_connect_first_part(cycle.parts.at[0]);
    kiln_each(fn, entered)
        build_wrapper(cycle.parts.at[0], fn, ways_in);
    kiln_each(part, cycle.parts) {
        cut(part);
        kiln_shim_remove_unreachable_blocks(part->fn);
        kiln_shim_promote(part->fn, part->variables.at, part->variables.len);
    }
    kiln_set_frame_bytes(job, cycle.parts.at[0]->fn, usual_frame(members, functions.len));
    kiln_each(fn, functions)
        if (!LLVMGetFirstBasicBlock(fn))
            LLVMDeleteFunction(fn);
}

bool kiln_lower_recursion(struct kiln_job *job) {
    struct kiln_cycles cycles = kiln_find_cycles(job);
    if (!cycles.all.len)
        return false;
    struct kiln_map in_group = kiln_reaching(job, kiln_belongs_to_group);
    struct KILN_LIST(struct kiln_values) merging = {0};
    kiln_each(cycle, cycles.all)
        if (!kiln_recurses_natively(job, cycle, &in_group))
            kiln_push(job->arena, &merging, *cycle);
    kiln_each(cycle, merging)
        merge(job, cycle);
    if (LLVMGetNamedFunction(job->module, KILN_DETOUR))
        LLVMDeleteFunction(LLVMGetNamedFunction(job->module, KILN_DETOUR));
    return merging.len;
}
