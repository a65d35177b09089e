/* Critical sections and OpenMP's locks. Work-items may run in lockstep, so one that waited for a lock would keep
 * its holder from going on. The section therefore goes inside the loop that tries:
 *   lock(); section; unlock();  ->  do { busy = try(); if (!busy) { section; busy = unlock(); } } while (busy & 1);
 *
 * An optimiser that knew when `busy & 1` holds would take the section out again. Two locks could still be held
 * crosswise, so one lock stands for all, and its holder may take it again.
 */
#include "analysis/builtins.h"
#include "passes/openmp/kmpc.h"

static bool enters(LLVMValueRef inst) {
    static const char *const names[] = {LOCK_ENTER, "__kmpc_critical", "__kmpc_critical_with_hint",
                                        "omp_set_lock", "omp_set_nest_lock"};
    return kiln_is_one_of(kiln_callee_name(inst), names, KILN_COUNT(names));
}

static bool leaves(LLVMValueRef inst) {
    static const char *const names[] = {LOCK_EXIT, "__kmpc_end_critical", "omp_unset_lock",
                                        "omp_unset_nest_lock"};
    return kiln_is_one_of(kiln_callee_name(inst), names, KILN_COUNT(names));
}

struct section {
    struct kiln_values inner, exits; /* the calls that it holds, and those that end it */
    struct kiln_map depths;          /* at the start of each block */
};

/* False if some path returns inside the section, or two paths disagree on how many locks are held. */
static bool follow(struct kiln_job *job, struct section *section, LLVMValueRef start) {
    struct KILN_LIST(struct path {
        LLVMValueRef inst;
        uintptr_t depth;
    }) paths = {0};
    kiln_push(job->arena, &paths, (struct path){LLVMGetNextInstruction(start), 1});
    kiln_each(path, paths) {
        LLVMValueRef inst = path.inst;
        for (; path.depth && !LLVMIsATerminatorInst(inst); inst = LLVMGetNextInstruction(inst)) {
            if (inst == start)
                return false;
            path.depth += enters(inst) - leaves(inst);
            if (enters(inst) || leaves(inst))
                kiln_push(job->arena, path.depth ? &section->inner : &section->exits, inst);
        }
        if (path.depth && LLVMIsAReturnInst(inst))
            return false;
        for (unsigned i = 0; path.depth && i < LLVMGetNumSuccessors(inst); i++) {
            LLVMBasicBlockRef next = LLVMGetSuccessor(inst, i);
            uintptr_t known = (uintptr_t)kiln_map_get(&section->depths, next);
            if (known && known != path.depth)
                return false;
            kiln_map_put(job->arena, &section->depths, next, (void *)path.depth);
            if (!known)
                kiln_push(job->arena, &paths, (struct path){LLVMGetFirstInstruction(next), path.depth});
        }
    }
    return true;
}

/* Whether code outside the section also leads into it, as when a lock is taken and released under two conditions. */
static bool has_side_entry(const struct section *section, LLVMValueRef start) {
    kiln_each_block(block, kiln_function_of(start)) {
        bool is_inside = kiln_map_get(&section->depths, block) || block == LLVMGetInstructionParent(start);
        kiln_each(exit, section->exits)
            is_inside &= block != LLVMGetInstructionParent(exit);
        LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
        for (unsigned i = 0; !is_inside && i < LLVMGetNumSuccessors(end); i++)
            if (kiln_map_get(&section->depths, LLVMGetSuccessor(end, i)))
                return true;
    }
    return false;
}

static void build_loop(struct kiln_job *job, LLVMValueRef start, struct kiln_values exits) {
    LLVMBuilderRef builder = job->builder;
    LLVMValueRef fn = kiln_function_of(start);
    LLVMTypeRef number = kiln_int_type(job, 32);
    LLVMValueRef busy = kiln_add_local(job, fn, number), way_out = kiln_add_local(job, fn, number);
    LLVMBasicBlockRef try = kiln_shim_split_block(start, "lock.try");
    LLVMBasicBlockRef section = kiln_shim_split_block(LLVMGetNextInstruction(start), "lock.held");
    LLVMBasicBlockRef again = LLVMInsertBasicBlockInContext(job->context, section, "lock.again");
    LLVMBasicBlockRef done = LLVMInsertBasicBlockInContext(job->context, section, "lock.done");

    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(try));
    kiln_build_after(job, start);
    LLVMValueRef is_needed = kiln_is_call_to(start, LOCK_ENTER)
                                 ? kiln_build_resize(job, LLVMGetOperand(start, 0), 32)
                                 : kiln_int(job, 32, true);
    LLVMValueRef held = kiln_build_call(job, "kiln_lock_try", number, KILN_VALUES(is_needed));
    LLVMBuildStore(builder, held, busy);
    LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, held, ""), section, again);

    LLVMPositionBuilderAtEnd(builder, again);
    LLVMValueRef low_bit =
        LLVMBuildTrunc(builder, LLVMBuildLoad2(builder, number, busy, ""), kiln_int_type(job, 1), "");
    LLVMBuildCondBr(builder, low_bit, try, done);
    LLVMPositionBuilderAtEnd(builder, done);
    LLVMValueRef choice = NULL;
    kiln_each_at(i, exit, exits) {
        LLVMBasicBlockRef onward = kiln_shim_split_block(LLVMGetNextInstruction(exit), "lock.free");
        if (choice)
            LLVMAddCase(choice, kiln_int(job, 32, i), onward);
        else
            choice = LLVMBuildSwitch(builder, LLVMBuildLoad2(builder, number, way_out, ""), onward, 0);
        kiln_replace_terminator(job, LLVMGetInstructionParent(exit), again);
        kiln_build_before(job, exit);
        LLVMBuildStore(builder, kiln_build_call(job, "kiln_lock_release", number, KILN_VALUES(is_needed)),
                       busy);
        LLVMBuildStore(builder, kiln_int(job, 32, i), way_out);
        LLVMInstructionEraseFromParent(exit);
    }
    if (!choice)
        LLVMBuildUnreachable(builder);
    LLVMInstructionEraseFromParent(start);
}

/* A call that is left has no definition, and kiln-check reports it if a kernel reaches it. */
void kiln_lower_locks(struct kiln_job *job, LLVMValueRef fn) {
    struct kiln_values starts = {0};
    struct kiln_map gone = {0};
    kiln_each_instruction(inst, fn)
        if (enters(inst))
            kiln_push(job->arena, &starts, inst);
    kiln_each(start, starts) {
        struct section section = {0};
        if (kiln_map_get(&gone, start) || !follow(job, &section, start) || has_side_entry(&section, start))
            continue;
        /* One that only may need the lock does not cover those within it. */
        bool covers = !kiln_is_call_to(start, LOCK_ENTER);
        for (size_t i = 0; covers && i < section.inner.len; i++) {
            kiln_set_add(job->arena, &gone, section.inner.at[i]);
            LLVMInstructionEraseFromParent(section.inner.at[i]);
        }
        build_loop(job, start, section.exits);
    }
}
