/* Decide how every value that lives across a barrier is kept.
 *
 * A cheap function of the ids is computed again. What remains becomes a variable: one for the group if the
 * value is uniform, else one for each item.
 *
 *   %t = trunc (kiln_local_id 0)            store %v, %v.kept
 *   %v = load ...                           br label %resume
 *   (a barrier)                      ->   resume:
 *   use %t, %v                              use (trunc (kiln_local_id 0)), (load %v.kept)
 */
#include "ir/address.h"
#include "ir/inspect.h"
#include "ir/report.h"
#include "ir/shim_flow.h"
#include "targets/host/kernel/queries.h"
#include "targets/host/prepare/barriers.h"
#include "targets/host/steps/joins.h"
#include "targets/host/steps/steps.h"

enum {
    MAX_RECOMPUTED = 16, /* instructions for one value */
    MAX_COMPARED = 16,   /* barriers of one value */
    MAX_SHARERS = 3,     /* steps that may each get a copy of one block */
};

/* The instruction before which an operand must be ready. */
static LLVMValueRef place_of_use(LLVMValueRef user, unsigned operand) {
    return LLVMIsAPHINode(user) ? LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(user, operand)) : user;
}

static struct barriers crossed_by(struct host_kernel *kernel, const struct flow *flow, LLVMValueRef inst) {
    struct kiln_blocks uses = {0};
    LLVMBasicBlockRef home = LLVMGetInstructionParent(inst);
    kiln_each_use(use, inst) {
        LLVMValueRef user = LLVMGetUser(use);
        for (int i = 0; i < LLVMGetNumOperands(user); i++) {
            if (LLVMGetOperand(user, i) != inst)
                continue;
            LLVMBasicBlockRef block = LLVMGetInstructionParent(place_of_use(user, i));
            if (block != home)
                kiln_push(kernel->job->arena, &uses, block);
        }
    }
    return uses.len ? kiln_host_barriers_crossed(kernel, flow, home, &uses) : (struct barriers){0};
}

/* The last node on the way here that only some items may enter, or the function's first. */
static const struct flow_node *party_of(const struct flow_node *node) {
    while (node->parent && !node->split)
        node = node->parent;
    return node;
}

/* The party that reaches every barrier, or NULL if that is not always the same one. */
static const struct flow_node *party_at_barriers(struct host_kernel *kernel, const struct flow *flow) {
    const struct flow_node *party = NULL;
    kiln_each(barrier, kernel->barriers) {
        const struct flow_node *node =
            barrier == kernel->pause ? NULL : kiln_flow_node(flow, barrier->resume);
        if (node && party && party != party_of(node))
            return NULL;
        party = node ? party_of(node) : party;
    }
    return party;
}

/* The blocks from which a barrier can be reached. */
static struct kiln_map find_leading(struct host_kernel *kernel, const struct flow *flow) {
    struct kiln_map leading = {0};
    struct flow_nodes pending = {0};
    kiln_each(node, flow->nodes)
        if (kiln_map_get(&kernel->barrier_at, node->block))
            kiln_push(kernel->job->arena, &pending, node);
    kiln_each(node, pending)
        kiln_each(pred, node->preds)
            if (kiln_set_add(kernel->job->arena, &leading, pred->block))
                kiln_push(kernel->job->arena, &pending, pred);
    return leading;
}

/* Analyses the kernel as if no item left the leading blocks by a branch, as one does at a failed assertion. */
static const struct flow *analyse_stayers(struct host_kernel *kernel, const struct kiln_map *leading) {
    struct way_out {
        LLVMValueRef branch, condition;
        unsigned edge;
        LLVMBasicBlockRef target;
    };
    struct KILN_LIST(struct way_out) closed = {0};
    kiln_each_block(block, kernel->fn) {
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
        if (!kiln_map_get(leading, block) || !LLVMIsConditional(branch))
            continue;
        unsigned edge = kiln_map_get(leading, LLVMGetSuccessor(branch, 0)) != NULL;
        if (kiln_map_get(leading, LLVMGetSuccessor(branch, edge)))
            continue;
        kiln_push(kernel->job->arena, &closed,
                  {branch, LLVMGetCondition(branch), edge, LLVMGetSuccessor(branch, edge)});
        LLVMSetCondition(branch, kiln_int(kernel->job, 1, true));
        LLVMSetSuccessor(branch, edge, LLVMGetSuccessor(branch, !edge));
    }
    const struct flow *flow = kiln_host_analyse_kernel(kernel, false);
    kiln_each(way, closed) {
        LLVMSetCondition(way.branch, way.condition);
        LLVMSetSuccessor(way.branch, way.edge, way.target);
    }
    return flow;
}

/* The code after `if (c) barrier` belongs to two steps, and a run of those would multiply it. So a further
 * barrier ends the steps that have met. It must hold up the very items that the kernel's own barriers do:
 * any others could come to it early, and would be a step ahead or behind from then on. Items that
 * will meet no more barriers do not count, as long as the further one is out of their way too. */
static bool limit_sharing(struct host_kernel *kernel, const struct flow *flow) {
    const struct flow_node *party = party_at_barriers(kernel, flow);
    struct kiln_map leading = {0};
    if (!party) {
        leading = find_leading(kernel, flow);
        flow = analyse_stayers(kernel, &leading);
        party = party_at_barriers(kernel, flow);
    }
    struct sharing {
        const void *since; /* the latest barrier or meeting point */
        unsigned steps;
    } *at = kiln_new(kernel->job->arena, struct sharing, flow->nodes.len);
    size_t before = kernel->barriers.len;
    kiln_each(node, flow->nodes) {
        struct sharing *own = &at[node->position];
        bool meets = false;
        kiln_each(pred, node->preds) {
            const struct sharing *other = &at[pred->position];
            if (pred->position >= node->position)
                continue;
            meets |= own->since && own->since != other->since;
            own->since = other->since;
            own->steps = other->steps > own->steps ? other->steps : own->steps;
        }
        if (meets)
            *own = (struct sharing){node, own->steps + 1};
        bool cut = own->steps > MAX_SHARERS && party_of(node) == party &&
                   (!leading.len || kiln_map_get(&leading, node->block));
        if (cut)
            kiln_host_add_barrier(kernel, kiln_first_non_phi(node->block));
        if (cut || !own->since || kiln_map_get(&kernel->barrier_at, node->block))
            *own = (struct sharing){node, 1};
    }
    return kernel->barriers.len > before;
}

struct recomputation {
    struct host_kernel *kernel;
    struct kiln_map cost;   /* a value that can be computed again -> its number of instructions */
    struct kiln_map copies; /* the copies in the current block */
};

static void find_cost(struct recomputation *r, const struct flow *flow, LLVMValueRef inst) {
    if (!kiln_host_query(inst) && !kiln_is_harmless(inst))
        return;
    if (LLVMIsAFreezeInst(inst)) /* a copy might choose another value */
        return;
    unsigned cost = 1;
    for (int i = 0; i < LLVMGetNumOperands(inst); i++) {
        LLVMValueRef operand = LLVMGetOperand(inst, i);
        const unsigned *known = kiln_map_get(&r->cost, operand);
        /* Keeping a uniform operand is cheaper than keeping a result for each item. */
        bool worth_keeping = kiln_is_uniform(flow, operand) && !kiln_is_uniform(flow, inst);
        if (!known && LLVMIsAInstruction(operand) && !worth_keeping)
            return;
        cost += known ? *known : 0;
    }
    if (cost <= MAX_RECOMPUTED) {
        unsigned *stored = kiln_new(r->kernel->job->arena, unsigned, 1);
        *stored = cost;
        kiln_map_put(r->kernel->job->arena, &r->cost, inst, stored);
    }
}

static LLVMValueRef recompute(struct recomputation *r, LLVMValueRef value) {
    if (!kiln_map_get(&r->cost, value))
        return value;
    LLVMValueRef copy = kiln_map_get(&r->copies, value);
    if (copy)
        return copy;
    copy = LLVMInstructionClone(value);
    for (int i = 0; i < LLVMGetNumOperands(copy); i++)
        LLVMSetOperand(copy, i, recompute(r, LLVMGetOperand(copy, i)));
    LLVMInsertIntoBuilderWithName(r->kernel->job->builder, copy, kiln_name(value));
    kiln_map_put(r->kernel->job->arena, &r->copies, value, copy);
    /* The copy may become an operand of something that is itself recomputed in another block. */
    kiln_map_put(r->kernel->job->arena, &r->cost, copy, kiln_map_get(&r->cost, value));
    return copy;
}

static void recompute_operand(struct recomputation *r, const struct kiln_map *crossing, LLVMValueRef user,
                              unsigned index) {
    LLVMValueRef value = LLVMGetOperand(user, index), place = place_of_use(user, index);
    if (!kiln_map_get(crossing, value) || LLVMGetInstructionParent(value) == LLVMGetInstructionParent(place))
        return;
    kiln_build_before(r->kernel->job, place);
    LLVMSetOperand(user, index, recompute(r, value));
}

static void recompute_cheap_values(struct host_kernel *kernel, const struct flow *flow) {
    struct recomputation r = {.kernel = kernel};
    struct kiln_map crossing = {0};
    kiln_each(node, flow->nodes) {
        if (node->is_loop)
            continue;
        kiln_each_in_block(inst, node->block) {
            find_cost(&r, flow, inst);
            if (kiln_map_get(&r.cost, inst) && crossed_by(kernel, flow, inst).len)
                kiln_set_add(kernel->job->arena, &crossing, inst);
        }
    }
    kiln_each_block(block, kernel->fn) {
        kiln_each_in_block(inst, block) {
            bool is_phi = LLVMIsAPHINode(inst);
            for (int i = 0; i < LLVMGetNumOperands(inst); i++) {
                recompute_operand(&r, &crossing, inst, i);
                if (is_phi)
                    r.copies = (struct kiln_map){0};
            }
        }
        r.copies = (struct kiln_map){0};
    }
}

static struct variable *demote(struct host_kernel *kernel, LLVMValueRef inst) {
    struct kiln_job *job = kernel->job;
    struct variable *variable = kiln_new(job->arena, struct variable, 1);
    LLVMTypeRef type = LLVMTypeOf(inst);
    variable->home = LLVMGetInstructionParent(inst);
    kiln_build_at_start(job, kernel->fn);
    variable->alloca = LLVMBuildAlloca(job->builder, type, kiln_name(inst));
    kiln_map_put(job->arena, &kernel->variables, variable->alloca, variable);

    struct kiln_values users = kiln_users(job, inst);
    kiln_each(user, users) {
        for (int i = 0; i < LLVMGetNumOperands(user); i++) {
            if (LLVMGetOperand(user, i) != inst ||
                LLVMGetInstructionParent(place_of_use(user, i)) == variable->home)
                continue;
            LLVMValueRef place = place_of_use(user, i);
            kiln_build_before(job, place);
            LLVMValueRef load = LLVMBuildLoad2(job->builder, type, variable->alloca, "");
            /* A phi may list a block twice, and must then have one value for it. */
            for (int j = i; j < LLVMGetNumOperands(user); j++)
                if (LLVMGetOperand(user, j) == inst && place_of_use(user, j) == place)
                    LLVMSetOperand(user, j, load);
        }
    }
    kiln_build_after(job, inst);
    LLVMBuildStore(job->builder, inst, variable->alloca);
    return variable;
}

static bool are_disjoint(struct barriers a, struct barriers b) {
    kiln_each(one, a)
        kiln_each(other, b)
            if (one == other)
                return false;
    return true;
}

/* A value takes the place of the phi that it comes round to, if the two never cross the same barrier. The step in
 * between then has nothing to copy. `phis` has the variables of the phis whose places are still to be had. */
static void place_variable(struct host_kernel *kernel, struct variable *variable, struct kiln_values users,
                           struct kiln_map *phis) {
    kiln_each(user, users) {
        const struct variable *phi = kiln_map_get(phis, user);
        if (phi && !variable->uniform && phi->crossed.len <= MAX_COMPARED &&
            are_disjoint(phi->crossed, variable->crossed)) {
            variable->offset = phi->offset;
            kiln_map_put(kernel->job->arena, phis, user, NULL);
            return;
        }
    }
    LLVMTypeRef type = LLVMGetAllocatedType(variable->alloca);
    variable->offset = kiln_host_reserve(variable->uniform ? &kernel->carried : &kernel->state,
                                         kiln_size_of(kernel->job, type), kiln_align_of(kernel->job, type));
}

/* A kernel that is kept whole saves its stack frame, so it needs only the allocas. */
static void demote_for_whole_kernel(struct host_kernel *kernel) {
    const struct flow *flow = kiln_build_flow(kernel->job, kernel->fn);
    struct kiln_values insts = kiln_instructions(kernel->job, kernel->fn);
    kiln_each(inst, insts)
        if (!LLVMIsAAllocaInst(inst) && !kiln_host_query(inst) && crossed_by(kernel, flow, inst).len)
            demote(kernel, inst);
    kernel->tracks_items = true;
}

/* Returns the flow of the result. */
static struct flow *limit_steps(struct host_kernel *kernel) {
    struct flow *flow = kiln_host_analyse_kernel(kernel, false);
    if (limit_sharing(kernel, flow))
        flow = kiln_host_analyse_kernel(kernel, false);
    /* A pause would part the lanes of a warp. */
    if (kernel->pause || kernel->in_lockstep || !kiln_host_steps_multiply(kernel))
        return flow;
    /* An item that waited for a paused one would wait for ever. */
    kernel->whole = kiln_host_may_wait(flow, NULL);
    if (kernel->whole) {
        kiln_remark_missed(
            kernel->job, kernel->fn,
            "kernel '%s' is not vectorised: it has many barriers under conditions, and may wait "
            "for another work-item",
            kernel->name);
        return flow;
    }
    kiln_host_pause_at_joins(kernel, flow);
    return kiln_host_analyse_kernel(kernel, false);
}

/* Items that have not paused may have set the group's variable anew before the others go on. */
static bool has_join_pause(const struct host_kernel *kernel, struct barriers crossed) {
    kiln_each(barrier, crossed)
        if (kernel->join_pauses && kiln_host_is_pause(kernel, barrier->number))
            return true;
    return false;
}

/* A struct parameter that the kernel writes has been copied by now. */
static bool never_changes(LLVMValueRef origin) {
    if (LLVMIsAArgument(origin))
        return kiln_byval_type(LLVMGetParamParent(origin), kiln_param_index(origin));
    return LLVMIsAGlobalVariable(origin) && LLVMIsGlobalConstant(origin);
}

static bool may_change(LLVMValueRef inst, LLVMValueRef origin) {
    LLVMValueRef other = kiln_address_of(inst) ? kiln_origin_of(kiln_address_of(inst)) : NULL;
    bool is_apart = other != origin && kiln_is_shared_variable(origin) &&
                    (LLVMIsAGlobalVariable(other) || LLVMIsAArgument(other) || LLVMIsAAllocaInst(other));
    return kiln_has_effect(inst) && !is_apart;
}

static bool may_change_in_step(struct host_kernel *kernel, LLVMValueRef load) {
    LLVMValueRef origin = kiln_origin_of(kiln_address_of(load));
    if (never_changes(origin))
        return false;
    struct kiln_values starts = {0};
    struct kiln_map seen = {0};
    kiln_push(kernel->job->arena, &starts, load);
    kiln_each(start, starts) {
        for (LLVMValueRef inst = start; inst; inst = LLVMGetNextInstruction(inst))
            if (may_change(inst, origin))
                return true;
        LLVMValueRef end = LLVMGetBasicBlockTerminator(LLVMGetInstructionParent(start));
        for (unsigned edge = 0; edge < LLVMGetNumSuccessors(end); edge++) {
            LLVMBasicBlockRef next = LLVMGetSuccessor(end, edge);
            if (!kiln_map_get(&kernel->barrier_at, next) && kiln_set_add(kernel->job->arena, &seen, next))
                kiln_push(kernel->job->arena, &starts, LLVMGetFirstInstruction(next));
        }
    }
    return false;
}

/* The values that only seem uniform. LLVM has every item do the load in `if (t == 0) x = s[0]; s[t] = 0;`, and the later
 * ones get what the first has stored. */
static struct kiln_map find_racing(struct host_kernel *kernel, const struct flow *flow) {
    struct kiln_job *job = kernel->job;
    struct kiln_values pending = {0};
    struct kiln_map racing = {0};
    kiln_each_instruction(inst, kernel->fn)
        if (LLVMIsALoadInst(inst) && kiln_is_uniform(flow, inst) && kiln_shim_may_speculate(inst) &&
            may_change_in_step(kernel, inst))
            kiln_push(job->arena, &pending, inst);
    kiln_each(value, pending)
        if (kiln_is_uniform(flow, value) && kiln_set_add(job->arena, &racing, value))
            kiln_each_use(use, value)
                kiln_push(job->arena, &pending, LLVMGetUser(use));
    return racing;
}

static void demote_for_steps(struct host_kernel *kernel, const struct flow *flow) {
    kernel->tracks_items = kernel->join_pauses || kiln_host_may_miss_barriers(kernel, flow);
    const struct flow *along_x = kiln_host_analyse_kernel(kernel, true);
    struct kiln_values insts = kiln_instructions(kernel->job, kernel->fn);
    struct kiln_map racing = find_racing(kernel, flow);
    recompute_cheap_values(kernel, flow);
    kiln_each(barrier, kernel->barriers)
        barrier->is_in_loop =
            kiln_flow_node(flow, barrier->resume) && kiln_flow_node(flow, barrier->resume)->loop;

    struct kiln_map phis = {0};
    kiln_each(inst, insts) {
        struct barriers crossed = crossed_by(kernel, flow, inst);
        if (!crossed.len)
            continue;
        struct kiln_values users =
            LLVMIsAPHINode(inst) ? (struct kiln_values){0} : kiln_users(kernel->job, inst);
        struct variable *variable = demote(kernel, inst);
        variable->crossed = crossed;
        variable->uniform =
            kiln_is_uniform(flow, inst) && !has_join_pause(kernel, crossed) && !kiln_map_get(&racing, inst);
        variable->along_x = kiln_shape_of(along_x, inst);
        place_variable(kernel, variable, users, &phis);
        if (LLVMIsAPHINode(inst) && !variable->uniform)
            kiln_map_put(kernel->job->arena, &phis, inst, variable);
        kiln_each(barrier, crossed)
            kiln_push(kernel->job->arena, &barrier->live, variable);
    }
}

void kiln_host_find_variables(struct host_kernel *kernel) {
    kiln_host_reserve(&kernel->carried, sizeof(struct kiln_host_arrivals), sizeof(uint32_t));
    if (kernel->job->session->options.check_kernels)
        kiln_host_reserve(&kernel->carried, sizeof(void *), KILN_CHECKER_AT);
    if (!kernel->barriers.len)
        return;
    const struct flow *flow = kernel->whole ? NULL : limit_steps(kernel);
    if (kernel->whole)
        demote_for_whole_kernel(kernel);
    else
        demote_for_steps(kernel, flow);
    if (kernel->tracks_items || kernel->pause)
        kernel->waits_at = kiln_host_reserve(&kernel->state, sizeof(uint32_t), sizeof(uint32_t));
}
