#include "passes/calls/parts.h"

#include "passes/calls/calls.h"

enum { CASE_BITS = 20 }; /* of a number; the rest say which part has the case */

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

static LLVMTypeRef type_of_slots(const struct part *part) {
    return LLVMStructTypeInContext(part->job->context, part->cycle->slots.at, part->cycle->slots.len, false);
}

static LLVMValueRef build_slot(struct part *part, const LLVMValueRef *values, size_t count, size_t index) {
    size_t slot = slot_index(part->job, part->cycle, values, count, index);
    if (!part->memory)
        return part->slots.at[slot];
    return kiln_build_offset(part->job, part->memory,
                             kiln_member_offset(part->job, type_of_slots(part), slot));
}

LLVMValueRef kiln_build_from_slot(struct part *part, const LLVMValueRef *values, size_t count, size_t index) {
    return LLVMBuildLoad2(part->job->builder, LLVMTypeOf(values[index]),
                          build_slot(part, values, count, index), "");
}

struct kiln_values kiln_params_of(struct kiln_job *job, LLVMValueRef fn) {
    struct kiln_values params = {0};
    for (LLVMValueRef param = LLVMGetFirstParam(fn); param; param = LLVMGetNextParam(param))
        kiln_push(job->arena, &params, param);
    return params;
}

void kiln_add_slots(struct kiln_job *job, struct cycle *cycle, LLVMValueRef fn) {
    struct kiln_values params = kiln_params_of(job, fn);
    for (size_t i = params.len; i-- > 0;)
        slot_index(job, cycle, params.at, params.len, i);
    LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(fn));
    if (!kiln_is_void(result))
        slot_index(job, cycle, KILN_VALUES(LLVMGetPoison(result), LLVMGetLastParam(fn)), 0);
}

LLVMValueRef kiln_load_variable(struct kiln_job *job, LLVMValueRef variable) {
    return LLVMBuildLoad2(job->builder, LLVMGetAllocatedType(variable), variable, "");
}

void kiln_build_jump(struct part *part, LLVMValueRef next, const LLVMValueRef *values, size_t count) {
    LLVMBuilderRef b = part->job->builder;
    /* The other slots get no value, so that none stays live around the loop. */
    kiln_each(slot, part->slots)
        LLVMBuildStore(b, LLVMGetPoison(LLVMGetAllocatedType(slot)), slot);
    for (size_t i = 0; i < count; i++)
        LLVMBuildStore(b, values[i], build_slot(part, values, count, i));
    if (part->index) {
        LLVMBuildRet(b, next);
        return;
    }
    LLVMBuildStore(b, next, part->next);
    LLVMBuildBr(b, part->dispatch);
}

LLVMValueRef kiln_add_case(struct part *part, LLVMBasicBlockRef block, struct kiln_gate *gate,
                           struct kiln_values restored) {
    struct kiln_job *job = part->job;
    LLVMValueRef number = kiln_int(job, 32, part->index << CASE_BITS | LLVMGetNumSuccessors(part->choice));
    LLVMAddCase(part->choice, number,
                kiln_lead_through_gates(job, gate, part->next, number, block, restored));
    kiln_build_before(job, LLVMGetFirstInstruction(block));
    LLVMBuildStore(job->builder, kiln_int(job, 32, 0), part->next);
    return number;
}

/* ---- Parts ---- */

static LLVMValueRef add_variable(struct part *part, LLVMTypeRef type) {
    kiln_push(part->job->arena, &part->variables, LLVMBuildAlloca(part->job->builder, type, ""));
    return part->variables.at[part->variables.len - 1];
}

struct part *kiln_add_part(struct kiln_job *job, struct cycle *cycle, LLVMValueRef model, bool is_alone) {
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

    LLVMBuilderRef b = job->builder;
    LLVMBasicBlockRef entry = LLVMAppendBasicBlockInContext(job->context, part->fn, "");
    part->dispatch = LLVMAppendBasicBlockInContext(job->context, part->fn, "dispatch");
    LLVMBasicBlockRef never = LLVMAppendBasicBlockInContext(job->context, part->fn, "never");
    kiln_build_at_end(job, entry);
    part->next = add_variable(part, number);
    if (is_alone)
        kiln_each(slot, cycle->slots)
            kiln_push(job->arena, &part->slots, add_variable(part, slot));
    else
        part->memory =
            part->index ? LLVMGetLastParam(part->fn) : LLVMBuildAlloca(b, type_of_slots(part), "slots");
    /* Intel's CPU runtime 2026.2 takes a wrong branch if slots that nothing has read yet are undefined. */
    if (part->memory && !part->index)
        LLVMBuildStore(b, LLVMConstNull(type_of_slots(part)), part->memory);
    if (part->index) {
        LLVMBuildStore(b, LLVMGetFirstParam(part->fn), part->next);
        LLVMBuildBr(b, part->dispatch);
    }
    kiln_build_at_end(job, part->dispatch);
    part->choice = LLVMBuildSwitch(b, kiln_load_variable(job, part->next), never, 0);
    kiln_build_at_end(job, never);
    LLVMBuildRet(b, part->index ? kiln_int(job, 32, 0) : NULL);
    return part;
}

LLVMValueRef kiln_connect_first_part(const struct part *part) {
    struct kiln_job *job = part->job;
    LLVMBuilderRef b = job->builder;
    LLVMBasicBlockRef never = LLVMGetSwitchDefaultDest(part->choice);
    kiln_build_at_end(job, LLVMGetEntryBasicBlock(part->fn));
    LLVMValueRef ways_in = LLVMBuildSwitch(b, LLVMGetFirstParam(part->fn), never, 0);
    if (part->cycle->parts.len == 1)
        return ways_in;

    LLVMBasicBlockRef elsewhere = LLVMAppendBasicBlockInContext(job->context, part->fn, "elsewhere");
    LLVMSetSuccessor(part->choice, 0, elsewhere);
    kiln_build_at_end(job, elsewhere);
    LLVMValueRef wanted = kiln_load_variable(job, part->next);
    LLVMValueRef choice =
        LLVMBuildSwitch(b, LLVMBuildLShr(b, wanted, kiln_int(job, 32, CASE_BITS), ""), never, 0);
    for (size_t i = 1; i < part->cycle->parts.len; i++) {
        LLVMBasicBlockRef block = LLVMAppendBasicBlockInContext(job->context, part->fn, "part");
        LLVMValueRef fn = part->cycle->parts.at[i]->fn;
        LLVMAddCase(choice, kiln_int(job, 32, i), block);
        kiln_build_at_end(job, block);
        LLVMBuildStore(
            b, LLVMBuildCall2(b, LLVMGlobalGetValueType(fn), fn, KILN_VALUES(wanted, part->memory), ""),
            part->next);
        LLVMBuildBr(b, part->dispatch);
    }
    return ways_in;
}
