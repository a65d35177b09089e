/* Put the tables that hold addresses in global memory. What they point to is there, and on a GPU a constant table
 * could not point to it.
 *   @names = constant [2 x ptr] [@a, @b]   ->   the same, section "kiln.global"
 */
#include "analysis/initialiser.h"
#include "passes/spirv/spirv.h"

bool kiln_spirv_place_pointer_tables(struct kiln_job *job) {
    bool changed = false;
    kiln_each_global(global, job->module) {
        if (LLVMIsDeclaration(global) || !kiln_holds_address(LLVMGetInitializer(global)))
            continue;
        kiln_mark_space(global, SPACE_GLOBAL);
        changed = true;
    }
    return changed;
}
