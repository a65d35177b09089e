/* Link NVIDIA's math library, if the module calls it.
 * Needs: address spaces lowered, as libdevice has its own.  Leaves: no calls of undefined functions.
 *   declare float @__nv_sinf(float)  ->  define internal float @__nv_sinf(float) alwaysinline
 */

#include "ir/address.h"
#include "passes/lower/lower.h"
#include "support/system.h"
#include "targets/ptx/ptx.h"

/* libdevice asks how it is to behave. C wants subnormals kept, and division and roots rounded correctly. */
static void answer_questions(struct kiln_job *job) {
    struct kiln_values calls = kiln_calls_to(job, "__nvvm_reflect");
    kiln_each(call, calls) {
        const char *question = kiln_constant_string(job, LLVMGetOperand(call, 0));
        if (question && kiln_starts_with(question, "__CUDA_PREC_"))
            kiln_replace_and_erase(call, kiln_int(job, 32, 1));
    }
}

bool kiln_ptx_link_libdevice(struct kiln_job *job) {
    bool needed = false;
    kiln_each_function(fn, job->module)
        needed |= LLVMIsDeclaration(fn) && kiln_starts_with(kiln_name(fn), "__nv_");
    if (!needed)
        return false;
    const char *path = kiln_find_tool(job->arena, KILN_TOOL_LIBDEVICE);
    struct kiln_text bitcode = {0};
    if (!path)
        kiln_error(job, NULL, "%s", kiln_missing_tool(job->arena, KILN_TOOL_LIBDEVICE));
    else if (kiln_read_output(job, path, &bitcode))
        kiln_link_library(job, bitcode.at, bitcode.len, true);
    answer_questions(job);
    return true;
}
