/* Move the module to NVPTX, and define <kiln/kernel.h> and <math.h> there.
 * Needs: portable form.  Leaves: special registers for index functions, and calls of libdevice for math.
 *   call i64 @kiln_local_size(i32 0)  ->  call i32 @llvm.nvvm.read.ptx.sreg.ntid.x(), or the required size
 */
#include "passes/lower/lower.h"
#include "targets/ptx/ptx.h"

static void fold_required_sizes(struct kiln_job *job) {
    for (int d = 0; d < 3; d++) {
        struct kiln_values calls =
            kiln_calls_to(job, kiln_format(job->arena, "llvm.nvvm.read.ptx.sreg.ntid.%c", 'x' + d));
        uint32_t size[3];
        kiln_each(call, calls)
            if (kiln_group_size(kiln_function_of(call), KILN_TAG_REQD, size))
                kiln_replace_and_erase(call, kiln_int(job, 32, size[d]));
    }
}

/* The device library calls everything convergent, which would keep these from being moved or merged. */
static void free_register_reads(struct kiln_job *job) {
    kiln_each_function(fn, job->module)
        if (kiln_starts_with(kiln_name(fn), "llvm.nvvm.read.ptx.sreg."))
            kiln_each_use(use, fn)
                kiln_remove_attribute(LLVMGetUser(use), KILN_FUNCTION_INDEX, "convergent");
}

bool kiln_ptx_lower_builtins(struct kiln_job *job) {
    kiln_retarget(job);
    kiln_link_target_library(job);
    fold_required_sizes(job);
    free_register_reads(job);
    return true;
}
