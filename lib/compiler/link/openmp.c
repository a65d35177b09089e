/* The tables of <kiln/abi/openmp.h>: those that a file gets beside its stubs, and the plans that the link adds. */
#include <string.h>

#include <llvm-c/Linker.h>

#include "link/link.h"
#include "passes/openmp/openmp.h"

/* A region's kernel is static, so its id holds its file's checksum. */
static const char *symbol_for(struct kiln_job *job, const char *id) {
    return kiln_format(job->arena, "kiln_plan_of_%s", kiln_identifier(job, id));
}

static LLVMValueRef add_text(struct kiln_job *job, const void *bytes, size_t size) {
    return kiln_add_constant(job, LLVMConstStringInContext2(job->context, bytes, size, false), "kiln.text");
}

/* The plan is weak, as the first link has none yet. */
static void describe_region(struct kiln_job *job, LLVMValueRef kernel, uint64_t checksum) {
    LLVMValueRef id = LLVMGetNamedGlobal(job->module, kiln_tag(kernel, KILN_FUNCTION_INDEX, KILN_TAG_REGION));
    LLVMValueRef plan = LLVMAddGlobal(job->module, kiln_int_type(job, 8),
                                      symbol_for(job, kiln_kernel_id(job, kernel, checksum)));
    LLVMSetLinkage(plan, LLVMExternalWeakLinkage);
    LLVMSetVisibility(plan, LLVMHiddenVisibility);
    LLVMReplaceAllUsesWith(
        id, kiln_add_constant(
                job, kiln_struct(job, KILN_VALUES(kiln_int(job, 64, KILN_OMP_VERSION), kernel, plan)),
                "kiln.region"));
    LLVMDeleteGlobal(id);
}

static void announce_unit(struct kiln_job *job, LLVMValueRef locator, bool is_unified) {
    struct kiln_values rows = {0};
    for (LLVMValueRef inst = locator ? kiln_first_instruction(locator) : NULL; inst;
         inst = kiln_next_instruction(inst)) {
        if (!LLVMIsAStoreInst(inst))
            continue;
        LLVMValueRef variable = LLVMGetOperand(inst, 0);
        const char *name = kiln_source_name(job, variable);
        kiln_push(job->arena, &rows,
                  kiln_struct(
                      job, KILN_VALUES(variable, kiln_int(job, 64, kiln_variable_size(job, variable)),
                                       add_text(job, name, strlen(name)),
                                       kiln_int(job, 64,
                                                *kiln_variable_tag(job, variable, KILN_TAG_DECLARED) != 0))));
    }
    LLVMValueRef unit = kiln_add_constant(
        job,
        kiln_struct(job, KILN_VALUES(kiln_int(job, 64, KILN_OMP_VERSION), kiln_int(job, 64, is_unified),
                                     kiln_add_rows(job, rows), kiln_int(job, 64, rows.len),
                                     locator ? locator : LLVMConstNull(kiln_pointer_type(job)))),
        "kiln.omp.unit");
    kiln_announce(job, unit, "kiln_omp_register", false);
    kiln_announce(job, unit, "kiln_omp_unregister", true);
}

/* For a reduction of `double complex`, the host's copy of a region calls a library that clang does not link. */
static void ask_for_atomics(struct kiln_job *job) {
    if (LLVMGetNamedFunction(job->module, "__atomic_compare_exchange") &&
        LLVMGetModuleFlag(job->module, "openmp", strlen("openmp")))
        LLVMAddNamedMetadataOperand(job->module, "llvm.dependent-libraries",
                                    kiln_md_node(job, KILN_VALUES(kiln_md_string(job, "atomic"))));
}

void kiln_describe_openmp(struct kiln_job *job, uint64_t checksum) {
    ask_for_atomics(job);
    struct kiln_values kernels = kiln_kernels(job);
    kiln_each(kernel, kernels) {
        if (kiln_tag(kernel, KILN_FUNCTION_INDEX, KILN_TAG_REGION))
            describe_region(job, kernel, checksum);
        if (kiln_tag(kernel, KILN_FUNCTION_INDEX, KILN_TAG_LOCATES))
            announce_unit(job, kernel, false);
    }
    if (LLVMGetNamedGlobal(job->module, KILN_REQUIRES_UNIFIED))
        announce_unit(job, NULL, true);
}

static LLVMValueRef address_of(struct kiln_job *job, const char *symbol) {
    LLVMValueRef global = kiln_named_global(job, symbol);
    if (global && kiln_is_local(global)) { /* the host device's copy */
        kiln_set_name(global, kiln_format(job->arena, "%s.device", symbol));
        global = NULL;
    }
    if (!global) {
        global = LLVMAddGlobal(job->module, kiln_int_type(job, 8), symbol);
        LLVMSetLinkage(global, LLVMExternalWeakLinkage);
    }
    return global;
}

static LLVMValueRef add_steps(struct kiln_job *job, struct kiln_region_steps steps) {
    struct kiln_values rows = {0};
    LLVMValueRef none = LLVMConstNull(kiln_pointer_type(job));
    kiln_each(row, steps) {
        struct kiln_omp_step step = row.step;
        kiln_push(
            job->arena, &rows,
            kiln_struct(job, KILN_VALUES(kiln_int(job, 32, step.from), kiln_int(job, 32, step.to),
                                         kiln_int(job, 64, step.anchor), kiln_int(job, 64, step.stride),
                                         kiln_int(job, 64, step.low), kiln_int(job, 64, step.high),
                                         row.symbol ? address_of(job, row.symbol) : none,
                                         kiln_int(job, 64, step.variable_size),
                                         row.symbol ? add_text(job, row.name, strlen(row.name)) : none)));
    }
    return kiln_add_rows(job, rows);
}

static void add_plan(struct kiln_job *job, const struct kiln_region_plan *region) {
    const struct kiln_omp_plan *plan = &region->plan;
    const char *symbol = symbol_for(job, region->id);
    LLVMValueRef measure = region->measure ? LLVMGetNamedFunction(job->module, region->measure) : NULL;
    if (measure)
        LLVMSetLinkage(measure, LLVMInternalLinkage);
    if (LLVMGetNamedGlobal(job->module, symbol)) /* a program may hold one object twice */
        return;
    LLVMValueRef members = kiln_struct(
        job, KILN_VALUES(kiln_int(job, 32, plan->version), kiln_int(job, 32, plan->form),
                         kiln_int(job, 32, plan->flags), kiln_int(job, 32, plan->threads),
                         kiln_int(job, 32, plan->most_threads), kiln_int(job, 32, plan->argument_count),
                         kiln_int(job, 64, plan->private_bytes), kiln_int(job, 64, plan->stack_bytes),
                         measure ? measure : LLVMConstNull(kiln_pointer_type(job)),
                         add_text(job, region->uses, plan->argument_count), add_steps(job, region->steps),
                         kiln_int(job, 64, region->steps.len)));
    LLVMValueRef global = kiln_add_constant(job, members, symbol);
    LLVMSetLinkage(global, LLVMExternalLinkage);
    LLVMSetVisibility(global, LLVMHiddenVisibility);
}

void kiln_embed_plans(struct kiln_job *job) {
    const struct kiln_region_plans *plans = job->session->regions;
    if (!plans)
        return;
    if (plans->measures) {
        LLVMSetTarget(plans->measures, LLVMGetTarget(job->module));
        LLVMSetDataLayout(plans->measures, LLVMGetDataLayoutStr(job->module));
        job->failed |= LLVMLinkModules2(job->module, plans->measures);
    }
    kiln_each(region, plans->regions)
        add_plan(job, region);
}
