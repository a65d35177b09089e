/* Make a step of the code that one work-item runs from the kernel's start, or a barrier, to the next
 * barrier or its end. Steps may overlap, so each gets copies of its blocks.
 * Needs: barriers as edges, and the values that cross them as variables.
 *
 *   prologue:   read the arguments, ids and variables that the step uses
 *   ...         the copied blocks
 *   barrier:    save the variables that the step sets, note which step is next, and return
 */
#include "ir/inspect.h"
#include "targets/host/kernel/step.h"
#include "targets/host/kernel/warps.h"
#include "targets/host/steps/steps.h"

struct extraction {
    struct host_kernel *kernel;
    struct kiln_job *job;
    LLVMValueRef step;
    LLVMBasicBlockRef prologue; /* has no terminator until the end */
    struct kiln_blocks blocks;  /* of the kernel */
    struct kiln_map copy_of;    /* its blocks and values -> the step's */
    bool may_pause;
    struct barriers exits;
    const struct barrier *end; /* see struct step */
};

static LLVMBasicBlockRef add_block(struct extraction *e, const char *name) {
    return LLVMAppendBasicBlockInContext(e->job->context, e->step, name);
}

static void add_reached(struct extraction *e, LLVMBasicBlockRef block) {
    if (kiln_map_get(&e->copy_of, block))
        return;
    kiln_map_put(e->job->arena, &e->copy_of, block, add_block(e, LLVMGetBasicBlockName(block)));
    kiln_push(e->job->arena, &e->blocks, block);
}

static void find_blocks(struct extraction *e, LLVMBasicBlockRef start) {
    unsigned exits = 0;
    add_reached(e, start);
    kiln_each(block, e->blocks) {
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
        exits += LLVMIsAReturnInst(branch) != NULL;
        for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++) {
            struct barrier *barrier = kiln_map_get(&e->kernel->barrier_at, LLVMGetSuccessor(branch, i));
            if (!barrier) {
                add_reached(e, LLVMGetSuccessor(branch, i));
                continue;
            }
            exits++;
            barrier->sources++;
            kiln_push(e->job->arena, &e->exits, barrier);
            e->end = barrier;
            e->may_pause |= barrier == e->kernel->pause;
        }
    }
    if (exits > 1 || e->may_pause || e->kernel->tracks_items)
        e->end = NULL;
}

/* A step reads the uniform variables from a copy, since the first item to finish overwrites them. */
static LLVMValueRef build_variable_address(struct extraction *e, const struct variable *variable,
                                           bool saving) {
    struct kiln_job *job = e->job;
    if (!variable->uniform)
        return kiln_host_build_state_address(job, e->step, variable->offset,
                                             kiln_size_of(job, LLVMGetAllocatedType(variable->alloca)));
    LLVMValueRef carried =
        saving ? kiln_host_build_member(job, e->step, offsetof(struct kiln_host_group, carried),
                                        kiln_pointer_type(job))
               : LLVMGetParam(e->step, STEP_CARRIED);
    return kiln_build_offset(job, carried, variable->offset);
}

static LLVMValueRef restore_variable(struct extraction *e, const struct variable *variable) {
    LLVMTypeRef type = LLVMGetAllocatedType(variable->alloca);
    LLVMValueRef alloca = LLVMBuildAlloca(e->job->builder, type, kiln_name(variable->alloca));
    LLVMValueRef value =
        LLVMBuildLoad2(e->job->builder, type, build_variable_address(e, variable, false), "");
    if (!variable->uniform && variable->along_x.certainty <= STRIDE_CHECKED)
        kiln_hint_stride(e->job, value, variable->along_x.stride);
    if (!variable->uniform)
        kiln_set_metadata(e->job, value, KILN_RESTORED, NULL, 0);
    LLVMBuildStore(e->job->builder, value, alloca);
    return alloca;
}

/* Moves the builder. */
static LLVMValueRef translate(struct extraction *e, LLVMValueRef value) {
    LLVMValueRef copy = kiln_map_get(&e->copy_of, value);
    if (copy)
        return copy;
    kiln_build_at_end(e->job, e->prologue);
    const struct variable *variable = kiln_map_get(&e->kernel->variables, value);
    copy = variable ? restore_variable(e, variable) : kiln_host_build_input(e->kernel, e->step, value);
    if (copy)
        kiln_map_put(e->job->arena, &e->copy_of, value, copy);
    return copy ? copy : value;
}

static void build_return(struct extraction *e, unsigned barrier) {
    if (!e->end)
        kiln_host_build_arrival(e->kernel, e->step, barrier, e->may_pause);
    LLVMBuildRet(e->job->builder, kiln_int(e->job, 1, true));
}

static LLVMBasicBlockRef build_exit(struct extraction *e, const struct barrier *barrier) {
    LLVMBasicBlockRef exit = add_block(e, "barrier");
    kiln_each(variable, barrier->live) {
        if (!kiln_map_get(&e->copy_of, variable->home))
            continue;
        LLVMValueRef alloca = translate(e, variable->alloca);
        kiln_build_at_end(e->job, exit);
        LLVMValueRef value = LLVMBuildLoad2(e->job->builder, LLVMGetAllocatedType(alloca), alloca, "");
        LLVMBuildStore(e->job->builder, value, build_variable_address(e, variable, true));
    }
    kiln_build_at_end(e->job, exit);
    build_return(e, barrier->number);
    return exit;
}

static LLVMValueRef translate_operand(struct extraction *e, LLVMValueRef operand) {
    if (!LLVMValueIsBasicBlock(operand))
        return translate(e, operand);
    LLVMBasicBlockRef block = LLVMValueAsBasicBlock(operand);
    const struct barrier *barrier = kiln_map_get(&e->kernel->barrier_at, block);
    return LLVMBasicBlockAsValue(barrier ? build_exit(e, barrier) : kiln_map_get(&e->copy_of, block));
}

static bool is_copied(struct extraction *e, LLVMValueRef inst) {
    return !kiln_host_query(inst) && !LLVMIsAReturnInst(inst) && !kiln_map_get(&e->kernel->variables, inst);
}

static void copy_block(struct extraction *e, LLVMBasicBlockRef block) {
    struct kiln_job *job = e->job;
    kiln_build_at_end(job, kiln_map_get(&e->copy_of, block));
    kiln_each_in_block(inst, block) {
        if (LLVMIsAReturnInst(inst))
            build_return(e, 0);
        if (!is_copied(e, inst))
            continue;
        LLVMValueRef copy = LLVMIsAPHINode(inst)
                                ? LLVMBuildPhi(job->builder, LLVMTypeOf(inst), kiln_name(inst))
                                : LLVMInstructionClone(inst);
        if (!LLVMIsAPHINode(inst))
            LLVMInsertIntoBuilderWithName(job->builder, copy, kiln_name(inst));
        kiln_map_put(job->arena, &e->copy_of, inst, copy);
    }
}

static void connect(struct extraction *e, LLVMValueRef inst) {
    LLVMValueRef copy = kiln_map_get(&e->copy_of, inst);
    for (int i = 0; i < LLVMGetNumOperands(inst); i++) {
        if (!LLVMIsAPHINode(inst)) {
            LLVMSetOperand(copy, i, translate_operand(e, LLVMGetOperand(inst, i)));
            continue;
        }
        LLVMBasicBlockRef from = kiln_map_get(&e->copy_of, LLVMGetIncomingBlock(inst, i));
        if (from)
            LLVMAddIncoming(copy, (LLVMValueRef[]){translate(e, LLVMGetOperand(inst, i))}, &from, 1);
    }
}

/* Items that have returned, or have left the loop that pauses, sit out the step. */
static void finish_prologue(struct extraction *e, unsigned number) {
    struct kiln_job *job = e->job;
    LLVMBasicBlockRef start = kiln_map_get(&e->copy_of, e->blocks.at[0]);
    kiln_build_at_end(job, e->prologue);
    if (!number || (!e->kernel->tracks_items && !kiln_host_is_pause(e->kernel, number))) {
        LLVMBuildBr(job->builder, start);
        return;
    }
    LLVMBasicBlockRef absent = add_block(e, "absent");
    LLVMBuildCondBr(job->builder, kiln_host_build_is_waiting(e->kernel, e->step, kiln_int(job, 32, number)),
                    start, absent);
    kiln_build_at_end(job, absent);
    if (e->kernel->join_pauses && kiln_host_is_pause(e->kernel, number))
        kiln_host_build_other_pause(e->kernel, e->step);
    LLVMBuildRet(job->builder, kiln_int(job, 1, true));
}

static void extract_step(struct host_kernel *kernel, LLVMBasicBlockRef start, unsigned number) {
    struct kiln_job *job = kernel->job;
    struct extraction e = {.kernel = kernel, .job = job};
    e.step = kiln_host_add_step(job, kiln_format(job->arena, "%s.step%u", kernel->name, number), 1);
    e.prologue = add_block(&e, "prologue");
    find_blocks(&e, start);
    kiln_each(block, e.blocks)
        copy_block(&e, block);
    kiln_each(block, e.blocks)
        kiln_each_in_block(inst, block)
            if (is_copied(&e, inst))
                connect(&e, inst);
    finish_prologue(&e, number);
    if (kernel->in_lockstep)
        kiln_set_tag(e.step, KILN_FUNCTION_INDEX, KILN_TAG_LOCKSTEP, "");
    if (kernel->is_flat)
        kiln_set_tag(e.step, KILN_FUNCTION_INDEX, KILN_TAG_FLAT, "");
    kiln_push(job->arena, &kernel->steps,
              {.scalar = e.step,
               .end = e.end,
               .exits = e.exits,
               .has_warp_operation = kiln_host_has_warp_operation(e.step)});
}

void kiln_host_extract_steps(struct host_kernel *kernel) {
    extract_step(kernel, LLVMGetEntryBasicBlock(kernel->fn), 0);
    kiln_each(barrier, kernel->barriers)
        extract_step(kernel, barrier->resume, barrier->number);
}
