/* Move to the work-item's stack the locals that a device cannot hold by itself, and check for overflow.
 * Needs: helpers inlined, and jumps lowered.  Leaves: only allocas of a constant size, and none in a cycle that
 * kiln-lower-recursion will merge. A helper that leads to the stack has its top as one more parameter.
 *   %a = alloca float, i64 %n  ->  top -= round_up(4 * %n);  if (top < 0) fail;  %a = stack + top
 */
#include <string.h>

#include "ir/inspect.h"
#include "ir/shim_flow.h"
#include "passes/calls/calls.h"

enum {
    /* A real call counts this much too, so that endless recursion overflows although it has become a loop. */
    LEAST_FRAME = KILN_STACK_ALIGN,
    /* The runtime leaves room below the limit of real calls for frames with no larger local than this. */
    LARGEST_NATIVE_LOCAL = 16 << 10,
    SIZE_BITS = 31, /* no stack is larger */
};

struct frame {
    struct kiln_job *job;
    bool recurses, is_native;
    struct kiln_values fixed, dynamic; /* the allocas that move */
    uint64_t bytes;                    /* of the fixed ones */
    LLVMValueRef start, top;           /* the top on entry; a variable for it, if there are dynamic ones */
};

/* ---- What moves ---- */

static bool is_only_accessed(LLVMValueRef address) {
    kiln_each_use(use, address) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAGetElementPtrInst(user) ? !is_only_accessed(user)
                                           : !LLVMIsALoadInst(user) && !LLVMIsAIntrinsicInst(user) &&
                                                 !kiln_stores_other_than(user, address))
            return false;
    }
    return true;
}

/* For a function whose kernels all have a stack anyway. Without generic pointers, one private address in memory
 * makes every access through a loaded pointer branch. */
static bool is_better_on_stack(struct kiln_job *job, LLVMValueRef alloca) {
    if (job->target->recurses)
        return kiln_alloca_size(job, alloca) > LARGEST_NATIVE_LOCAL;
    return !job->target->has_generic_pointers && !is_only_accessed(alloca);
}

/* Makes it a local of each kernel, which can then move too. Only its address stays thread-local. */
static void put_in_kernels(struct kiln_job *job, LLVMValueRef variable) {
    LLVMValueRef holder = kiln_add_thread_local(job, LLVMGetUndef(kiln_pointer_type(job)), "");
    struct kiln_values kernels = kiln_kernels(job), users = kiln_users(job, variable);
    struct kiln_map addresses = {0};
    kiln_each(kernel, kernels) {
        struct kiln_map reached = kiln_set_of(job, kiln_reached_from(job, kernel));
        if (!kiln_map_get(&reached, variable))
            continue;
        kiln_build_at_start(job, kernel);
        kiln_map_put(job->arena, &addresses, kernel, kiln_build_own_copy(job, variable));
        LLVMBuildStore(job->builder, kiln_map_get(&addresses, kernel), holder);
    }
    kiln_each(user, users) {
        LLVMValueRef fn = kiln_function_of(user);
        kiln_build_at_start(job, fn);
        if (!kiln_map_get(&addresses, fn))
            kiln_map_put(job->arena, &addresses, fn,
                         LLVMBuildLoad2(job->builder, kiln_pointer_type(job), holder, ""));
        kiln_replace_operand(user, variable, kiln_map_get(&addresses, fn));
    }
}

static void move_thread_locals(struct kiln_job *job, const struct kiln_map *without_stack) {
    struct kiln_values globals = kiln_globals(job);
    kiln_each(variable, globals) {
        if (!kiln_belongs_to_item(variable) || kiln_map_get(without_stack, variable))
            continue;
        kiln_shim_expand_constant_users(variable);
        kiln_shim_remove_dead_constant_users(variable);
        if (!is_only_accessed(variable))
            put_in_kernels(job, variable);
    }
}

static struct frame *plan_frame(struct kiln_job *job, LLVMValueRef fn, struct frame frame, bool has_stack) {
    kiln_each_instruction(inst, fn) {
        if (kiln_is_dynamic_alloca(inst))
            kiln_push(job->arena, &frame.dynamic, inst);
        else if (LLVMIsAAllocaInst(inst) &&
                 ((frame.recurses && !frame.is_native) || (has_stack && is_better_on_stack(job, inst))))
            kiln_push(job->arena, &frame.fixed, inst);
    }
    if (!frame.recurses && !frame.fixed.len && !frame.dynamic.len)
        return NULL;
    struct frame *kept = kiln_new(job->arena, struct frame, 1);
    *kept = frame;
    return kept;
}

/* ---- One function ---- */

static LLVMValueRef build_below(struct kiln_job *job, LLVMValueRef place, uint64_t bytes) {
    return bytes ? LLVMBuildSub(job->builder, place, kiln_int(job, 64, bytes), "") : place;
}

/* It is computed anew at each use, so that it need not be saved across calls. */
static LLVMValueRef build_top(const struct frame *frame) {
    struct kiln_job *job = frame->job;
    return frame->top ? LLVMBuildLoad2(job->builder, kiln_int_type(job, 64), frame->top, "")
                      : build_below(job, frame->start, frame->bytes);
}

static uint64_t padding_of(LLVMValueRef alloca) {
    return LLVMGetAlignment(alloca) > KILN_STACK_ALIGN ? LLVMGetAlignment(alloca) - KILN_STACK_ALIGN : 0;
}

static LLVMValueRef build_address(struct kiln_job *job, LLVMValueRef alloca, LLVMValueRef place,
                                  int64_t bytes) {
    LLVMValueRef address = kiln_build_stack_address(job, place, bytes);
    if (!padding_of(alloca))
        return address;
    LLVMValueRef negated = LLVMBuildNeg(job->builder, kiln_build_address_bits(job, address), "");
    return kiln_build_byte_gep(
        job, address,
        LLVMBuildAnd(job->builder, negated, kiln_int(job, 64, LLVMGetAlignment(alloca) - 1), ""));
}

static void move_fixed(struct frame *frame, LLVMValueRef alloca) {
    struct kiln_job *job = frame->job;
    unsigned align = padding_of(alloca) ? KILN_STACK_ALIGN : LLVMGetAlignment(alloca);
    frame->bytes = kiln_round_up(frame->bytes + kiln_alloca_size(job, alloca) + padding_of(alloca), align);
    LLVMValueRef shared = NULL;
    struct kiln_values users = kiln_users(job, alloca);
    kiln_each(user, users) {
        if (kiln_is_lifetime_marker(user)) {
            LLVMInstructionEraseFromParent(user);
        } else if (!LLVMIsAPHINode(user)) {
            kiln_build_before(job, user);
            kiln_replace_operand(user, alloca,
                                 build_address(job, alloca, frame->start, -(int64_t)frame->bytes));
        }
    }
    if (LLVMGetFirstUse(alloca)) {
        kiln_build_before(job, alloca);
        shared = build_address(job, alloca, frame->start, -(int64_t)frame->bytes);
    }
    kiln_replace_and_erase(alloca, shared);
}

static void move_dynamic(const struct frame *frame, LLVMValueRef alloca) {
    struct kiln_job *job = frame->job;
    LLVMBuilderRef b = job->builder;
    LLVMBasicBlockRef overflow = kiln_add_overflow(job, alloca, kiln_source_function(job, alloca));
    kiln_build_before(job, alloca);
    uint64_t element = kiln_size_of(job, LLVMGetAllocatedType(alloca));
    LLVMValueRef count = kiln_build_resize(job, LLVMGetOperand(alloca, 0), 64);
    LLVMValueRef is_huge =
        LLVMBuildICmp(b, LLVMIntUGT, count,
                      kiln_int(job, 64, element ? (UINT64_C(1) << SIZE_BITS) / element : UINT64_MAX), "");
    LLVMValueRef bytes = LLVMBuildAdd(b, LLVMBuildMul(b, count, kiln_int(job, 64, element), ""),
                                      kiln_int(job, 64, padding_of(alloca)), "");
    LLVMValueRef top = LLVMBuildAnd(b, LLVMBuildSub(b, build_top(frame), bytes, ""),
                                    kiln_int(job, 64, -KILN_STACK_ALIGN), "top");
    LLVMValueRef is_below = LLVMBuildICmp(b, LLVMIntSLT, top, kiln_int(job, 64, 0), "");
    kiln_leave_if(job, alloca, LLVMBuildOr(b, is_huge, is_below, ""), overflow);
    LLVMBuildStore(b, top, frame->top);
    struct kiln_values users = kiln_users(job, alloca);
    LLVMValueRef address = build_address(job, alloca, top, 0);
    kiln_each(user, users)
        if (kiln_is_lifetime_marker(user))
            LLVMInstructionEraseFromParent(user);
    kiln_replace_and_erase(alloca, address);
}

/* What stacksave gives is only ever handed back to stackrestore, so the top itself will do. */
static void lower_scope(const struct frame *frame, LLVMValueRef inst) {
    struct kiln_job *job = frame->job;
    kiln_build_before(job, inst);
    if (kiln_is_intrinsic(inst, "llvm.stacksave")) {
        kiln_replace_and_erase(inst, LLVMBuildIntToPtr(job->builder, build_top(frame), LLVMTypeOf(inst), ""));
    } else if (kiln_is_intrinsic(inst, "llvm.stackrestore")) {
        LLVMBuildStore(job->builder, kiln_build_address_bits(job, LLVMGetOperand(inst, 0)), frame->top);
        LLVMInstructionEraseFromParent(inst);
    }
}

/* The thread's own stack and the work-item's count against one size. */
static LLVMValueRef build_is_past_call_limit(const struct frame *frame) {
    struct kiln_job *job = frame->job;
    LLVMTypeRef pointer = kiln_pointer_type(job);
    LLVMValueRef here = kiln_build_intrinsic(job, "llvm.addressofreturnaddress", &pointer, 1, NULL, 0);
    LLVMValueRef left = LLVMBuildAdd(job->builder, kiln_build_address_bits(job, here), frame->start, "");
    return LLVMBuildICmp(job->builder, LLVMIntSLT, left,
                         kiln_build_query(job, KILN_CALL_LIMIT, kiln_int_type(job, 64), NULL), "");
}

static void check_on_entry(const struct frame *frame, LLVMValueRef fn, LLVMValueRef first) {
    struct kiln_job *job = frame->job;
    LLVMBasicBlockRef overflow = kiln_add_overflow(job, first, kiln_source_name(job, fn));
    kiln_build_before(job, first);
    if (frame->is_native)
        kiln_leave_if(job, first, build_is_past_call_limit(frame), overflow);
    if (frame->fixed.len)
        kiln_leave_if(
            job, first,
            LLVMBuildICmp(job->builder, LLVMIntSLT, frame->start, kiln_int(job, 64, frame->bytes), ""),
            overflow);
}

static uint64_t native_bytes(struct kiln_job *job, LLVMValueRef fn) {
    uint64_t bytes = 0;
    kiln_each_in_block(inst, LLVMGetEntryBasicBlock(fn))
        bytes += LLVMIsAAllocaInst(inst) ? kiln_alloca_size(job, inst) : 0;
    return bytes;
}

/* Leaves in the entry block only the allocas that stay, so that the checks can split the code after them. */
static LLVMValueRef part_entry(struct frame *frame, LLVMValueRef fn) {
    struct kiln_job *job = frame->job;
    struct kiln_map moving = kiln_set_of(job, frame->fixed);
    struct kiln_values staying = {0};
    kiln_each_in_block(inst, LLVMGetEntryBasicBlock(fn))
        if (LLVMIsAAllocaInst(inst) && !kiln_is_dynamic_alloca(inst) && !kiln_map_get(&moving, inst))
            kiln_push(job->arena, &staying, inst);
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(fn);
    kiln_shim_split_block(LLVMGetFirstInstruction(entry), "start");
    LLVMValueRef onward = LLVMGetBasicBlockTerminator(entry);
    kiln_build_before(job, onward);
    kiln_each(alloca, staying) {
        LLVMInstructionRemoveFromParent(alloca);
        LLVMInsertIntoBuilderWithName(job->builder, alloca, kiln_format(job->arena, "%s", kiln_name(alloca)));
    }
    return onward;
}

static void lower_frame(struct frame *frame, LLVMValueRef fn, const struct kiln_map *takes_top) {
    struct kiln_job *job = frame->job;
    LLVMValueRef onward = part_entry(frame, fn);
    frame->start = kiln_is_kernel(fn) ? kiln_build_query(job, KILN_STACK_SIZE, kiln_int_type(job, 64), NULL)
                                      : LLVMGetLastParam(fn);
    LLVMValueRef top =
        frame->dynamic.len ? LLVMBuildAlloca(job->builder, kiln_int_type(job, 64), "top") : NULL;
    kiln_each(alloca, frame->fixed)
        move_fixed(frame, alloca);
    frame->bytes = kiln_round_up(frame->bytes, KILN_STACK_ALIGN) + (frame->is_native ? LEAST_FRAME : 0);
    kiln_set_frame_bytes(job, fn, frame->bytes + (frame->is_native ? native_bytes(job, fn) : 0));
    if (frame->is_native)
        kiln_set_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_REPEATS, "");
    if (top) {
        kiln_set_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_GROWS, "");
        kiln_build_before(job, onward);
        LLVMBuildStore(job->builder, build_top(frame), top);
        frame->top = top;
    }
    if (frame->is_native || frame->fixed.len)
        check_on_entry(frame, fn, onward);
    kiln_each(alloca, frame->dynamic)
        move_dynamic(frame, alloca);

    struct kiln_values insts = kiln_instructions(job, fn);
    kiln_each(inst, insts) {
        kiln_build_before(job, inst);
        if (kiln_map_get(takes_top, inst))
            kiln_set_last_argument(inst, build_top(frame));
        else if (top)
            lower_scope(frame, inst);
    }
    if (top)
        kiln_shim_promote(fn, &top, 1);
}

/* ---- The module ---- */

/* Where the size has turned out to be constant, nothing is left to free. */
static bool drop_idle_scopes(struct kiln_job *job) {
    bool changed = false;
    kiln_each_function(intrinsic, job->module) {
        bool is_scope = kiln_starts_with(kiln_name(intrinsic), "llvm.stacksave") ||
                        kiln_starts_with(kiln_name(intrinsic), "llvm.stackrestore");
        struct kiln_values calls = is_scope ? kiln_users(job, intrinsic) : (struct kiln_values){0};
        kiln_each(call, calls)
            kiln_replace_and_erase(call, LLVMGetFirstUse(call) ? LLVMGetPoison(LLVMTypeOf(call)) : NULL);
        changed |= is_scope;
    }
    if (changed)
        kiln_run_llvm(job, "globaldce");
    return changed;
}

/* The same bytes of the stack hold one type after another. */
static void forget_types(struct kiln_job *job, struct kiln_values kernels) {
    struct kiln_values reached = kiln_reached_until(job, kernels, NULL);
    unsigned kinds[] = {kiln_md_kind(job, "tbaa"), kiln_md_kind(job, "tbaa.struct")};
    kiln_each(fn, reached)
        for (LLVMValueRef inst = LLVMIsAFunction(fn) ? kiln_first_instruction(fn) : NULL; inst;
             inst = kiln_next_instruction(inst))
            for (size_t i = 0; i < KILN_COUNT(kinds); i++)
                LLVMSetMetadata(inst, kinds[i], NULL);
}

static bool is_stack_of_item(LLVMValueRef value) {
    return strcmp(kiln_name(value), KILN_STACK_OF_ITEM) == 0;
}

/* What the kernels that need no stack reach. */
static struct kiln_map reached_without_stack(struct kiln_job *job, const struct kiln_cycles *cycles,
                                             const struct kiln_map *growing) {
    struct kiln_values kernels = kiln_kernels(job), plain = {0};
    kiln_each(kernel, kernels)
        if (!kiln_map_get(growing, kernel) && !kiln_reaches_cycle(job, cycles, kernel))
            kiln_push(job->arena, &plain, kernel);
    return kiln_set_of(job, kiln_reached_until(job, plain, NULL));
}

bool kiln_lower_stack(struct kiln_job *job) {
    struct kiln_cycles cycles = kiln_find_cycles(job);
    struct kiln_map growing = kiln_reaching(job, kiln_has_dynamic_alloca);
    if (!cycles.all.len && !growing.len)
        return drop_idle_scopes(job);
    struct kiln_map in_group = kiln_reaching(job, kiln_belongs_to_group),
                    without_stack = reached_without_stack(job, &cycles, &growing), frames = {0};
    if (!job->target->has_generic_pointers)
        move_thread_locals(job, &without_stack);
    /* Functions are replaced as they get parameters, so each is known by its entry block. */
    struct kiln_values anchors = {0};
    kiln_each_function(fn, job->module) {
        const struct kiln_values *cycle = kiln_cycle_of(&cycles, fn);
        struct frame kind = {.job = job,
                             .recurses = cycle,
                             .is_native = cycle && kiln_recurses_natively(job, cycle, &in_group)};
        struct frame *frame = plan_frame(job, fn, kind, !kiln_map_get(&without_stack, fn));
        if (!frame)
            continue;
        kiln_map_put(job->arena, &frames, LLVMGetEntryBasicBlock(fn), frame);
        kiln_push(job->arena, &anchors, LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(fn)));
    }
    struct kiln_values calls = kiln_add_helper_params(job, anchors, kiln_int_type(job, 64), "kiln_top");
    struct kiln_map takes_top = kiln_set_of(job, calls), seen = {0};
    kiln_each(call, calls)
        kiln_push(job->arena, &anchors, call);
    kiln_each(anchor, anchors) {
        LLVMValueRef fn = kiln_function_of(anchor);
        struct frame *frame = kiln_map_get(&frames, LLVMGetEntryBasicBlock(fn));
        if (kiln_set_add(job->arena, &seen, fn))
            lower_frame(frame ? frame : &(struct frame){.job = job}, fn, &takes_top);
    }
    drop_idle_scopes(job);

    struct kiln_map storing = kiln_reaching(job, is_stack_of_item);
    struct kiln_values kernels = kiln_kernels(job), affected = {0};
    kiln_each(kernel, kernels)
        if (kiln_map_get(&storing, kernel))
            kiln_push(job->arena, &affected, kernel);
    forget_types(job, affected);
    return true;
}
