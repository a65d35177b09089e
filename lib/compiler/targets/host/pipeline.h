/* The stages that turn kernels into item loops. docs/internals/host-pipeline.md follows a kernel through them.
 *
 * Each is a pass, but what they know about the kernels is kept in the job, not in the IR. So one that runs alone
 * first runs those before it, and the last, host-kernels, runs them all. */
#ifndef KILN_TARGETS_HOST_PIPELINE_H
#define KILN_TARGETS_HOST_PIPELINE_H

#include "ir/job.h"

/* A stage takes each kernel, each one that is not kept whole, or all of them together. */
#define KILN_HOST_STAGES(X)                                           \
    X("host-shared", all, kiln_host_place_shared)                     \
    X("host-struct-params", each, kiln_host_copy_written_structs)     \
    X("host-copies", unless_whole, kiln_host_expand_private_copies)   \
    X("host-updates", unless_whole, kiln_host_find_deferred_updates)  \
    X("host-guess-size", unless_whole, kiln_host_guess_size)          \
    X("host-unrolled-step", unless_whole, kiln_host_prepare_unrolled) \
    X("host-barriers", each, kiln_host_split_at_barriers)             \
    X("host-pause", unless_whole, kiln_host_add_pause)                \
    X("host-orient", unless_whole, kiln_host_orient)                  \
    X("host-one-row", unless_whole, kiln_host_find_one_row)           \
    X("host-fission", unless_whole, kiln_host_cut_between_loops)      \
    X("host-private", each, kiln_host_place_private)                  \
    X("host-variables", each, kiln_host_find_variables)               \
    X("host-steps", each, kiln_host_cut_into_steps)                   \
    X("host-split-accesses", unless_whole, kiln_host_split_accesses)  \
    X("host-simplify-steps", all, kiln_host_simplify_steps)           \
    X("host-streams", unless_whole, kiln_host_find_streams)           \
    X("host-unroll", all, kiln_host_unroll_walks)                     \
    X("host-merge-stores", unless_whole, kiln_host_merge_stores)      \
    X("host-trip-counts", unless_whole, kiln_host_find_trip_counts)   \
    X("host-widths", unless_whole, kiln_host_choose_widths)           \
    X("host-unrolled-group", unless_whole, kiln_host_unroll_group)    \
    X("host-full-turns", unless_whole, kiln_host_peel_full_turns)     \
    X("host-stragglers", unless_whole, kiln_host_queue_stragglers)    \
    X("host-vectorise", unless_whole, kiln_host_vectorise)            \
    X("host-item-loops", all, kiln_host_build_table)                  \
    X("host-kernels", all, delete_kernels)

/* Runs the stage that job->pass names. */
bool kiln_host_run_stage(struct kiln_job *job);

#endif
