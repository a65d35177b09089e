/* Move long private arrays to the scratch memory that the runtime gives each work-item. Vulkan states no limit for
 * a shader's own, and lavapipe's time to compile one grows with the square of its length.
 * Needs: arrays lowered.  Leaves: KILN_TAG_SCRATCH on the kernels that need some.
 *   load (element(@long, %i))   ->   load (<the item's first word> + (<the array's place> + %i) * 32 words)
 */
#include "ir/address.h"
#include "ir/shim.h"
#include "targets/vulkan/vulkan.h"

enum { WORD = sizeof(uint32_t) };

struct scratch {
    struct kiln_job *job;
    LLVMValueRef start;     /* a private array, whose one element points to the item's first word */
    struct kiln_map places; /* an array -> the word where it starts, plus one */
};

bool kiln_vulkan_is_long(struct kiln_job *job, uint64_t bytes) {
    enum { LONGEST_OWN = 4096 };
    return job->session->options.for_runtime && bytes > LONGEST_OWN;
}

static uint64_t size_of(struct kiln_job *job, LLVMValueRef array) {
    return LLVMIsAAllocaInst(array) ? kiln_alloca_size(job, array) : kiln_variable_size(job, array);
}

/* The long array that the instruction names an element of, or NULL. */
static LLVMValueRef long_array_of(struct kiln_job *job, LLVMValueRef inst) {
    if (!kiln_starts_with(kiln_callee_name(inst), KILN_VULKAN_ELEMENT) ||
        !kiln_is_in_space(job, inst, SPACE_PRIVATE))
        return NULL;
    return kiln_vulkan_is_long(job, size_of(job, LLVMGetOperand(inst, 0))) ? LLVMGetOperand(inst, 0) : NULL;
}

static bool is_used_elsewhere(LLVMValueRef array, LLVMValueRef kernel) {
    kiln_each_use(use, array)
        if (kiln_function_of(LLVMGetUser(use)) != kernel)
            return true;
    return false;
}

/* Gives places from *free on to the function's arrays that have none: to all, or to those that are no kernel's own. */
static void place_arrays(struct scratch *scratch, LLVMValueRef fn, uint64_t *free, bool all) {
    struct kiln_job *job = scratch->job;
    struct kiln_map seen = {0};
    kiln_each_instruction(inst, fn) {
        LLVMValueRef array = long_array_of(job, inst);
        if (array && !kiln_map_get(&scratch->places, array) && kiln_set_add(job->arena, &seen, array) &&
            (all || !kiln_is_kernel(fn) || is_used_elsewhere(array, fn))) {
            kiln_map_put(job->arena, &scratch->places, array, (void *)(uintptr_t)(*free + 1));
            *free += size_of(job, array) / WORD;
        }
    }
}

/* `ends` has the same for its callees. */
static uint64_t words_needed(const struct scratch *scratch, const struct kiln_map *ends, LLVMValueRef fn) {
    uint64_t most = 0;
    kiln_each_instruction(inst, fn) {
        LLVMValueRef array = long_array_of(scratch->job, inst);
        uint64_t end =
            array ? (uintptr_t)kiln_map_get(&scratch->places, array) - 1 + size_of(scratch->job, array) / WORD
            : kiln_callee(inst) ? (uintptr_t)kiln_map_get(ends, kiln_callee(inst))
                                : 0;
        most = end > most ? end : most;
    }
    return most;
}

static LLVMValueRef build_start(struct scratch *scratch) {
    struct kiln_job *job = scratch->job;
    if (!scratch->start) {
        LLVMTypeRef type = LLVMArrayType2(kiln_int_type(job, 64), 1);
        scratch->start = LLVMAddGlobal(job->module, type, "scratch");
        LLVMSetLinkage(scratch->start, LLVMInternalLinkage);
        LLVMSetInitializer(scratch->start, LLVMGetUndef(type));
    }
    return kiln_vulkan_build_element(job, scratch->start, kiln_int(job, 32, 0));
}

static LLVMValueRef build_builtin(struct kiln_job *job, const char *name, unsigned dimension) {
    return kiln_vulkan_build(job, name, kiln_int_type(job, 32), KILN_VALUES(kiln_int(job, 32, dimension)));
}

/* Neighbouring items have neighbouring words, as in a GPU's own private memory. */
static void find_start(struct scratch *scratch, LLVMValueRef kernel, uint64_t words) {
    struct kiln_job *job = scratch->job;
    LLVMBuilderRef b = job->builder;
    kiln_build_at_start(job, kernel);
    LLVMValueRef item = build_builtin(job, "GlobalInvocationId", 2);
    for (unsigned d = 2; d-- > 0;) {
        LLVMValueRef extent = LLVMBuildMul(b, build_builtin(job, "NumWorkgroups", d),
                                           build_builtin(job, "WorkgroupSize", d), "");
        item = LLVMBuildAdd(b, LLVMBuildMul(b, item, extent, ""), build_builtin(job, "GlobalInvocationId", d),
                            "");
    }
    item = kiln_build_resize(job, item, 64);
    LLVMValueRef lane = LLVMBuildURem(b, item, kiln_int(job, 64, KILN_VULKAN_SCRATCH_LANES), "");
    LLVMValueRef first = LLVMBuildMul(b, LLVMBuildSub(b, item, lane, ""), kiln_int(job, 64, words), "");
    first = LLVMBuildMul(b, LLVMBuildAdd(b, first, lane, ""), kiln_int(job, 64, WORD), "");
    first = LLVMBuildAdd(b, kiln_vulkan_build(job, "scratch", kiln_int_type(job, 64), NULL, 0), first, "");
    LLVMBuildStore(b, first, build_start(scratch));
    kiln_set_tag(kernel, KILN_FUNCTION_INDEX, KILN_TAG_SCRATCH,
                 kiln_format(job->arena, "%zu", (size_t)words * WORD));
}

static void move_elements(struct scratch *scratch, LLVMValueRef fn) {
    struct kiln_job *job = scratch->job;
    LLVMBuilderRef b = job->builder;
    LLVMTypeRef row = LLVMArrayType2(kiln_int_type(job, 32), KILN_VULKAN_SCRATCH_LANES);
    LLVMValueRef start = NULL;
    struct kiln_values insts = kiln_instructions(job, fn);
    kiln_each(element, insts) {
        LLVMValueRef array = long_array_of(job, element);
        if (!array)
            continue;
        if (!start) {
            kiln_build_at_start(job, fn);
            start = LLVMBuildLoad2(b, kiln_int_type(job, 64), build_start(scratch), "");
            start = LLVMBuildIntToPtr(b, start, kiln_pointer_type_in(job, SPACE_GLOBAL), "");
        }
        kiln_build_before(job, element);
        LLVMValueRef place = kiln_int(job, 32, (uintptr_t)kiln_map_get(&scratch->places, array) - 1);
        LLVMValueRef index =
            kiln_build_resize(job, LLVMBuildAdd(b, LLVMGetOperand(element, 1), place, ""), 64);
        kiln_shim_replace_uses(element, LLVMBuildGEP2(b, row, start, &index, 1, ""));
        LLVMInstructionEraseFromParent(element);
    }
}

bool kiln_vulkan_lower_scratch(struct kiln_job *job) {
    struct scratch scratch = {.job = job};
    struct kiln_values functions = kiln_callees_first(job, kiln_kernels(job));
    struct kiln_map ends = {0};
    uint64_t common = 0;
    kiln_each(fn, functions)
        place_arrays(&scratch, fn, &common, false);
    kiln_each(fn, functions) {
        place_arrays(&scratch, fn, &(uint64_t){common}, true);
        uint64_t words = words_needed(&scratch, &ends, fn);
        kiln_map_put(job->arena, &ends, fn, (void *)(uintptr_t)words);
        move_elements(&scratch, fn);
        if (kiln_is_kernel(fn) && words)
            find_start(&scratch, fn, words);
    }
    return scratch.places.len;
}
