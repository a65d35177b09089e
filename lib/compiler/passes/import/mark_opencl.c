/* Note which kernels are OpenCL C, as importing a file leaves no other trace of its language.
 * Needs: kernels marked.  Leaves: KILN_FOLLOWS_OPENCL on those.
 */
#include "passes/import/import.h"

bool kiln_mark_opencl(struct kiln_job *job) {
    bool changed = false;
    struct kiln_values kernels = kiln_kernels(job);
    kiln_each(kernel, kernels) {
        if (LLVMGetFunctionCallConv(kernel) != LLVMSPIRKERNELCallConv)
            continue;
        kiln_add_kernel_flags(job, kernel, KILN_FOLLOWS_OPENCL);
        changed = true;
    }
    return changed;
}
