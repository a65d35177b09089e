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
#include "ir/inspect.h"
#include "ir/shim_flow.h"
#include "ir/shim_legalise.h"
#include "passes/calls/calls.h"

struct member {
    LLVMValueRef fn;
    LLVMBasicBlockRef start, overflow;
    LLVMValueRef number, top; /* its case of the switch, and the top of the stack when it was called */
    uint64_t frame_bytes;
};

/* A call or return within the cycle. */
struct site {
    LLVMValueRef inst;
    const struct member *caller;
};

struct merger {
    struct kiln_job *job;
    LLVMValueRef fn, next, choice;
    LLVMBasicBlockRef dispatch;
    struct kiln_map members;
    struct kiln_values slots, variables; /* allocas; the first are among the second */
    struct KILN_LIST(struct site) calls, returns;
    uint64_t largest_frame;
};

/* ---- Slots ---- */

static LLVMValueRef add_variable(struct merger *m, LLVMTypeRef type) {
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(m->job->context);
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(m->fn);
    LLVMPositionBuilder(builder, entry, LLVMGetFirstInstruction(entry));
    LLVMValueRef variable = LLVMBuildAlloca(builder, type, "");
    LLVMDisposeBuilder(builder);
    kiln_push(m->job->arena, &m->variables, variable);
    return variable;
}

/* The slot for one of several values that are passed together. The last, the top, always has the first slot. */
static LLVMValueRef slot_for(struct merger *m, const LLVMValueRef *values, size_t count, size_t index) {
    LLVMTypeRef type = LLVMTypeOf(values[index]);
    size_t later = 0;
    for (size_t i = index + 1; i < count; i++)
        later += LLVMTypeOf(values[i]) == type;
    for (size_t i = 0;; i++) {
        if (i == m->slots.len)
            kiln_push(m->job->arena, &m->slots, add_variable(m, type));
        if (LLVMGetAllocatedType(m->slots.at[i]) == type && later-- == 0)
            return m->slots.at[i];
    }
}

static LLVMValueRef build_load(struct kiln_job *job, LLVMValueRef variable) {
    return LLVMBuildLoad2(job->builder, LLVMGetAllocatedType(variable), variable, "");
}

/* The other slots get no value, so that none stays live around the loop. */
static void build_jump(struct merger *m, LLVMValueRef next, const LLVMValueRef *values, size_t count) {
    LLVMBuilderRef b = m->job->builder;
    kiln_each(slot, m->slots)
        LLVMBuildStore(b, LLVMGetPoison(LLVMGetAllocatedType(slot)), slot);
    for (size_t i = 0; i < count; i++)
        LLVMBuildStore(b, values[i], slot_for(m, values, count, i));
    LLVMBuildStore(b, next, m->next);
    LLVMBuildBr(b, m->dispatch);
}

static LLVMValueRef add_case(struct merger *m, LLVMBasicBlockRef block) {
    LLVMValueRef number = kiln_int(m->job, 32, LLVMGetNumSuccessors(m->choice));
    LLVMAddCase(m->choice, number, block);
    return number;
}

/* ---- Values in the stack ---- */

struct layout {
    uint64_t *offsets, bytes;
};

static unsigned align_in_stack(struct kiln_job *job, LLVMTypeRef type) {
    return kiln_align_of(job, type) < KILN_STACK_ALIGN ? kiln_align_of(job, type) : KILN_STACK_ALIGN;
}

/* The least aligned come first, after the bytes that are already taken. */
static struct layout lay_out(struct kiln_job *job, struct kiln_values values, uint64_t taken) {
    struct layout layout = {kiln_new(job->arena, uint64_t, values.len), taken};
    for (unsigned align = 1; align <= KILN_STACK_ALIGN; align *= 2)
        kiln_each_at(i, value, values)
            if (align_in_stack(job, LLVMTypeOf(value)) == align) {
                layout.offsets[i] = kiln_round_up(layout.bytes, align);
                layout.bytes = layout.offsets[i] + kiln_size_of(job, LLVMTypeOf(value));
            }
    layout.bytes = kiln_round_up(layout.bytes, KILN_STACK_ALIGN);
    return layout;
}

/* The address of a frame, which all its values share: an interpreter has tens of thousands of those. */
static LLVMValueRef build_frame(struct kiln_job *job, LLVMValueRef top) {
    return kiln_build_stack_address(job, top, 0);
}

static LLVMValueRef build_within(struct kiln_job *job, LLVMValueRef frame, uint64_t offset) {
    return offset ? kiln_build_byte_gep(job, frame, kiln_int(job, 64, offset)) : frame;
}

static void build_save(struct kiln_job *job, LLVMValueRef value, LLVMValueRef frame, uint64_t offset) {
    LLVMValueRef store = LLVMBuildStore(job->builder, value, build_within(job, frame, offset));
    LLVMSetAlignment(store, align_in_stack(job, LLVMTypeOf(value)));
}

static LLVMValueRef build_restore(struct kiln_job *job, LLVMTypeRef type, LLVMValueRef frame,
                                  uint64_t offset) {
    LLVMValueRef load = LLVMBuildLoad2(job->builder, type, build_within(job, frame, offset), "");
    LLVMSetAlignment(load, align_in_stack(job, type));
    return load;
}

/* Gives the new top. New instructions go before inst. */
static LLVMValueRef build_push(struct kiln_job *job, LLVMValueRef inst, LLVMValueRef top, uint64_t bytes,
                               LLVMBasicBlockRef overflow) {
    kiln_build_before(job, inst);
    top = LLVMBuildSub(job->builder, top, kiln_int(job, 64, bytes), "top");
    kiln_leave_if(job, inst, LLVMBuildICmp(job->builder, LLVMIntSLT, top, kiln_int(job, 64, 0), ""),
                  overflow);
    return top;
}

/* ---- Moving the bodies in ---- */

static struct kiln_values params_of(struct kiln_job *job, LLVMValueRef fn) {
    struct kiln_values params = {0};
    for (LLVMValueRef param = LLVMGetFirstParam(fn); param; param = LLVMGetNextParam(param))
        kiln_push(job->arena, &params, param);
    return params;
}

/* What restrict promises holds within one call of a function, and now several share its instructions. */
static void forget_scopes(struct kiln_job *job, LLVMValueRef inst) {
    LLVMSetMetadata(inst, kiln_md_kind(job, "alias.scope"), NULL);
    LLVMSetMetadata(inst, kiln_md_kind(job, "noalias"), NULL);
    if (kiln_is_intrinsic(inst, "llvm.experimental.noalias.scope.decl"))
        LLVMInstructionEraseFromParent(inst);
}

static void move_in(struct merger *m, struct member *member) {
    struct kiln_job *job = m->job;
    LLVMValueRef fn = member->fn;
    member->start = LLVMGetEntryBasicBlock(fn);
    member->overflow = kiln_add_overflow(job, kiln_first_instruction(fn), kiln_source_name(job, fn));
    member->number = add_case(m, member->start);
    member->frame_bytes = kiln_frame_bytes(fn);
    if (kiln_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_GROWS))
        kiln_set_tag(m->fn, KILN_FUNCTION_INDEX, KILN_TAG_GROWS, "");
    kiln_shim_strip_debug_info(fn);

    struct kiln_values insts = kiln_instructions(job, fn), params = params_of(job, fn);
    kiln_build_at_start(job, fn);
    kiln_each_at(i, param, params) {
        member->top = build_load(job, slot_for(m, params.at, params.len, i));
        LLVMReplaceAllUsesWith(param, member->top);
    }
    kiln_each(inst, insts) {
        if (kiln_callee(inst) && kiln_map_get(&m->members, kiln_callee(inst)))
            kiln_push(job->arena, &m->calls, (struct site){inst, member});
        if (LLVMIsAReturnInst(inst))
            kiln_push(job->arena, &m->returns, (struct site){inst, member});
        forget_scopes(job, inst);
    }
    for (LLVMBasicBlockRef block; (block = LLVMGetFirstBasicBlock(fn));) {
        LLVMRemoveBasicBlockFromParent(block);
        LLVMAppendExistingBasicBlock(m->fn, block);
    }
}

static bool is_called_from_outside(const struct merger *m, LLVMValueRef fn) {
    kiln_each_use(use, fn)
        if (kiln_function_of(LLVMGetUser(use)) != m->fn)
            return true;
    return false;
}

/* The merged function's side of a wrapper: an ordinary call within the cycle, of arguments from the stack. */
static LLVMBasicBlockRef add_way_in(struct merger *m, const struct member *member, struct kiln_values params,
                                    struct layout layout) {
    struct kiln_job *job = m->job;
    LLVMBasicBlockRef block = LLVMAppendBasicBlockInContext(job->context, m->fn, "enter");
    LLVMValueRef top = LLVMGetLastParam(m->fn);
    struct kiln_values args = {0};
    kiln_build_at_end(job, block);
    LLVMValueRef frame = build_frame(job, top);
    kiln_each_at(i, param, params)
        kiln_push(job->arena, &args, build_restore(job, LLVMTypeOf(param), frame, layout.offsets[i]));
    kiln_push(job->arena, &args, top);
    LLVMValueRef call =
        LLVMBuildCall2(job->builder, LLVMGlobalGetValueType(member->fn), member->fn, args.at, args.len, "");
    if (!kiln_is_void(LLVMTypeOf(call)))
        build_save(job, call, build_frame(job, top), 0);
    LLVMBuildRetVoid(job->builder);
    kiln_push(job->arena, &m->calls, (struct site){call, member});
    return block;
}

static void build_wrapper(struct merger *m, const struct member *member, LLVMValueRef ways_in) {
    struct kiln_job *job = m->job;
    LLVMValueRef fn = member->fn, number = kiln_int(job, 32, LLVMGetNumSuccessors(ways_in));
    LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(fn));
    struct kiln_values params = params_of(job, fn);
    params.len--; /* the top */
    struct layout layout = lay_out(job, params, kiln_is_void(result) ? 0 : kiln_size_of(job, result));
    LLVMAddCase(ways_in, number, add_way_in(m, member, params, layout));

    kiln_shim_clear_param_attributes(fn);
    kiln_remove_attribute(fn, KILN_FUNCTION_INDEX, "noinline");
    kiln_remove_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_APART);
    kiln_add_attribute(fn, KILN_FUNCTION_INDEX, "alwaysinline", 0);
    kiln_set_frame_bytes(job, fn, layout.bytes);
    kiln_build_at_end(job, LLVMAppendBasicBlockInContext(job->context, fn, ""));
    LLVMValueRef end = LLVMBuildUnreachable(job->builder);
    LLVMValueRef top = build_push(job, end, LLVMGetLastParam(fn), layout.bytes,
                                  kiln_add_overflow(job, end, kiln_source_name(job, fn)));
    LLVMValueRef frame = build_frame(job, top);
    kiln_each_at(i, param, params)
        build_save(job, param, frame, layout.offsets[i]);
    LLVMBuildCall2(job->builder, LLVMGlobalGetValueType(m->fn), m->fn, KILN_VALUES(number, top), "");
    LLVMBuildRet(job->builder, kiln_is_void(result) ? NULL : build_restore(job, result, frame, 0));
    LLVMInstructionEraseFromParent(end);
}

/* ---- Cutting at calls and returns ---- */

static void lower_return(struct merger *m, struct site site) {
    struct kiln_job *job = m->job;
    LLVMValueRef top = site.caller->top, values[] = {NULL, top};
    bool has_result = LLVMGetNumOperands(site.inst);
    if (has_result)
        values[0] = LLVMGetOperand(site.inst, 0);
    kiln_build_before(job, site.inst);
    build_jump(m, build_restore(job, kiln_int_type(job, 32), build_frame(job, top), 0), values + !has_result,
               1 + has_result);
    LLVMInstructionEraseFromParent(site.inst);
}

/* Starts a block after the call, which takes the result from its slot. */
static LLVMBasicBlockRef add_resumption(struct merger *m, LLVMValueRef call) {
    LLVMValueRef next = LLVMGetNextInstruction(call);
    LLVMBasicBlockRef block = kiln_shim_split_block(next, "resume");
    kiln_build_before(m->job, next);
    if (!kiln_is_void(LLVMTypeOf(call)))
        LLVMReplaceAllUsesWith(
            call, build_load(m->job, slot_for(m, KILN_VALUES(call, LLVMGetLastParam(m->fn)), 0)));
    return block;
}

static void lower_call(struct merger *m, struct site site, LLVMBasicBlockRef resume, struct kiln_values live,
                       const struct kiln_map *variables) {
    struct kiln_job *job = m->job;
    struct kiln_values args = kiln_arguments(job, site.inst);
    struct layout layout = lay_out(job, live, sizeof(uint32_t));
    if (site.caller->frame_bytes + layout.bytes > m->largest_frame)
        m->largest_frame = site.caller->frame_bytes + layout.bytes;

    LLVMValueRef *top = &args.at[args.len - 1];
    *top = build_push(job, site.inst, *top, layout.bytes, site.caller->overflow);
    LLVMValueRef frame = build_frame(job, *top);
    build_save(job, add_case(m, resume), frame, 0);
    kiln_each_at(i, value, live)
        build_save(job, build_load(job, kiln_map_get(variables, value)), frame, layout.offsets[i]);
    const struct member *callee = kiln_map_get(&m->members, kiln_callee(site.inst));
    build_jump(m, callee->number, args.at, args.len);
    LLVMInstructionEraseFromParent(LLVMGetNextInstruction(site.inst));
    LLVMInstructionEraseFromParent(site.inst);

    kiln_build_before(job, LLVMGetFirstInstruction(resume));
    frame = build_frame(job, build_load(job, m->slots.at[0]));
    kiln_each_at(i, value, live)
        LLVMBuildStore(job->builder, build_restore(job, LLVMTypeOf(value), frame, layout.offsets[i]),
                       kiln_map_get(variables, value));
}

/* Every slot must exist before the first jump is built. */
static void cut(struct merger *m) {
    struct kiln_job *job = m->job;
    struct kiln_blocks resumptions = {0};
    kiln_each(site, m->calls)
        kiln_push(job->arena, &resumptions, add_resumption(m, site.inst));
    kiln_each(site, m->returns)
        lower_return(m, site);
    struct kiln_values *live = kiln_live_into(job, m->fn, resumptions);
    struct kiln_map variables = {0};
    for (size_t i = 0; i < resumptions.len; i++)
        kiln_each(value, live[i])
            if (!kiln_map_get(&variables, value)) {
                kiln_push(job->arena, &m->variables, kiln_shim_demote(value));
                kiln_map_put(job->arena, &variables, value, m->variables.at[m->variables.len - 1]);
            }
    kiln_each_at(i, site, m->calls)
        lower_call(m, site, resumptions.at[i], live[i], &variables);
}

/* Returns the switch that leads the wrappers' calls in. */
static LLVMValueRef begin(struct merger *m, LLVMValueRef model) {
    struct kiln_job *job = m->job;
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(job->context),
                                        KILN_TYPES(kiln_int_type(job, 32), kiln_int_type(job, 64)), false);
    m->fn = LLVMAddFunction(job->module, kiln_format(job->arena, "%s.cycle", kiln_name(model)), type);
    LLVMSetLinkage(m->fn, LLVMInternalLinkage);
    kiln_add_attribute(m->fn, KILN_FUNCTION_INDEX, "noinline", 0);
    kiln_add_attribute(m->fn, KILN_FUNCTION_INDEX, "nounwind", 0);
    kiln_set_tag(m->fn, KILN_FUNCTION_INDEX, KILN_TAG_APART, "");
    kiln_set_tag(m->fn, KILN_FUNCTION_INDEX, KILN_TAG_REPEATS, "");
    LLVMBasicBlockRef entry = LLVMAppendBasicBlockInContext(job->context, m->fn, "");
    m->dispatch = LLVMAppendBasicBlockInContext(job->context, m->fn, "dispatch");
    LLVMBasicBlockRef never = LLVMAppendBasicBlockInContext(job->context, m->fn, "never");
    m->next = add_variable(m, kiln_int_type(job, 32));
    slot_for(m, KILN_VALUES(LLVMGetLastParam(m->fn)), 0);

    kiln_build_at_end(job, never);
    LLVMBuildRetVoid(job->builder);
    kiln_build_at_end(job, m->dispatch);
    m->choice = LLVMBuildSwitch(job->builder, build_load(job, m->next), never, 0);
    kiln_build_at_end(job, entry);
    return LLVMBuildSwitch(job->builder, LLVMGetFirstParam(m->fn), never, 0);
}

static void merge(struct kiln_job *job, struct kiln_values cycle) {
    struct merger m = {.job = job};
    struct member *members = kiln_new(job->arena, struct member, cycle.len);
    LLVMValueRef ways_in = begin(&m, cycle.at[0]);
    kiln_each_at(i, fn, cycle) {
        members[i].fn = fn;
        kiln_map_put(job->arena, &m.members, fn, &members[i]);
    }
    for (size_t i = 0; i < cycle.len; i++)
        move_in(&m, &members[i]);
    for (size_t i = 0; i < cycle.len; i++)
        if (is_called_from_outside(&m, members[i].fn))
            build_wrapper(&m, &members[i], ways_in);
    cut(&m);
    kiln_each(fn, cycle)
        if (!LLVMGetFirstBasicBlock(fn))
            LLVMDeleteFunction(fn);
    kiln_set_frame_bytes(job, m.fn, m.largest_frame);
    kiln_shim_remove_unreachable_blocks(m.fn);
    kiln_shim_promote(m.fn, m.variables.at, m.variables.len);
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
