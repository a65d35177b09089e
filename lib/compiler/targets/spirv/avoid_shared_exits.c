/* Mesa 26.1 can lose the value of a phi on an edge that comes straight out of a loop. A block on that edge
 * avoids it, and costs other drivers nothing.
 * Needs: kiln-spirv-lower-flow.  Leaves: the same form.
 *   loop: br %c, %loop, %join    join: phi [%v, %loop], ...   ->   loop: br %c, %loop, %exit    exit: br %join
 */
#include "ir/inspect.h"
#include "targets/spirv/spirv.h"

static bool is_within(const struct kiln_map *places, LLVMBasicBlockRef block, LLVMBasicBlockRef loop) {
    const struct kiln_shim_block *place = kiln_map_get(places, block);
    LLVMBasicBlockRef around = place->loop;
    for (; around && around != loop; around = place->outer_loop)
        place = kiln_map_get(places, around);
    return around;
}

static bool split_exits(struct kiln_job *job, LLVMValueRef fn) {
    struct kiln_places blocks = kiln_describe_flow(job, fn);
    struct kiln_map places = {0};
    for (size_t i = 0; i < blocks.len; i++)
        kiln_map_put(job->arena, &places, blocks.at[i].block, &blocks.at[i]);
    bool changed = false;
    for (const struct kiln_shim_block *from = blocks.at; from < blocks.at + blocks.len; from++) {
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(from->block);
        for (unsigned i = 0; from->loop && i < LLVMGetNumSuccessors(branch); i++) {
            LLVMBasicBlockRef to = LLVMGetSuccessor(branch, i);
            LLVMValueRef phi = LLVMIsAPHINode(LLVMGetFirstInstruction(to));
            if (phi && LLVMCountIncoming(phi) > 1 && !is_within(&places, to, from->loop))
                changed |= kiln_shim_split_edge(from->block, to) != NULL;
        }
    }
    return changed;
}

bool kiln_spirv_avoid_shared_exits(struct kiln_job *job) {
    bool changed = false;
    kiln_each_function(fn, job->module)
        if (!LLVMIsDeclaration(fn) && split_exits(job, fn)) {
            kiln_order_blocks(job, fn);
            changed = true;
        }
    return changed;
}
