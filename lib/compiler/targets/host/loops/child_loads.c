/* Load both children of a node before choosing one, as gcc does. LLVM chooses the address instead, which puts the load
 * after the comparison on the path from one node to the next.
 * Needs: no more optimisation.  Leaves: functions that do not recurse as they are.
 *   load (%node + (%c ? 0 : 8))   ->   %c ? load %node : load (%node + 8)
 */
#include "ir/address.h"
#include "ir/inspect.h"
#include "ir/shim_flow.h"
#include "passes/calls/calls.h"
#include "targets/host/loops/loops.h"

enum { FURTHEST = 64 }; /* bytes into the node: more would touch other lines of the cache */

/* The pointer that the address is a fixed, inbounds offset from. */
static LLVMValueRef base_of(struct kiln_job *job, LLVMValueRef address, int64_t *offset) {
    for (; LLVMIsAGetElementPtrInst(address) && LLVMIsInBounds(address);
         address = LLVMGetOperand(address, 0)) {
        struct gep_terms terms = kiln_gep_terms(job, address);
        if (terms.variable.len)
            break;
        *offset += terms.constant;
    }
    return address;
}

struct choice {
    LLVMValueRef condition, node;
    int64_t offsets[2];
};

/* The node is NULL unless the address is one of two fixed places in it. */
static struct choice choice_of(struct kiln_job *job, LLVMValueRef address) {
    struct choice choice = {0};
    int64_t common = 0;
    address = base_of(job, address, &common);
    if (LLVMIsASelectInst(address)) {
        choice = (struct choice){LLVMGetOperand(address, 0), NULL, {common, common}};
        LLVMValueRef node = base_of(job, LLVMGetOperand(address, 1), &choice.offsets[0]);
        choice.node = base_of(job, LLVMGetOperand(address, 2), &choice.offsets[1]) == node ? node : NULL;
    } else if (LLVMIsAGetElementPtrInst(address) && LLVMIsInBounds(address)) {
        struct gep_terms terms = kiln_gep_terms(job, address);
        LLVMValueRef index = terms.variable.len == 1 ? terms.variable.at[0].index : NULL;
        if (LLVMIsAZExtInst(index) && kiln_bits_of(LLVMGetOperand(index, 0)) == 1)
            choice.offsets[0] = 1;
        else if (!LLVMIsASelectInst(index) ||
                 !kiln_read_constant(LLVMGetOperand(index, 1), &choice.offsets[0]) ||
                 !kiln_read_constant(LLVMGetOperand(index, 2), &choice.offsets[1]))
            return choice;
        choice.condition = LLVMGetOperand(index, 0);
        choice.node = base_of(job, LLVMGetOperand(address, 0), &common);
        for (size_t i = 0; i < 2; i++)
            choice.offsets[i] =
                (int64_t)((uint64_t)choice.offsets[i] * terms.variable.at[0].scale + terms.constant + common);
    }
    return choice;
}

/* How many of the node's bytes are known to exist at inst: all up to the end of an earlier access. */
static int64_t known_bytes(struct kiln_job *job, const struct kiln_map *dominators, LLVMValueRef inst,
                           LLVMValueRef node) {
    int64_t known = 0;
    for (LLVMBasicBlockRef block = LLVMGetInstructionParent(inst); block;
         block = kiln_map_get(dominators, block))
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at && at != inst;
             at = LLVMGetNextInstruction(at)) {
            int64_t end = 0;
            if (!kiln_is_plain_access(at) || base_of(job, kiln_address_of(at), &end) != node)
                continue;
            end += (int64_t)kiln_size_of(job, kiln_access_type(at));
            known = end > known ? end : known;
        }
    return known;
}

static bool load_both(struct kiln_job *job, const struct kiln_map *dominators, LLVMValueRef load) {
    struct choice choice = choice_of(job, LLVMGetOperand(load, 0));
    int64_t known = choice.node ? known_bytes(job, dominators, load, choice.node) : 0;
    int64_t last = (known < FURTHEST ? known : FURTHEST) - (int64_t)kiln_size_of(job, LLVMTypeOf(load));
    for (size_t i = 0; i < 2; i++)
        if (choice.offsets[i] < 0 || choice.offsets[i] > last)
            return false;
    LLVMValueRef children[2];
    kiln_build_before(job, load);
    for (size_t i = 0; i < 2; i++) {
        LLVMValueRef address = kiln_build_offset(job, choice.node, choice.offsets[i]);
        children[i] = LLVMBuildLoad2(job->builder, LLVMTypeOf(load), address, "");
        LLVMSetAlignment(children[i], 1);
        LLVMSetVolatile(children[i], true); /* or the back end would undo this */
    }
    LLVMValueRef chosen = LLVMBuildSelect(job->builder, choice.condition, children[0], children[1], "");
    kiln_set_metadata(job, chosen, "unpredictable", NULL, 0);
    kiln_replace_and_erase(load, chosen);
    return true;
}

bool kiln_host_opt_child_loads(struct kiln_job *job) {
    bool changed = false;
    kiln_each_function(fn, job->module) {
        if (!kiln_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_REPEATS) ||
            kiln_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_LARGE) ||
            kiln_attribute(fn, KILN_FUNCTION_INDEX, "optnone") || job->session->options.sanitize_address)
            continue;
        struct kiln_places blocks = kiln_describe_flow(job, fn);
        struct kiln_map dominators = {0};
        for (size_t i = blocks.len; i-- > 0;)
            kiln_map_put(job->arena, &dominators, blocks.at[i].block, blocks.at[i].dominator);
        struct kiln_values insts = kiln_instructions(job, fn);
        kiln_each(inst, insts)
            if (LLVMIsALoadInst(inst) && kiln_is_pointer(inst) && kiln_is_plain_access(inst))
                changed |= load_both(job, &dominators, inst);
    }
    return changed;
}
