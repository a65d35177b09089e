/* Decide which steps are vectorised, and for each level how many items a gang has.
 * Needs: steps without switches or vector operations, reducible, in loop-simplify and LCSSA form. */
#include <stdlib.h>

#include "analysis/builtins.h"
#include "analysis/waits.h"
#include "ir/address.h"
#include "ir/inspect.h"
#include "ir/report.h"
#include "targets/host/kernel/level.h"
#include "targets/host/kernel/step.h"
#include "targets/host/kernel/warps.h"
#include "targets/host/plan/cost.h"
#include "targets/host/plan/lanes.h"
#include "targets/host/plan/packs.h"
#include "targets/host/plan/plan.h"

enum {
    MIN_LANES = 4,
    MAX_TEMPORARY = 256 * 1024, /* bytes of private arrays for one gang */
    SHORT_WORK = 24,
    MAX_WIDE_WORK = 600, /* operations on registers in a wide step, beyond the first register's */
    /* The back end's time grows faster than a function's length. So a kernel with a step of more instructions
     * than the first number gets no wide copies, past the second it gets one level only, and past the third none. */
    LONG_STEP = 3000,
    LONGER_STEP = 6000,
    LONGEST_STEP = 12000,
    /* The same for a step's accesses that become one for each lane, as those of a wide vector type do. */
    MANY_LONE_ACCESSES = 160,
    MOST_LONE_ACCESSES = 640,
    USUAL_2D_WIDTH = 16, /* of a group, where the kernel does not say */
    USUAL_1D_WIDTH = 64,
    LONG_ROW = 128, /* so that the short steps of a tree mostly have whole gangs */
};

/* What a kernel's steps do with values that differ between lanes. */
struct profile {
    unsigned work;        /* operations in the longest step */
    unsigned wide_work;   /* on 64-bit numbers, in all steps */
    unsigned narrow_work; /* on all other numbers */
    unsigned carried;     /* the most 32-bit values that an innermost loop carries round */
    unsigned period;      /* the least constant by which it divides an index, or 0 */
    bool has_one_level;   /* it gets no wide copies, nor any but the lowest level's */
    bool has_loop, wants_one_register;
    bool finds_rows; /* it divides a flat index by a width, and a gang is slow if it spans two rows */
    bool leaps;      /* neighbours use global memory that is far apart */
};

static bool fits_in_lanes(struct kiln_job *job, LLVMTypeRef type) {
    switch (LLVMGetTypeKind(type)) {
    case LLVMStructTypeKind:
    case LLVMArrayTypeKind:
    case LLVMVectorTypeKind:
        for (unsigned i = 0; i < kiln_member_count(type); i++)
            if (!fits_in_lanes(job, kiln_member_type(type, i)))
                return false;
        return kiln_member_count(type) > 0;
    case LLVMIntegerTypeKind:
        return LLVMGetIntTypeWidth(type) <= 128;
    case LLVMVoidTypeKind:
    case LLVMPointerTypeKind:
    case LLVMHalfTypeKind:
    case LLVMFloatTypeKind:
    case LLVMDoubleTypeKind:
        return true;
    default:
        return false;
    }
}

/* Why the instruction keeps its step scalar, or NULL. Lanes move in lockstep, so one that waits for a lock would wait
 * for ever if its neighbour holds it. */
static const char *obstacle(const struct flow *flow, const struct kiln_map *waiting,
                            const struct flow_node *node, LLVMValueRef inst) {
    if (!kiln_is_uniform(flow, inst) && !fits_in_lanes(flow->job, LLVMTypeOf(inst)))
        return "vectors cannot hold a value of this type";
    if (!kiln_may_listen(flow->job, inst))
        return NULL;
    for (const struct flow_node *loop = node->loop; loop; loop = loop->loop)
        if (loop->divergent && kiln_map_get(waiting, loop->block))
            return "this loop may wait for another work-item";
    return kiln_callee(inst) ? "this function may wait for another work-item" : NULL;
}

static bool can_vectorise(struct host_kernel *kernel, const struct flow *flow) {
    struct kiln_map waiting = kiln_waiting_loops(kernel->job, flow->fn);
    kiln_each(node, flow->nodes) {
        if (node->is_loop)
            continue;
        kiln_each_in_block(inst, node->block) {
            const char *reason = obstacle(flow, &waiting, node, inst);
            if (reason) {
                kiln_remark_missed(kernel->job, inst, "%skernel '%s' is not vectorised: %s",
                                   kernel->barriers.len ? "this part of " : "", kernel->name, reason);
                return false;
            }
        }
    }
    return true;
}

static bool is_worthwhile(struct host_kernel *kernel, struct verdict verdict) {
    if (!verdict.slower_loop || kiln_host_is_under_test())
        return true;
    kiln_remark_missed(kernel->job, verdict.slower_loop,
                       "%skernel '%s' is not vectorised: scalar code is faster, as each work-item uses "
                       "memory of its own in this loop",
                       kernel->barriers.len ? "this part of " : "", kernel->name);
    return false;
}

/* As an index is that a search has found. Such a place has nothing to do with the item's. */
static bool comes_from_choice(const struct flow *flow, LLVMValueRef value, unsigned depth) {
    enum { MAX_DEPTH = 4 };
    if (shape_has_stride(kiln_shape_of(flow, value)) || depth == MAX_DEPTH)
        return false;
    for (int i = 0; kiln_is_harmless(value) && i < LLVMGetNumOperands(value); i++)
        if (comes_from_choice(flow, LLVMGetOperand(value, i), depth + 1))
            return true;
    return LLVMIsAPHINode(value) && !kiln_flow_node(flow, LLVMGetInstructionParent(value))->is_header;
}

static bool leaps(const struct flow *flow, LLVMValueRef inst) {
    LLVMValueRef address = kiln_address_of(inst);
    if (!address || kiln_host_is_in_scratch(flow->job, address) ||
        LLVMIsAGlobalVariable(kiln_origin_of(address)) || comes_from_choice(flow, address, 0))
        return false;
    struct shape shape = kiln_shape_of(flow, address);
    return !shape_has_stride(shape) || shape.stride > KILN_CACHE_LINE || shape.stride < -KILN_CACHE_LINE;
}

static unsigned count_lone_accesses(const struct flow *flow) {
    struct kiln_map packs = kiln_vector_find_packs(flow);
    unsigned count = 0;
    kiln_each_instruction(inst, flow->fn) {
        const struct pack *pack = kiln_map_get(&packs, inst);
        if (!kiln_is_plain_access(inst) || (pack && !pack->run))
            continue;
        struct shape shape = kiln_shape_of(flow, kiln_address_of(inst));
        uint64_t size = kiln_size_of(flow->job, kiln_access_type(inst));
        count += shape_has_stride(shape) ? (uint64_t)llabs(shape.stride) > size : size < sizeof(float);
    }
    return count;
}

static bool has_few_enough(struct host_kernel *kernel, unsigned lone_accesses) {
    if (lone_accesses > MOST_LONE_ACCESSES)
        kiln_remark_missed(
            kernel->job, kernel->fn,
            "%skernel '%s' is not vectorised: it has over %d accesses that each work-item makes alone",
            kernel->barriers.len ? "part of " : "", kernel->name, MOST_LONE_ACCESSES);
    return lone_accesses <= MOST_LONE_ACCESSES;
}

static void add_quotient(struct profile *profile, const struct flow *flow, LLVMValueRef inst) {
    bool shifts = kiln_opcode(inst) == LLVMLShr || kiln_opcode(inst) == LLVMAShr;
    struct shape shape = kiln_shape_of(flow, inst);
    if ((!shifts && !kiln_is_division(inst)) || shape.certainty != STRIDE_LIKELY)
        return;
    profile->finds_rows |= !shifts;
    int64_t constant;
    if (shape.stride || !kiln_shape_of(flow, LLVMGetOperand(inst, 0)).stride ||
        !kiln_read_constant(LLVMGetOperand(inst, 1), &constant))
        return;
    uint64_t period = shifts ? (uint64_t)1 << (constant & 63) : (uint64_t)constant;
    if (period < (profile->period ? profile->period : KILN_HOST_ROW))
        profile->period = period;
}

static void add_to_profile(struct profile *profile, const struct flow *flow) {
    unsigned work = 0;
    kiln_each(node, flow->nodes) {
        profile->has_loop |= node->is_loop;
        if (node->is_loop)
            continue;
        /* A divergent loop also carries its mask, and the results of the lanes that have left. */
        unsigned carried = node->is_header && node->parent->divergent ? 2 : 0;
        kiln_each_in_block(inst, node->block) {
            profile->leaps |= leaps(flow, inst);
            add_quotient(profile, flow, inst);
            if (shape_has_stride(kiln_shape_of(flow, inst)))
                continue;
            work++;
            if (kiln_is_pointer(inst) || kiln_bits_of(inst) == 1)
                continue;
            bool is_wide = kiln_size_of(flow->job, LLVMTypeOf(inst)) > sizeof(float);
            profile->wide_work += is_wide;
            profile->narrow_work += !is_wide;
            carried += node->is_header && LLVMIsAPHINode(inst) ? 1 + is_wide : 0;
        }
        profile->carried = carried > profile->carried ? carried : profile->carried;
    }
    profile->work = work > profile->work ? work : profile->work;
}

static bool is_mostly_wide(const struct profile *profile) {
    return profile->wide_work > profile->narrow_work;
}

/* The longest run of neighbours along x that the kernel's launches are likely to have. */
static unsigned expected_row(const struct host_kernel *kernel) {
    if (kernel->joins_groups)
        return KILN_HOST_ROW;
    if (kernel->required_size[0])
        return kernel->required_size[0];
    if (kernel->hinted_size[0] >= MIN_LANES)
        return kernel->hinted_size[0];
    return kiln_host_has_rows(kernel->fn) ? USUAL_2D_WIDTH : USUAL_1D_WIDTH;
}

static void choose_gang(struct host_kernel *kernel, enum kiln_host_level index,
                        const struct profile *profile) {
    const struct level *level = kiln_host_level(kernel->job, index);
    unsigned lanes = level->vector_bytes / sizeof(float);
    /* A short step would spend half its time on the tests that precede each gang. */
    bool has_long_rows = kernel->barriers.len ? expected_row(kernel) >= LONG_ROW
                                              : kernel->joins_groups && profile->work <= SHORT_WORK;
    unsigned registers = profile->has_loop || has_long_rows ? 4 : 2;
    if (is_mostly_wide(profile) || (profile->finds_rows && profile->has_loop))
        registers /= 2;
    if (profile->wants_one_register && !kiln_host_is_under_test())
        registers = 1;
    while (registers > 1 && ((profile->period && lanes * registers > profile->period) ||
                             profile->carried * registers > level->registers ||
                             profile->work * (registers - 1) > MAX_WIDE_WORK))
        registers /= 2;

    unsigned gang = lanes * registers, row = expected_row(kernel);
    while (gang > 1 && (gang > row || gang * kernel->temporary.size > MAX_TEMPORARY))
        gang /= 2;
    if (kernel->in_lockstep)
        gang = KILN_WARP;
    kernel->gang[index] = gang < MIN_LANES ? 1 : gang;
    kernel->narrow_lanes[index] = lanes < gang ? lanes : gang;
}

static size_t longest_step(const struct host_kernel *kernel) {
    size_t longest = 0;
    kiln_each(step, kernel->steps) {
        size_t length = kiln_instructions(kernel->job, step.scalar).len;
        longest = length > longest ? length : longest;
    }
    return longest;
}

/* Each lane makes a call of its own, so wider copies would be long and little faster. */
static bool calls_library(const struct host_kernel *kernel) {
    kiln_each_instruction(inst, kernel->fn) {
        LLVMValueRef callee = kiln_callee(inst);
        if (callee && kiln_tag(callee, KILN_FUNCTION_INDEX, KILN_TAG_LARGE) &&
            !kiln_host_notes_failure(callee))
            return true;
    }
    return false;
}

/* One work-item does that, with vectors of its own. */
static bool folds_slots(LLVMValueRef step) {
    kiln_each_instruction(inst, step)
        if (kiln_starts_with(kiln_callee_name(inst), KILN_FOLD_SLOTS))
            return true;
    return false;
}

/* An emulation is for old CPUs alone, if the form before it takes nearly all launches. */
static bool needs_vectors(const struct host_kernel *kernel) {
    const struct host_kernel *before = kernel->backs;
    return !before || !kiln_host_has_vector_code(before) || !(before->is_flat || before->required_size[0]);
}

/* Returns the widths in words, or NULL if the kernel stays scalar. */
static const char *choose_levels(struct host_kernel *kernel, const struct profile *profile) {
    struct kiln_job *job = kernel->job;
    struct kiln_text widths = {0};
    for (enum kiln_host_level level = KILN_HOST_BASELINE + 1; level < KILN_HOST_LEVELS; level++) {
        if (!kiln_host_level_wanted(job, level) || (widths.len && profile->has_one_level))
            continue;
        choose_gang(kernel, level, profile);
        if (kernel->gang[level] == 1) {
            kiln_remark_missed(job, kernel->fn, "kernel '%s' is not vectorised: %s", kernel->name,
                               expected_row(kernel) < MIN_LANES ? "its groups are too narrow along x"
                                                                : "its private arrays are too large");
            return NULL;
        }
        kiln_appendf(job->arena, &widths, widths.len ? ", %u with %s" : "%u work-items at a time with %s",
                     kernel->gang[level], kiln_host_level(kernel->job, level)->title);
    }
    return widths.at;
}

void kiln_host_choose_widths(struct host_kernel *kernel) {
    struct kiln_job *job = kernel->job;
    struct flow **flows = kiln_new(job->arena, struct flow *, kernel->steps.len);
    if (!needs_vectors(kernel))
        return;
    size_t length = longest_step(kernel);
    struct profile profile = {.has_one_level = length > LONGER_STEP || kernel->backs || kernel->join_pauses ||
                                               calls_library(kernel)};
    if (length > LONGEST_STEP) {
        kiln_remark_missed(job, kernel->fn,
                           "kernel '%s' is not vectorised: it has over %d instructions without a barrier",
                           kernel->name, LONGEST_STEP);
        return;
    }
    size_t accepted = 0;
    kiln_each_at(step_index, step, kernel->steps) {
        if (folds_slots(step.scalar) && !step.has_warp_operation) {
            accepted++;
            continue;
        }
        if (step.has_own_vectors) {
            kiln_remark(job, kernel->fn,
                        "%skernel '%s' is vectorised as it is written, one work-item at a time",
                        kernel->barriers.len ? "part of " : "", kernel->name);
            continue;
        }
        if (step.has_streams) {
            kiln_remark(job, kernel->fn,
                        "%skernel '%s' is vectorised along the inner loops of each work-item",
                        kernel->barriers.len ? "part of " : "", kernel->name);
            continue;
        }
        struct flow *flow = kiln_host_analyse_step(job, step.scalar, false);
        struct verdict verdict = kiln_host_estimate(flow);
        unsigned lone_accesses = count_lone_accesses(flow);
        bool is_accepted = can_vectorise(kernel, flow) &&
                           (step.has_warp_operation || is_worthwhile(kernel, verdict)) &&
                           has_few_enough(kernel, lone_accesses);
        if (!is_accepted && step.has_warp_operation) {
            kiln_remark_missed(job, kernel->fn,
                               "the sub-groups of kernel '%s' are emulated: it is not vectorised",
                               kernel->name);
            return;
        }
        if (!is_accepted)
            continue;
        profile.has_one_level |= lone_accesses > MANY_LONE_ACCESSES;
        flows[step_index] = flow;
        add_to_profile(&profile, flow);
        profile.wants_one_register |= verdict.wants_one_register;
        accepted++;
    }
    /* Such a kernel reuses its cache lines from one row of a group to the next. */
    if (profile.leaps && kiln_host_has_rows(kernel->fn))
        kernel->joins_groups = false;
    const char *widths = choose_levels(kernel, &profile);
    if (!widths)
        return;

    for (size_t i = 0; i < kernel->steps.len; i++)
        kernel->steps.at[i].flow = flows[i];
    kernel->narrow_only = length > LONG_STEP || profile.has_one_level;
    kernel->is_mostly_wide = is_mostly_wide(&profile);
    if (accepted)
        kiln_remark(job, kernel->fn, "%skernel '%s' is vectorised%s: %s",
                    accepted < kernel->steps.len ? "part of " : "", kernel->name,
                    kernel->swaps_x_and_y ? " along y" : "", widths);
}
