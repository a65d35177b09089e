/* Give each target region of a file a kernel, and its declared variables one that tells where they lie.
 * Needs: the file as clang wrote it for an offload target.  Leaves: none of clang's tables of them.
 *   define internal void @__omp_offloading_fd01_2a_main_l5(ptr %y)
 *     ->  the same, for the host, and define internal void @omp_saxpy_c_5(ptr %y) "kiln.kernel" "kiln.region"
 */
#include <ctype.h>
#include <string.h>

#include <llvm-c/DebugInfo.h>

#include "ir/address.h"
#include "passes/openmp/kmpc.h"
#include "support/source_tags.h"

#define REGION_PREFIX "__omp_offloading_"
/* The operands of the nodes of !omp_offload.info. */
enum { INFO_KIND, VARIABLE_NAME, VARIABLE_FLAGS };
enum { KIND_REGION, KIND_VARIABLE };
enum { IS_LINK = 1, IS_REQUIREMENT = 0x10, NEEDS_UNIFIED_MEMORY = 8 };
enum { DATA_TYPES = 6 }; /* the operand of __tgt_target_data_update_mapper */
#define NOT_CONTIGUOUS 0x100000000000

/* Where a __tgt_offload_entry has its members: up to clang 19, and after. */
static const struct entry_layout {
    unsigned members, address, name, size, flags, data;
} short_entry = {5, 0, 1, 2, 3, 4}, long_entry = {9, 4, 5, 6, 3, 7};
static const char *const entry_sections[] = {"omp_offloading_entries", "llvm_offload_entries"};

static uint64_t number_at(LLVMValueRef aggregate, unsigned index) {
    return LLVMConstIntGetZExtValue(LLVMGetAggregateElement(aggregate, index));
}

/* "omp_saxpy_c_5" for line 5 of saxpy.c. */
static const char *name_for(struct kiln_job *job, LLVMValueRef region) {
    LLVMMetadataRef subprogram = LLVMGetSubprogram(region);
    size_t size;
    const char *path = LLVMGetSourceFileName(job->module, &size);
    if (subprogram) {
        unsigned length;
        path = LLVMDIFileGetFilename(LLVMDIScopeGetFile(subprogram), &length);
        size = length;
    }
    char *file = basename(kiln_format(job->arena, "%.*s", (int)size, path));
    for (char *c = file; *c; c++)
        *c = isalnum((unsigned char)*c) ? *c : '_';
    const char *line = kiln_name(region) + strlen(kiln_name(region));
    while (!kiln_starts_with(line, "_l"))
        line--;
    return kiln_format(job->arena, "omp_%s_%s", file, line + strlen("_l"));
}

static void mark_region(struct kiln_job *job, LLVMValueRef id, const char *name, const char *schedules) {
    LLVMValueRef region = LLVMGetNamedFunction(job->module, name);
    if (!region || LLVMIsDeclaration(region)) {
        kiln_error(job, NULL, "the target region '%s' has no code; leave out -fopenmp-offload-mandatory",
                   name);
        return;
    }
    LLVMValueRef kernel = kiln_shim_clone_function(region, name_for(job, region));
    LLVMSetLinkage(kernel, LLVMInternalLinkage);
    kiln_mark_kernel(kernel);
    kiln_set_tag(kernel, KILN_FUNCTION_INDEX, KILN_TAG_REGION, kiln_name(id));
    kiln_set_tag(kernel, KILN_FUNCTION_INDEX, KILN_TAG_SCHEDULES, schedules);
}

/* Returns whether the file requires unified shared memory. */
static bool read_entries(struct kiln_job *job) {
    struct kiln_text schedules = {0};
    kiln_each_function(fn, job->module) {
        const char *own = kiln_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_SCHEDULES);
        kiln_appendf(job->arena, &schedules, "%s", own ? own : "");
    }
    bool is_unified = false;
    struct kiln_values globals = kiln_globals(job);
    kiln_each(global, globals) {
        if (!LLVMGetSection(global) ||
            !kiln_is_one_of(LLVMGetSection(global), entry_sections, KILN_COUNT(entry_sections)))
            continue;
        LLVMValueRef entry = LLVMGetInitializer(global);
        const struct entry_layout *at =
            kiln_member_count(LLVMTypeOf(entry)) == long_entry.members ? &long_entry : &short_entry;
        const char *name = kiln_constant_string(job, LLVMGetAggregateElement(entry, at->name));
        if (number_at(entry, at->flags) & IS_REQUIREMENT)
            is_unified |= number_at(entry, at->data) & NEEDS_UNIFIED_MEMORY;
        else if (kiln_starts_with(name, REGION_PREFIX) && !number_at(entry, at->size) &&
                 !number_at(entry, at->flags))
            mark_region(job, LLVMGetAggregateElement(entry, at->address), name, schedules.at);
        LLVMDeleteGlobal(global);
    }
    return is_unified;
}

/* A `link` variable is named by a pointer to it. A constant is the same in every copy, and needs no care. */
static struct kiln_values mark_variables(struct kiln_job *job, struct kiln_values nodes) {
    struct kiln_values variables = {0};
    kiln_each(node, nodes) {
        struct kiln_values operands = kiln_md_operands(job, node);
        if (LLVMConstIntGetZExtValue(operands.at[INFO_KIND]) != KIND_VARIABLE)
            continue;
        bool is_link = LLVMConstIntGetZExtValue(operands.at[VARIABLE_FLAGS]) == IS_LINK;
        LLVMValueRef variable =
            LLVMGetNamedGlobal(job->module, kiln_md_text(job, operands.at[VARIABLE_NAME]));
        if (variable && is_link)
            variable = LLVMIsAGlobalVariable(LLVMGetInitializer(variable));
        if (!variable || LLVMIsDeclaration(variable) || LLVMIsGlobalConstant(variable) ||
            LLVMIsThreadLocal(variable) || kiln_is_device_variable(variable) ||
            !kiln_variable_size(job, variable))
            continue;
        kiln_set_variable_tag(job, variable, KILN_TAG_DECLARED, is_link ? "link" : "");
        kiln_push(job->arena, &variables, variable);
    }
    return variables;
}

static void add_locator(struct kiln_job *job, struct kiln_values variables) {
    LLVMValueRef kernel = LLVMAddFunction(
        job->module, "omp_variables",
        LLVMFunctionType(LLVMVoidTypeInContext(job->context), KILN_TYPES(kiln_pointer_type(job)), false));
    LLVMSetLinkage(kernel, LLVMInternalLinkage);
    kiln_set_name(LLVMGetParam(kernel, 0), "addresses");
    kiln_mark_kernel(kernel);
    kiln_set_tag(kernel, KILN_FUNCTION_INDEX, KILN_TAG_LOCATES, "");
    kiln_build_at_end(job, LLVMAppendBasicBlockInContext(job->context, kernel, ""));
    kiln_each_at(i, variable, variables)
        LLVMBuildStore(job->builder, variable,
                       kiln_build_offset(job, LLVMGetParam(kernel, 0), i * sizeof(void *)));
    LLVMBuildRetVoid(job->builder);
}

static bool has_strided_section(LLVMValueRef call) {
    LLVMValueRef types = LLVMIsAGlobalVariable(kiln_origin_of(LLVMGetOperand(call, DATA_TYPES)));
    for (unsigned i = 0; types && LLVMGetAggregateElement(LLVMGetInitializer(types), i); i++)
        if (number_at(LLVMGetInitializer(types), i) & NOT_CONTIGUOUS)
            return true;
    return false;
}

/* Clang leaves some of these calls without one. */
static void give_line(struct kiln_job *job, LLVMValueRef call) {
    LLVMMetadataRef scope = LLVMGetSubprogram(kiln_function_of(call));
    unsigned line = scope && !LLVMGetDebugLocLine(call) ? kiln_directive_line(job, call) : 0;
    if (line)
        LLVMInstructionSetDebugLoc(call,
                                   LLVMDIBuilderCreateDebugLocation(job->context, line, 1, scope, NULL));
}

static void refuse_directives(struct kiln_job *job, LLVMValueRef fn) {
    struct kiln_values calls = kiln_calls_in(job, fn, "__tgt_");
    kiln_each(call, calls) {
        give_line(job, call);
        if (kiln_starts_with(kiln_callee_name(call), "__tgt_interop"))
            kiln_error(job, call,
                       "Kiln has no '#pragma omp interop'; <kiln/openmp.h> gives a device's stream");
        if (kiln_starts_with(kiln_callee_name(call), "__tgt_target_data_update") && has_strided_section(call))
            kiln_error(
                job, call,
                "Kiln cannot update a section that has gaps; update each row, or use omp_target_memcpy_rect");
    }
}

bool kiln_mark_regions(struct kiln_job *job) {
    if (!LLVMGetModuleFlag(job->module, "openmp", strlen("openmp")))
        return false;
    struct kiln_values nodes = kiln_take_named_metadata(job, "omp_offload.info");
    kiln_each_function(fn, job->module)
        refuse_directives(job, fn);
    kiln_pass_paths(job);
    if (read_entries(job)) {
        kiln_add_constant(job, kiln_int(job, 8, true), KILN_REQUIRES_UNIFIED);
        return true;
    }
    struct kiln_values variables = mark_variables(job, nodes);
    if (variables.len)
        add_locator(job, variables);
    return true;
}
