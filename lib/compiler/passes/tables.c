#include "passes/barriers/barriers.h"
#include "passes/calls/calls.h"
#include "passes/check/check.h"
#include "passes/import/import.h"
#include "passes/lower/lower.h"
#include "passes/lower/pointers.h"
#include "passes/openmp/openmp.h"
#include "passes/passes.h"
#include "passes/program/program.h"
#include "passes/workarounds/workarounds.h"

const struct kiln_pass kiln_unit_passes[] = {
    {"mark-kernels", kiln_mark_kernels},
    {"mark-regions", kiln_mark_regions},
    {"mark-opencl", kiln_mark_opencl},
    {"import", kiln_import},
    {0},
};

const struct kiln_pass kiln_program_passes[] = {
    {"lower-openmp", kiln_lower_openmp},
    {"lower-computed-goto", kiln_lower_computed_goto},
    {"lower-cpu-intrinsics", kiln_lower_cpu_intrinsics},
    {"lower-relative-tables", kiln_lower_relative_tables},
    {"freeze-tables", kiln_freeze_tables},
    {"reach-targets", kiln_reach_targets},
    {"list-variables", kiln_list_variables},
    {"extract", kiln_extract_device_code},
    {"restore-params", kiln_restore_params},
    {"lower-printf", kiln_lower_printf},
    {"mark-host-variables", kiln_mark_host_variables},
    {"mark-unions", kiln_mark_unions},
    {"mark-range", kiln_mark_range},
    {0},
};

const struct kiln_pass kiln_common_passes[] = {
    {"memmoves", kiln_work_around_memmoves},
    {"relative-tables", kiln_work_around_relative_tables},
    {"vector-combine", kiln_work_around_vector_combine},
    {"lower-math", kiln_lower_math},
    {"link-common", kiln_link_common_library},
    {"mark-indirect-calls", kiln_mark_indirect_calls},
    {"lower-cast-calls", kiln_lower_cast_calls},
    {"fold-target", kiln_fold_target},
    {"protect-barriers", kiln_protect_barriers},
    {"lower-sanitizers", kiln_lower_sanitizers},
    {"lower-empty-asm", kiln_lower_empty_asm},
    {"simplify", kiln_simplify},
    {"lower-function-pointers", kiln_lower_function_pointers},
    {"lower-variadics", kiln_lower_variadics},
    {"drop-hints", kiln_drop_hints},
    {"prune", kiln_prune},
    {"defer-refusals", kiln_defer_refusals},
    {"check-openmp", kiln_check_openmp},
    {"check", kiln_check},
    {"lower-traps", kiln_lower_traps},
    {"opt-native", kiln_opt_native},
    {"bind-variables", kiln_bind_variables},
    {"sign-folds", kiln_work_around_sign_folds},
    {"inline", kiln_inline},
    {"note-followed", kiln_note_followed},
    {"note-region-uses", kiln_note_region_uses},
    {"countdowns", kiln_work_around_countdowns},
    {"lower-errno", kiln_lower_errno},
    {"lower-jumps", kiln_lower_jumps},
    {"opt-saves", kiln_opt_saves},
    {"lower-stack", kiln_lower_stack},
    {"lower-recursion", kiln_lower_recursion},
    {"mark-memory", kiln_mark_memory},
    {"inline-for-groups", kiln_inline_for_groups},
    {"lower-failures", kiln_lower_failures},
    {"release-lock", kiln_release_lock_at_failures},
    {"lower-queries", kiln_lower_queries},
    {"lower-thread-locals", kiln_lower_thread_locals},
    {"lower-exact-math", kiln_lower_exact_math},
    {"lower-shared-tables", kiln_lower_shared_tables},
    {"bind-collectives", kiln_bind_collectives},
    {"check-barriers", kiln_check_barriers},
    {"lower-dropouts", kiln_lower_dropouts},
    {"bind-log", kiln_bind_log},
    {"lower-host-addresses", kiln_lower_host_addresses},
    {"lower-host-variables", kiln_lower_host_variables},
    {"lower-range", kiln_lower_range},
    {0},
};

const struct kiln_pass kiln_closing_passes[] = {
    {"bind-heap", kiln_bind_heap},
    {"bind-stacks", kiln_bind_stacks},
    {0},
};

bool kiln_make_portable(struct kiln_job *job) {
    return kiln_run_passes(job, kiln_common_passes) && kiln_run_passes(job, kiln_closing_passes);
}

bool kiln_lower(struct kiln_job *job) {
    return kiln_make_portable(job) && kiln_run_passes(job, job->target->passes);
}
