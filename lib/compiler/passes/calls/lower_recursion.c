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
 *
 * Back ends and drivers take far more than linear time for a huge function. So a large cycle is merged in several
 * parts, each with such a loop. The first calls another for a case that it lacks, and hands it the slots in memory.
 */
#include "analysis/liveness.h"
#include "analysis/size.h"
#include "ir/inspect.h"
#include "ir/shim_flow.h"
#include "ir/shim_legalise.h"
#include "passes/calls/calls.h"
#include "passes/calls/frames.h"
#include "passes/calls/gates.h"

enum {
    PART_SIZE = 2500, /* in instructions; with its saves, too many for a driver to inline it again */
    CASE_BITS = 20,   /* of a number; the rest say which part has the case */
    /* The usual stack is made for frames of so many times a cycle's average, or of this size. */
    TIMES_AVERAGE = 4,
    ORDINARY_FRAME = 1024,
};

struct member {
    LLVMValueRef fn;
    LLVMBasicBlockRef overflow;
    LLVMValueRef number, top; /* its case of the switch, and the top of the stack when it was called */
    uint64_t local_bytes, frame_bytes; /* the second has its largest push too */
};

/* A call or return within the cycle. */
struct site {
    LLVMValueRef inst;
    struct member *caller;
    struct kiln_gate *gate; /* of the loop that it is in */
};

struct cycle {
    struct kiln_map members;
    struct kiln_types slots;
    struct KILN_LIST(struct part *) parts;
};

struct part {
    struct kiln_job *job;
    struct cycle *cycle;
    unsigned index;
    LLVMValueRef fn, next, choice;
    LLVMBasicBlockRef dispatch, elsewhere;
    struct kiln_values slots, variables; /* allocas; the first are among the second */
    struct KILN_LIST(struct site) calls, returns;
};

/* ---- Slots ---- */

/* The slot for one of several values that are passed together. The last, the top, always has the first slot. */
static size_t slot_index(struct kiln_job *job, struct cycle *cycle, const LLVMValueRef *values, size_t count,
                         size_t index) {
    LLVMTypeRef type = LLVMTypeOf(values[index]);
    size_t later = 0;
    for (size_t i = index + 1; i < count; i++)
        later += LLVMTypeOf(values[i]) == type;
    for (size_t i = 0;; i++) {
        if (i == cycle->slots.len)
            kiln_push(job->arena, &cycle->slots, type);
        if (cycle->slots.at[i] == type && later-- == 0)
            return i;
    }
}

static LLVMValueRef slot_for(struct part *part, const LLVMValueRef *values, size_t count, size_t index) {
    return part->slots.at[slot_index(part->job, part->cycle, values, count, index)];
}

static struct kiln_values params_of(struct kiln_job *job, LLVMValueRef fn) {
    struct kiln_values params = {0};
    for (LLVMValueRef param = LLVMGetFirstParam(fn); param; param = LLVMGetNextParam(param))
        kiln_push(job->arena, &params, param);
    return params;
}

static void add_slots(struct kiln_job *job, struct cycle *cycle, LLVMValueRef fn) {
    struct kiln_values params = params_of(job, fn);
    for (size_t i = params.len; i-- > 0;)
        slot_index(job, cycle, params.at, params.len, i);
    LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(fn));
    if (!kiln_is_void(result))
        slot_index(job, cycle, KILN_VALUES(LLVMGetPoison(result), LLVMGetLastParam(fn)), 0);
}

static LLVMValueRef build_load(struct kiln_job *job, LLVMValueRef variable) {
    return LLVMBuildLoad2(job->builder, LLVMGetAllocatedType(variable), variable, "");
}

/* The other slots get no value, so that none stays live around the loop. */
static void build_jump(struct part *part, LLVMValueRef next, const LLVMValueRef *values, size_t count) {
    LLVMBuilderRef b = part->job->builder;
    kiln_each(slot, part->slots)
        LLVMBuildStore(b, LLVMGetPoison(LLVMGetAllocatedType(slot)), slot);
    for (size_t i = 0; i < count; i++)
        LLVMBuildStore(b, values[i], slot_for(part, values, count, i));
    LLVMBuildStore(b, next, part->next);
    LLVMBuildBr(b, part->dispatch);
}

/* Returns the number by which the switch leads to the block. */
static LLVMValueRef add_case(struct part *part, LLVMBasicBlockRef block, struct kiln_gate *gate,
                             struct kiln_values restored) {
    struct kiln_job *job = part->job;
    LLVMValueRef number = kiln_int(job, 32, part->index << CASE_BITS | LLVMGetNumSuccessors(part->choice));
    LLVMAddCase(part->choice, number,
                kiln_lead_through_gates(job, gate, part->next, number, block, restored));
    kiln_build_before(job, LLVMGetFirstInstruction(block));
    LLVMBuildStore(job->builder, kiln_int(job, 32, 0), part->next);
    return number;
}

/* ---- Moving the bodies in ---- */

/* What restrict promises holds within one call of a function, and now several share its instructions. */
static void forget_scopes(struct kiln_job *job, LLVMValueRef inst) {
    LLVMSetMetadata(inst, kiln_md_kind(job, "alias.scope"), NULL);
    LLVMSetMetadata(inst, kiln_md_kind(job, "noalias"), NULL);
    if (kiln_is_intrinsic(inst, "llvm.experimental.noalias.scope.decl"))
        LLVMInstructionEraseFromParent(inst);
}

static void move_in(struct part *part, struct member *member) {
    struct kiln_job *job = part->job;
    LLVMValueRef fn = member->fn;
    struct kiln_map gates = kiln_plan_gates(job, fn);
    member->overflow = kiln_add_overflow(job, kiln_first_instruction(fn), kiln_source_name(job, fn));
    member->number = add_case(part, LLVMGetEntryBasicBlock(fn), NULL, (struct kiln_values){0});
    member->local_bytes = kiln_frame_bytes(fn);
    if (kiln_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_GROWS))
        kiln_set_tag(part->fn, KILN_FUNCTION_INDEX, KILN_TAG_GROWS, "");
    kiln_shim_strip_debug_info(fn);

    struct kiln_values insts = kiln_instructions(job, fn), params = params_of(job, fn);
    kiln_build_at_start(job, fn);
    kiln_each_at(i, param, params) {
        member->top = build_load(job, slot_for(part, params.at, params.len, i));
        LLVMReplaceAllUsesWith(param, member->top);
    }
    kiln_each(inst, insts) {
        struct site site = {inst, member, kiln_map_get(&gates, LLVMGetInstructionParent(inst))};
        if (kiln_callee(inst) && kiln_map_get(&part->cycle->members, kiln_callee(inst)))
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
    struct kiln_values params = params_of(job, fn);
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
    build_jump(part, kiln_build_restore(job, kiln_int_type(job, 32), kiln_build_frame(job, top), 0),
               values + !has_result, 1 + has_result);
    LLVMInstructionEraseFromParent(site.inst);
}

/* Starts a block after the call, which takes the result from its slot. */
static LLVMBasicBlockRef add_resumption(struct part *part, LLVMValueRef call) {
    LLVMValueRef next = LLVMGetNextInstruction(call);
    LLVMBasicBlockRef block = kiln_shim_split_block(next, "resume");
    kiln_build_before(part->job, next);
    if (!kiln_is_void(LLVMTypeOf(call)))
        LLVMReplaceAllUsesWith(
            call, build_load(part->job, slot_for(part, KILN_VALUES(call, kiln_int(part->job, 64, 0)), 0)));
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
    LLVMValueRef number = add_case(part, resume, site.gate, kept), *top = &args.at[args.len - 1];
    *top = kiln_build_push(job, site.inst, *top, layout.bytes, site.caller->overflow);
    LLVMValueRef frame = kiln_build_frame(job, *top);
    kiln_build_save(job, number, frame, 0);
    kiln_each_at(i, variable, kept)
        kiln_build_save(job, build_load(job, variable), frame, layout.offsets[i]);
    const struct member *callee = kiln_map_get(&part->cycle->members, kiln_callee(site.inst));
    build_jump(part, callee->number, args.at, args.len);
    LLVMInstructionEraseFromParent(LLVMGetNextInstruction(site.inst));
    LLVMInstructionEraseFromParent(site.inst);

    kiln_build_before(job, LLVMGetFirstInstruction(resume));
    frame = kiln_build_frame(job, build_load(job, part->slots.at[0]));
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

/* ---- Parts ---- */

static LLVMValueRef add_variable(struct part *part, LLVMTypeRef type) {
    kiln_push(part->job->arena, &part->variables, LLVMBuildAlloca(part->job->builder, type, ""));
    return part->variables.at[part->variables.len - 1];
}

/* The first is void(way in, top). Another is next(next, slots). Its entry block is left open. */
static struct part *add_part(struct kiln_job *job, struct cycle *cycle, LLVMValueRef model) {
    struct part *part = kiln_new(job->arena, struct part, 1);
    *part = (struct part){.job = job, .cycle = cycle, .index = cycle->parts.len};
    kiln_push(job->arena, &cycle->parts, part);
    LLVMTypeRef number = kiln_int_type(job, 32);
    LLVMTypeRef type = part->index
                           ? LLVMFunctionType(number, KILN_TYPES(number, kiln_pointer_type(job)), false)
                           : LLVMFunctionType(LLVMVoidTypeInContext(job->context),
                                              KILN_TYPES(number, kiln_int_type(job, 64)), false);
    part->fn = LLVMAddFunction(job->module, kiln_format(job->arena, "%s.cycle", kiln_name(model)), type);
    LLVMSetLinkage(part->fn, LLVMInternalLinkage);
    kiln_add_attribute(part->fn, KILN_FUNCTION_INDEX, "noinline", 0);
    kiln_add_attribute(part->fn, KILN_FUNCTION_INDEX, "nounwind", 0);
    kiln_set_tag(part->fn, KILN_FUNCTION_INDEX, KILN_TAG_APART, "");
    kiln_set_tag(part->fn, KILN_FUNCTION_INDEX, KILN_TAG_REPEATS, "");
    if (kiln_tag(model, KILN_FUNCTION_INDEX, KILN_TAG_LARGE))
        kiln_set_tag(part->fn, KILN_FUNCTION_INDEX, KILN_TAG_LARGE, "");

    kiln_build_at_end(job, LLVMAppendBasicBlockInContext(job->context, part->fn, ""));
    part->next = add_variable(part, number);
    kiln_each(slot, cycle->slots)
        kiln_push(job->arena, &part->slots, add_variable(part, slot));
    part->dispatch = LLVMAppendBasicBlockInContext(job->context, part->fn, "dispatch");
    part->elsewhere = LLVMAppendBasicBlockInContext(job->context, part->fn, "elsewhere");
    kiln_build_at_end(job, part->dispatch);
    part->choice = LLVMBuildSwitch(job->builder, build_load(job, part->next), part->elsewhere, 0);
    return part;
}

static LLVMTypeRef type_of_slots(const struct part *part) {
    return LLVMStructTypeInContext(part->job->context, part->cycle->slots.at, part->cycle->slots.len, false);
}

static void build_slot_copies(const struct part *part, LLVMValueRef memory, bool to_memory) {
    LLVMBuilderRef b = part->job->builder;
    kiln_each_at(i, slot, part->slots) {
        LLVMValueRef place =
            kiln_build_offset(part->job, memory, kiln_member_offset(part->job, type_of_slots(part), i));
        LLVMBuildStore(b, LLVMBuildLoad2(b, LLVMGetAllocatedType(slot), to_memory ? slot : place, ""),
                       to_memory ? place : slot);
    }
}

static void build_go_on(const struct part *part, LLVMValueRef next, LLVMValueRef memory) {
    LLVMBuildStore(part->job->builder, next, part->next);
    build_slot_copies(part, memory, false);
    LLVMBuildBr(part->job->builder, part->dispatch);
}

static void connect_later_part(const struct part *part) {
    kiln_build_at_end(part->job, LLVMGetEntryBasicBlock(part->fn));
    build_go_on(part, LLVMGetFirstParam(part->fn), LLVMGetLastParam(part->fn));
    kiln_build_at_end(part->job, part->elsewhere);
    build_slot_copies(part, LLVMGetLastParam(part->fn), true);
    LLVMBuildRet(part->job->builder, build_load(part->job, part->next));
}

/* Returns the switch that leads the wrappers' calls in. */
static LLVMValueRef connect_first_part(const struct part *part) {
    struct kiln_job *job = part->job;
    LLVMBuilderRef b = job->builder;
    size_t count = part->cycle->parts.len;
    LLVMBasicBlockRef never =
        count > 1 ? LLVMAppendBasicBlockInContext(job->context, part->fn, "never") : part->elsewhere;
    kiln_build_at_end(job, never);
    LLVMBuildRetVoid(b);
    kiln_build_at_end(job, LLVMGetEntryBasicBlock(part->fn));
    LLVMValueRef memory = count > 1 ? LLVMBuildAlloca(b, type_of_slots(part), "slots") : NULL;
    LLVMValueRef ways_in = LLVMBuildSwitch(b, LLVMGetFirstParam(part->fn), never, 0);
    if (!memory)
        return ways_in;

    LLVMBasicBlockRef back = LLVMAppendBasicBlockInContext(job->context, part->fn, "back");
    kiln_build_at_end(job, part->elsewhere);
    build_slot_copies(part, memory, true);
    LLVMValueRef wanted = build_load(job, part->next);
    LLVMValueRef choice =
        LLVMBuildSwitch(b, LLVMBuildLShr(b, wanted, kiln_int(job, 32, CASE_BITS), ""), never, 0);
    kiln_build_at_end(job, back);
    LLVMValueRef next = LLVMBuildPhi(b, LLVMTypeOf(wanted), "");
    build_go_on(part, next, memory);
    for (size_t i = 1; i < count; i++) {
        LLVMBasicBlockRef block = LLVMInsertBasicBlockInContext(job->context, back, "part");
        LLVMValueRef fn = part->cycle->parts.at[i]->fn;
        LLVMAddCase(choice, kiln_int(job, 32, i), block);
        kiln_build_at_end(job, block);
        LLVMValueRef call =
            LLVMBuildCall2(b, LLVMGlobalGetValueType(fn), fn, KILN_VALUES(wanted, memory), "");
        LLVMAddIncoming(next, &call, &block, 1);
        LLVMBuildBr(b, back);
    }
    return ways_in;
}

/* ---- The pass ---- */

/* Neighbours in a cycle's list tend to call one another. The first part may be inlined into each of its callers, so
 * it has no members if there are others. */
static void share_out(struct kiln_job *job, struct cycle *cycle, struct member *members, size_t count) {
    size_t left = 0, filled = 0;
    for (size_t i = 0; i < count; i++)
        left += kiln_measure(members[i].fn).instructions;
    struct part *part = add_part(job, cycle, members[0].fn);
    bool is_large = left >= 2 * PART_SIZE;
    for (size_t i = 0; i < count; i++) {
        if (is_large && (i == 0 || (filled >= PART_SIZE && left >= PART_SIZE))) {
            part = add_part(job, cycle, members[i].fn);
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
        add_slots(job, &cycle, fn);
    }
    kiln_each(fn, functions)
        if (is_called_from_outside(&cycle, fn))
            kiln_push(job->arena, &entered, fn);
    share_out(job, &cycle, members, functions.len);
    LLVMValueRef ways_in = connect_first_part(cycle.parts.at[0]);
    kiln_each(fn, entered)
        build_wrapper(cycle.parts.at[0], fn, ways_in);
    kiln_each(part, cycle.parts) {
        if (part->index)
            connect_later_part(part);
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
    return merging.len;
}
