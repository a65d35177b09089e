/* Decide how each kernel's range meets its groups, once for all targets.
 * Needs: one parameter for each C parameter, and the common library not yet linked.  Leaves: kernel flags.
 *   define void @k(ptr %y) { call @kiln_global_id(0) }  ->  KILN_USES_RANGE | KILN_IGNORES_GROUPS | KILN_CLIPS_X
 *
 * A kernel whose items never meet runs exactly its range. It clips the last group along x, and along the other
 * dimensions only if it asks about them. It clips none if it asks about the size or number of groups. For the rest the runtime picks extents that divide the range.
 */
#include <string.h>

#include "analysis/builtins.h"
#include "ir/inspect.h"
#include "passes/program/program.h"

/* The least that OpenCL lets a driver allow a kernel's parameters. */
enum { OPENCL_ARGS_SIZE = 1024 };

static bool is_collective_assembly(LLVMValueRef inst) {
    static const char *const words[] = {"bar.",  "barrier", "shfl",   "vote",    "match",     "redux",
                                        "elect", "mma",     "matrix", ".shared", "activemask"};
    LLVMValueRef assembly = kiln_inline_asm_of(inst);
    const char *text = assembly ? LLVMGetInlineAsmAsmString(assembly, &(size_t){0}) : "";
    for (size_t i = 0; *text && i < KILN_COUNT(words); i++)
        for (const char *at = text; (at = strstr(at, words[i])); at++)
            if (at - text < 3 || !kiln_starts_with(at - 3, "membar"))
                return true;
    return false;
}

static bool needs_whole_groups(LLVMValueRef value) {
    static const char *const names[] = {"kiln_barrier", "kiln_dynamic_shared", "kiln_subgroup_",
                                        "kiln_group_move_", "kiln_group_fold_"};
    if (LLVMIsAGlobalVariable(value))
        return kiln_marked_space(value) == SPACE_SHARED;
    if (LLVMIsDeclaration(value))
        return kiln_starts_with_any(kiln_name(value), names, KILN_COUNT(names)) ||
               (LLVMGetIntrinsicID(value) && kiln_is_meeting_point(value));
    kiln_each_instruction(inst, value)
        if (is_collective_assembly(inst))
            return true;
    return false;
}

static bool asks_about(LLVMValueRef fn, unsigned dimension) {
    static const char *const names[] = {"kiln_global_id", "kiln_local_id", "kiln_group_id"};
    for (LLVMValueRef inst = LLVMIsAFunction(fn) ? kiln_first_instruction(fn) : NULL; inst;
         inst = kiln_next_instruction(inst)) {
        if (!kiln_starts_with_any(kiln_callee_name(inst), names, KILN_COUNT(names)))
            continue;
        LLVMValueRef asked = LLVMIsAConstantInt(LLVMGetOperand(inst, 0));
        if (!asked || LLVMConstIntGetZExtValue(asked) == dimension)
            return true;
    }
    return false;
}

static bool asks_about_y(LLVMValueRef fn) {
    return asks_about(fn, 1);
}

static bool asks_about_z(LLVMValueRef fn) {
    return asks_about(fn, 2);
}

/* As in CUDA's spelling of the global id. */
static bool only_scales_group_id(LLVMValueRef size) {
    kiln_each_use(use, size) {
        LLVMValueRef user = LLVMGetUser(use);
        LLVMValueRef other =
            kiln_opcode(user) == LLVMMul ? LLVMGetOperand(user, LLVMGetOperand(user, 0) == size) : NULL;
        if (other ? !kiln_is_call_to(kiln_untruncated(other), "kiln_group_id")
                  : kiln_opcode(user) != LLVMTrunc || !only_scales_group_id(user))
            return false;
    }
    return true;
}

/* A loop that steps by the size of a group, or of all groups, needs every item of each. */
static bool counts_on_full_groups(LLVMValueRef value) {
    for (LLVMValueRef inst = LLVMIsAFunction(value) ? kiln_first_instruction(value) : NULL; inst;
         inst = kiln_next_instruction(inst))
        if (kiln_is_call_to(inst, "kiln_num_groups") ||
            (kiln_is_call_to(inst, "kiln_local_size") && !only_scales_group_id(inst)))
            return true;
    return false;
}

static bool is_work_dim(LLVMValueRef value) {
    return strcmp(kiln_name(value), "kiln_work_dim") == 0;
}

/* The range must not be what takes the parameters over a limit. SPIR-V may add two pointers after it. */
static bool has_room(struct kiln_job *job, LLVMValueRef kernel) {
    uint64_t before = kiln_signature_of(job, kernel).size;
    uint64_t after =
        kiln_round_up(before, sizeof(void *)) + sizeof(struct kiln_range_param) + 3 * sizeof(void *);
    return after <= (before <= OPENCL_ARGS_SIZE ? OPENCL_ARGS_SIZE : KILN_MAX_ARGS_SIZE);
}

bool kiln_mark_range(struct kiln_job *job) {
    if (!job->session->options.for_runtime)
        return false;
    struct kiln_map grouped = kiln_reaching(job, needs_whole_groups),
                    counting = kiln_reaching(job, is_work_dim);
    struct kiln_map along_y = kiln_reaching(job, asks_about_y), along_z = kiln_reaching(job, asks_about_z);
    struct kiln_map striding = kiln_reaching(job, counts_on_full_groups);
    struct kiln_values kernels = kiln_kernels(job);
    kiln_each(kernel, kernels) {
        uint32_t flags = has_room(job, kernel) || kiln_map_get(&counting, kernel) ? KILN_USES_RANGE : 0;
        uint32_t clips = KILN_CLIPS_X | (kiln_map_get(&along_y, kernel) ? KILN_CLIPS_X << 1 : 0) |
                         (kiln_map_get(&along_z, kernel) ? KILN_CLIPS_X << 2 : 0);
        if (!(kiln_kernel_flags(kernel) & KILN_FOLLOWS_OPENCL) && !kiln_map_get(&grouped, kernel) &&
            !kiln_tag(kernel, KILN_FUNCTION_INDEX, KILN_TAG_REQD))
            flags |= KILN_IGNORES_GROUPS | (flags && !kiln_map_get(&striding, kernel) ? clips : 0);
        kiln_add_kernel_flags(job, kernel, flags);
    }
    return kernels.len;
}
