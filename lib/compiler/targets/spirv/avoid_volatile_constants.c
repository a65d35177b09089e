/* Mesa 26.1 crashes as it compiles a copy to private memory from a known place inside a constant. The optimiser
 * replaces such a load by its value unless it is volatile. A constant never changes, so a plain load does the same.
 * Needs: the optimiser still to run.
 *   load volatile i64, ptr @table   ->   load i64, ptr @table
 */
#include "ir/address.h"
#include "targets/spirv/spirv.h"

static bool is_in_constant(LLVMValueRef pointer) {
    LLVMValueRef object = kiln_object_of(pointer);
    return LLVMIsAGlobalVariable(object) && LLVMIsGlobalConstant(object);
}

bool kiln_spirv_avoid_volatile_constants(struct kiln_job *job) {
    bool changed = false;
    struct kiln_values all = kiln_all_instructions(job);
    kiln_each(inst, all)
        if (LLVMIsALoadInst(inst) && LLVMGetVolatile(inst) && is_in_constant(LLVMGetOperand(inst, 0))) {
            LLVMSetVolatile(inst, false);
            changed = true;
        }
    return changed;
}
