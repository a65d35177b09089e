/* Walk from each use of a value back to where it is made. */
#include "analysis/liveness.h"

#include "analysis/builtins.h"

struct walk {
    struct kiln_job *job;
    LLVMValueRef value;
    struct kiln_map latest; /* block -> the last value that was found to be live into it */
    struct kiln_blocks found;
};

static void add(struct walk *walk, LLVMBasicBlockRef block) {
    if (block == LLVMGetInstructionParent(walk->value) || kiln_map_get(&walk->latest, block) == walk->value)
        return;
    kiln_map_put(walk->job->arena, &walk->latest, block, walk->value);
    kiln_push(walk->job->arena, &walk->found, block);
}

static void add_user(struct walk *walk, LLVMValueRef user) {
    if (!LLVMIsAPHINode(user)) {
        add(walk, LLVMGetInstructionParent(user));
        return;
    }
    for (unsigned i = 0; i < LLVMCountIncoming(user); i++)
        if (LLVMGetIncomingValue(user, i) == walk->value)
            add(walk, LLVMGetIncomingBlock(user, i));
}

struct kiln_values *kiln_live_into(struct kiln_job *job, LLVMValueRef fn, struct kiln_blocks blocks) {
    struct kiln_values *live = kiln_new(job->arena, struct kiln_values, blocks.len);
    struct kiln_map lists = {0};
    kiln_each_at(i, block, blocks)
        kiln_map_put(job->arena, &lists, block, &live[i]);
    struct walk walk = {.job = job};
    kiln_each_instruction(inst, fn) {
        if (LLVMIsAAllocaInst(inst) && !kiln_is_dynamic_alloca(inst))
            continue;
        walk.value = inst;
        walk.found.len = 0;
        kiln_each_use(use, inst)
            add_user(&walk, LLVMGetUser(use));
        kiln_each(block, walk.found) {
            struct kiln_values *list = kiln_map_get(&lists, block);
            if (list)
                kiln_push(job->arena, list, inst);
            kiln_each_use(use, LLVMBasicBlockAsValue(block))
                if (LLVMIsAInstruction(LLVMGetUser(use)))
                    add(&walk, LLVMGetInstructionParent(LLVMGetUser(use)));
        }
    }
    return live;
}
