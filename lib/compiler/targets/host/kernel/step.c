/* How a step reaches its arguments, its place in the launch and its memory. */
#include "targets/host/kernel/step.h"
#include "ir/address.h"
#include "ir/inspect.h"
#include "targets/host/kernel/warps.h"

#define MEMBER(name) offsetof(struct kiln_host_group, name)

static LLVMTypeRef step_type(struct kiln_job *job, unsigned result_bits) {
    LLVMTypeRef params[STEP_PARAM_COUNT];
    for (enum step_param i = 0; i < STEP_PARAM_COUNT; i++)
        params[i] = i <= STEP_STATE ? kiln_pointer_type(job) : kiln_int_type(job, 64);
    return LLVMFunctionType(kiln_int_type(job, result_bits), params, STEP_PARAM_COUNT, false);
}

LLVMValueRef kiln_host_add_step(struct kiln_job *job, const char *name, unsigned result_bits) {
#define AS_NAME(tag, type, name) #name,
    static const char *const names[] = {KILN_STEP_PARAMS(AS_NAME) "count"};
    /* It has external linkage until an item loop calls it, or the optimiser would delete it. */
    LLVMValueRef step = LLVMAddFunction(job->module, name, step_type(job, result_bits));
    for (enum step_param i = 0; i < STEP_PARAM_COUNT; i++)
        kiln_set_name(LLVMGetParam(step, i), names[i]);
    kiln_add_attribute(step, KILN_FUNCTION_INDEX, "nounwind", 0);
    kiln_add_attribute(step, KILN_FUNCTION_INDEX, "alwaysinline", 0);
    return step;
}

LLVMValueRef kiln_host_build_member(struct kiln_job *job, LLVMValueRef step, size_t offset,
                                    LLVMTypeRef type) {
    return LLVMBuildLoad2(job->builder, type, kiln_build_offset(job, LLVMGetParam(step, STEP_GROUP), offset),
                          "");
}

bool kiln_host_reads_member(struct kiln_job *job, LLVMValueRef value, size_t offset, size_t size) {
    if (!LLVMIsALoadInst(value))
        return false;
    int64_t at = 0;
    LLVMValueRef base = kiln_strip_offsets(job, kiln_address_of(value), &at);
    return base == LLVMGetParam(kiln_function_of(value), STEP_GROUP) && at - offset < size;
}

LLVMValueRef kiln_host_build_state_address(struct kiln_job *job, LLVMValueRef step, uint64_t offset,
                                           uint64_t size) {
    LLVMTypeRef byte = kiln_int_type(job, 8);
    LLVMValueRef start =
        LLVMBuildMul(job->builder, LLVMGetParam(step, STEP_GANG), kiln_int(job, 64, offset), "");
    LLVMValueRef array = LLVMBuildGEP2(job->builder, byte, LLVMGetParam(step, STEP_STATE), &start, 1, "");
    LLVMValueRef lane = LLVMGetParam(step, STEP_LANE);
    return LLVMBuildGEP2(job->builder, LLVMArrayType2(byte, size), array, &lane, 1, "");
}

/* Marks on the loads of a step's arguments. */
#define ARGUMENT_MARK "kiln.argument"
#define RESTRICT_MARK "kiln.restrict"
#define OUTPUT_MARK "kiln.output"
#define CONSTANT_MARK "kiln.constant"

static void mark(struct kiln_job *job, LLVMValueRef load, const char *name) {
    kiln_set_metadata(job, load, name, NULL, 0);
}

static bool is_marked(struct kiln_job *job, LLVMValueRef value, const char *name) {
    return LLVMIsALoadInst(value) && kiln_metadata(job, value, name);
}

static LLVMValueRef build_area(struct kiln_job *job, LLVMValueRef step, size_t offset) {
    return kiln_host_build_member(job, step, offset, kiln_pointer_type(job));
}

bool kiln_host_is_in_scratch(struct kiln_job *job, LLVMValueRef pointer) {
    LLVMValueRef origin = kiln_origin_of(pointer);
    if (LLVMIsAArgument(origin))
        return origin == LLVMGetParam(LLVMGetParamParent(origin), STEP_STATE);
    return KILN_READS_MEMBER(job, origin, shared) || KILN_READS_MEMBER(job, origin, dynamic_shared) ||
           KILN_READS_MEMBER(job, origin, temporary);
}

bool kiln_host_is_outside_shared(struct kiln_job *job, LLVMValueRef pointer) {
    LLVMValueRef origin = kiln_origin_of(pointer);
    return LLVMIsAArgument(origin) || LLVMIsAGlobalVariable(origin) ||
           is_marked(job, origin, ARGUMENT_MARK) || KILN_READS_MEMBER(job, origin, dynamic_shared);
}

bool kiln_host_is_plain_output(struct kiln_job *job, LLVMValueRef pointer) {
    return is_marked(job, kiln_origin_of(pointer), OUTPUT_MARK);
}

bool kiln_host_is_constant_input(struct kiln_job *job, LLVMValueRef pointer) {
    return is_marked(job, kiln_origin_of(pointer), CONSTANT_MARK);
}

bool kiln_host_is_argument(struct kiln_job *job, LLVMValueRef origin) {
    return is_marked(job, origin, ARGUMENT_MARK);
}

static bool excludes_arguments(struct kiln_job *job, LLVMValueRef origin) {
    return is_marked(job, origin, RESTRICT_MARK) || kiln_host_is_in_scratch(job, origin) ||
           (LLVMIsAGlobalVariable(origin) && LLVMIsGlobalConstant(origin));
}

bool kiln_host_are_apart(struct kiln_job *job, LLVMValueRef a, LLVMValueRef b) {
    return a != b && ((is_marked(job, a, ARGUMENT_MARK) && excludes_arguments(job, b)) ||
                      (is_marked(job, b, ARGUMENT_MARK) && excludes_arguments(job, a)));
}

LLVMValueRef kiln_host_build_answer(struct kiln_job *job, LLVMValueRef step, enum query query,
                                    unsigned dimension) {
    LLVMTypeRef type = kiln_int_type(job, 64);
    size_t element = dimension * sizeof(size_t);
    switch (query) {
    case QUERY_GLOBAL_ID:
        if (dimension == 0)
            return LLVMGetParam(step, STEP_GLOBAL_X);
        return LLVMBuildNUWAdd(job->builder,
                               kiln_host_build_member(job, step, MEMBER(origin) + element, type),
                               LLVMGetParam(step, STEP_X + dimension), "");
    case QUERY_LOCAL_ID:
        return LLVMGetParam(step, STEP_X + dimension);
    case QUERY_GROUP_ID:
        return kiln_host_build_member(job, step, MEMBER(id) + element, type);
    case QUERY_GLOBAL_OFFSET:
        return kiln_host_build_member(job, step, MEMBER(offset) + element, type);
    case QUERY_GLOBAL_SIZE:
        return kiln_host_build_member(job, step, MEMBER(range) + element, type);
    case QUERY_WORK_DIM:
        return kiln_host_build_member(job, step, MEMBER(dimensions), kiln_int_type(job, 32));
    case QUERY_LOCAL_SIZE:
        return kiln_host_build_member(job, step, MEMBER(size) + element, type);
    case QUERY_NUM_GROUPS:
        return kiln_host_build_member(job, step, MEMBER(count) + element, type);
    case QUERY_DYNAMIC_SHARED:
        return build_area(job, step, MEMBER(dynamic_shared));
    case QUERY_TEMPORARY:
        return build_area(job, step, MEMBER(temporary));
    case QUERY_STATE:
        return LLVMGetParam(step, STEP_STATE);
    case QUERY_LANE:
        return LLVMGetParam(step, STEP_LANE);
    case QUERY_GANG:
        return LLVMGetParam(step, STEP_GANG);
    default:
        return NULL;
    }
}

/* A struct is read where it lies: kiln_host_copy_written_structs has seen to those that are written. */
static LLVMValueRef build_argument(struct host_kernel *kernel, LLVMValueRef step, LLVMValueRef param) {
    struct kiln_job *job = kernel->job;
    unsigned index = kiln_param_index(param);
    const struct kiln_param_record *record = &kernel->signature.params[index];
    LLVMValueRef address = kiln_build_offset(job, LLVMGetParam(step, STEP_ARGS), record->offset);
    if (kiln_byval_type(kernel->fn, index))
        return address;

    LLVMValueRef value = LLVMBuildLoad2(job->builder, LLVMTypeOf(param), address, kiln_name(param));
    LLVMSetAlignment(value, record->align);
    if (kiln_is_pointer(param))
        mark(job, value, ARGUMENT_MARK);
    if (kiln_attribute(kernel->fn, 1 + index, "noalias"))
        mark(job, value, RESTRICT_MARK);
    if (kiln_attribute(kernel->fn, 1 + index, "noalias") &&
        kiln_attribute(kernel->fn, 1 + index, "readonly") && !kernel->has_atomics)
        mark(job, value, CONSTANT_MARK);
    if (kiln_attribute(kernel->fn, 1 + index, "writeonly") && !kernel->has_atomics)
        mark(job, value, OUTPUT_MARK);
    return value;
}

LLVMValueRef kiln_host_build_input(struct host_kernel *kernel, LLVMValueRef step, LLVMValueRef value) {
    struct kiln_job *job = kernel->job;
    if (LLVMIsAArgument(value))
        return LLVMGetParamParent(value) == kernel->fn ? build_argument(kernel, step, value) : NULL;
    const struct shared_variable *shared = kiln_map_get(&kernel->shared_places, value);
    if (shared)
        return kiln_build_offset(job, build_area(job, step, MEMBER(shared)), shared->offset);
    return kiln_host_build_answer(job, step, kiln_host_query(value), kiln_host_query_dimension(value));
}

static void seed_warp(struct flow *flow) {
    struct kiln_job *job = flow->job;
    kiln_set_add(job->arena, &flow->multiples, LLVMGetParam(flow->fn, STEP_X));
    if (kiln_tag(flow->fn, KILN_FUNCTION_INDEX, KILN_TAG_FLAT))
        return;
    kiln_set_add(job->arena, &flow->multiples, LLVMGetParam(flow->fn, STEP_GLOBAL_X));
    kiln_each_instruction(inst, flow->fn)
        if (KILN_READS_MEMBER(job, inst, size[0]) || KILN_READS_MEMBER(job, inst, range[0]))
            kiln_set_add(job->arena, &flow->multiples, inst);
}

struct flow *kiln_host_analyse_step(struct kiln_job *job, LLVMValueRef step, bool speculate) {
    struct flow *flow = kiln_build_flow(job, step);
    static const enum step_param ids[] = {STEP_X, STEP_GLOBAL_X, STEP_LANE};
    for (size_t i = 0; i < KILN_COUNT(ids); i++)
        kiln_seed_shape(flow, LLVMGetParam(step, ids[i]),
                        (struct shape){.certainty = STRIDE_EXACT, .stride = 1});
    if (kiln_tag(step, KILN_FUNCTION_INDEX, KILN_TAG_LOCKSTEP))
        seed_warp(flow);
    flow->is_same_in_warp = kiln_host_is_same_in_warp;
    flow->speculate = speculate;
    kiln_analyse_flow(flow);
    return flow;
}

static LLVMValueRef build_waits_at(struct host_kernel *kernel, LLVMValueRef step) {
    return kiln_host_build_state_address(kernel->job, step, kernel->waits_at, sizeof(uint32_t));
}

/* A barrier's number as it is noted in this round, or with `flip` in the one before. */
static LLVMValueRef build_with_round(struct kiln_job *job, LLVMValueRef step, LLVMValueRef number,
                                     uint32_t flip) {
    LLVMValueRef round = kiln_host_build_member(job, step, MEMBER(round), LLVMTypeOf(number));
    return LLVMBuildXor(job->builder, round, LLVMBuildOr(job->builder, number, kiln_int(job, 32, flip), ""),
                        "");
}

static void build_add_bits(struct kiln_job *job, LLVMValueRef address, uint32_t bits) {
    LLVMValueRef old = LLVMBuildLoad2(job->builder, kiln_int_type(job, 32), address, "");
    LLVMBuildStore(job->builder, LLVMBuildOr(job->builder, old, kiln_int(job, 32, bits), ""), address);
}

void kiln_host_build_arrival(struct host_kernel *kernel, LLVMValueRef step, unsigned barrier,
                             bool may_pause) {
    struct kiln_job *job = kernel->job;
    LLVMValueRef number = kiln_int(job, 32, barrier);
    if (kernel->tracks_items || may_pause) {
        bool is_barrier = barrier && !kiln_host_is_pause(kernel, barrier);
        LLVMValueRef noted = is_barrier ? build_with_round(job, step, number, 0) : number;
        LLVMBuildStore(job->builder, noted, build_waits_at(kernel, step));
    }
    if (!barrier)
        return;
    LLVMValueRef arrivals = kiln_host_build_member(job, step, MEMBER(carried), kiln_pointer_type(job));
    if (kiln_host_is_pause(kernel, barrier)) {
        LLVMBuildStore(job->builder, number,
                       kiln_build_offset(job, arrivals, offsetof(struct kiln_host_arrivals, pause)));
    } else if (kernel->tracks_items) {
        build_add_bits(job, arrivals, barrier);
        build_add_bits(job,
                       kiln_build_offset(job, arrivals, offsetof(struct kiln_host_arrivals, complements)),
                       ~barrier);
    } else {
        LLVMBuildStore(job->builder, number, arrivals);
    }
}

LLVMValueRef kiln_host_build_is_waiting(struct host_kernel *kernel, LLVMValueRef step, LLVMValueRef barrier) {
    struct kiln_job *job = kernel->job;
    LLVMValueRef waits_at =
        LLVMBuildLoad2(job->builder, LLVMTypeOf(barrier), build_waits_at(kernel, step), "");
    kiln_hint_stride(job, waits_at, 0);
    if (!LLVMIsAConstantInt(barrier) || !kiln_host_is_pause(kernel, LLVMConstIntGetZExtValue(barrier)))
        barrier = build_with_round(job, step, barrier, KILN_ODD_ROUND);
    return LLVMBuildICmp(job->builder, LLVMIntEQ, waits_at, barrier, "");
}

void kiln_host_build_other_pause(struct host_kernel *kernel, LLVMValueRef step) {
    struct kiln_job *job = kernel->job;
    LLVMBuilderRef builder = job->builder;
    LLVMBasicBlockRef paused = LLVMAppendBasicBlockInContext(job->context, step, "paused"),
                      rest = LLVMAppendBasicBlockInContext(job->context, step, "");
    LLVMValueRef waits_at = LLVMBuildLoad2(builder, kiln_int_type(job, 32), build_waits_at(kernel, step), "");
    LLVMValueRef first = kiln_int(job, 32, kernel->barriers.len - kernel->join_pauses + 1);
    LLVMValueRef is_paused = LLVMBuildICmp(builder, LLVMIntULT, LLVMBuildSub(builder, waits_at, first, ""),
                                           kiln_int(job, 32, kernel->join_pauses), "");
    LLVMBuildCondBr(builder, is_paused, paused, rest);
    kiln_build_at_end(job, paused);
    LLVMValueRef arrivals = kiln_host_build_member(job, step, MEMBER(carried), kiln_pointer_type(job));
    LLVMBuildStore(builder, waits_at,
                   kiln_build_offset(job, arrivals, offsetof(struct kiln_host_arrivals, pause)));
    LLVMBuildBr(builder, rest);
    kiln_build_at_end(job, rest);
}
