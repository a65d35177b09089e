/* Vector code loses only in loops that mostly move single lanes to and from memory, so the figures here can be
 * rough. They are cycles for one work-item, on a processor with AVX2. */
#include "targets/host/plan/cost.h"

#include <math.h>

#include "ir/inspect.h"
#include "targets/host/kernel/step.h"
#include "targets/host/plan/lanes.h"
#include "targets/host/plan/packs.h"

static const double turns_of_a_loop = 8, lanes_of_a_register = 8;
static const double busy_lanes = 0.6; /* their share, in a loop that they leave at unrelated times */

struct price {
    double scalar, vector, latency;
};

static const struct price simple = {0.3, 0.06, 1}, floating = {0.4, 0.06, 4}, division = {5, 1.2, 15},
                          call = {15, 3, 30}, direct_access = {0.5, 0.1, 5}, spaced_access = {0.5, 1.1, 5},
                          gather = {0.5, 2.5, 15}, guessed_branch = {4, 0.1, 0}, guessed_exit = {8, 0.1, 0};

/* One turn of a loop, without the loops inside it. */
struct turn {
    struct price total; /* its latency is the least time from one turn to the next */
    bool ragged;        /* the lanes leave at unrelated times */
    bool uses_lanes_apart;
    LLVMValueRef exit;
};

/* A value that a loop computes. */
struct result {
    double ready[2];  /* when, in the first and the second turn, if only latency counted */
    bool from_memory; /* it depends on a load in the same turn */
};

struct estimate {
    const struct flow *flow;
    struct turn *turns; /* by the position of the loop; the code outside the loops has the first */
    struct kiln_map packs, results;
};

static struct price price_of_access(const struct estimate *e, struct turn *turn, LLVMValueRef inst) {
    const struct pack *pack = kiln_map_get(&e->packs, inst);
    if (!kiln_vector_is_apart(e->flow, inst) || (pack && !pack->run))
        return direct_access;
    LLVMValueRef address = kiln_address_of(inst);
    bool is_spaced =
        shape_has_stride(kiln_shape_of(e->flow, address)) || kiln_vector_is_linear(e->flow, address);
    struct price price = is_spaced && !turn->ragged ? spaced_access : gather;
    price.vector /= pack ? (double)pack->members.len : 1;
    turn->uses_lanes_apart |= !kiln_host_is_in_scratch(e->flow->job, address);
    return price;
}

static struct price price_of(const struct estimate *e, struct turn *turn, LLVMValueRef inst) {
    if (kiln_is_plain_access(inst))
        return price_of_access(e, turn, inst);
    if (kiln_opcode(inst) == LLVMFDiv || kiln_is_intrinsic(inst, "llvm.sqrt") ||
        (kiln_is_division(inst) && !LLVMIsAConstant(LLVMGetOperand(inst, 1))))
        return division;
    if (LLVMIsACallInst(inst) && !kiln_starts_with(kiln_callee_name(inst), "llvm."))
        return call;
    if (LLVMIsAPHINode(inst) || LLVMIsAGetElementPtrInst(inst) || kiln_is_extension(inst) ||
        LLVMIsATerminatorInst(inst))
        return (struct price){0};
    return kiln_bits_of(inst) ? simple : floating;
}

static struct turn *turn_of(const struct estimate *e, const struct flow_node *node) {
    return &e->turns[node->loop ? node->loop->position : 0];
}

static struct result result_in(const struct estimate *e, const struct flow_node *loop, LLVMValueRef value) {
    const struct result *result = kiln_map_get(&e->results, value);
    bool is_inside = result && kiln_flow_node(e->flow, LLVMGetInstructionParent(value))->loop == loop;
    return is_inside ? *result : (struct result){0};
}

/* In the first turn, what comes round the back edge has no result yet. */
static void time_instruction(struct estimate *e, const struct flow_node *node, LLVMValueRef inst,
                             unsigned turn) {
    struct result own = result_in(e, node->loop, inst);
    bool is_carried = node->is_header && LLVMIsAPHINode(inst);
    for (int i = 0; i < LLVMGetNumOperands(inst) && (turn || !is_carried); i++) {
        struct result operand = result_in(e, node->loop, LLVMGetOperand(inst, i));
        own.ready[turn] = fmax(own.ready[turn], operand.ready[turn - is_carried]);
        own.from_memory |= operand.from_memory && !is_carried;
    }
    own.ready[turn] += price_of(e, turn_of(e, node), inst).latency;
    own.from_memory |= LLVMIsALoadInst(inst) && !kiln_is_uniform(e->flow, inst);
    struct result *stored = kiln_new(e->flow->job->arena, struct result, 1);
    *stored = own;
    kiln_map_put(e->flow->job->arena, &e->results, inst, stored);
}

static bool leaves_loop(const struct flow *flow, const struct flow_node *node) {
    for (unsigned edge = 0; edge < LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(node->block)); edge++)
        if (kiln_edge_target(flow, node, edge)->loop != node->loop)
            return true;
    return false;
}

/* As `i < n` is, which parts the lanes of few vectors, or parts them one at a time. */
static bool is_boundary(const struct flow *flow, LLVMValueRef condition) {
    if (!LLVMIsAICmpInst(condition))
        return false;
    return kiln_shape_of(flow, LLVMGetOperand(condition, 0)).certainty <= STRIDE_CHECKED &&
           kiln_shape_of(flow, LLVMGetOperand(condition, 1)).certainty <= STRIDE_CHECKED;
}

bool kiln_host_is_ragged_exit(const struct flow *flow, const struct flow_node *node) {
    return !node->is_loop && node->divergent && leaves_loop(flow, node) &&
           !is_boundary(flow, LLVMGetCondition(LLVMGetBasicBlockTerminator(node->block)));
}

static void note_exit(struct estimate *e, const struct flow_node *node) {
    if (node->is_loop || !node->loop || !leaves_loop(e->flow, node))
        return;
    struct turn *turn = turn_of(e, node);
    turn->exit = LLVMGetBasicBlockTerminator(node->block);
    turn->ragged |= kiln_host_is_ragged_exit(e->flow, node);
}

static void add_price(struct turn *turn, struct price price) {
    turn->total.scalar += price.scalar;
    turn->total.vector += price.vector;
}

static void price_block(struct estimate *e, const struct flow_node *node) {
    struct turn *turn = turn_of(e, node);
    kiln_each_in_block(inst, node->block) {
        struct result result = result_in(e, node->loop, inst);
        if (!kiln_is_uniform(e->flow, inst) || LLVMIsAStoreInst(inst))
            add_price(turn, price_of(e, turn, inst));
        if (LLVMIsATerminatorInst(inst) && node->divergent && result.from_memory)
            add_price(turn, leaves_loop(e->flow, node) ? guessed_exit : guessed_branch);
        for (int i = 0; node->is_header && LLVMIsAPHINode(inst) && i < LLVMGetNumOperands(inst); i++) {
            struct result carried = result_in(e, node->loop, LLVMGetOperand(inst, i));
            turn->total.latency = fmax(turn->total.latency, carried.ready[1] - carried.ready[0]);
        }
    }
}

static void price_turns(struct estimate *e) {
    kiln_each(node, e->flow->nodes)
        note_exit(e, node);
    for (unsigned turn = 0; turn < 2; turn++)
        kiln_each(node, e->flow->nodes)
            if (!node->is_loop)
                kiln_each_in_block(inst, node->block)
                    time_instruction(e, node, inst, turn);
    kiln_each(node, e->flow->nodes)
        if (!node->is_loop)
            price_block(e, node);
}

static double turns_in_all(const struct flow_node *node) {
    return node && node->is_loop ? turns_of_a_loop * turns_in_all(node->loop) : 1;
}

struct verdict kiln_host_estimate(const struct flow *flow) {
    bool has_loop = false;
    kiln_each(node, flow->nodes)
        has_loop |= node->is_loop;
    if (!has_loop)
        return (struct verdict){0};
    struct estimate e = {
        flow, kiln_new(flow->job->arena, struct turn, flow->nodes.len), kiln_vector_find_packs(flow), {0}};
    price_turns(&e);

    double scalar = 0, vector = 0, hottest_cost = -1;
    const struct turn *hottest = NULL;
    double *gains = kiln_new(flow->job->arena, double, flow->nodes.len);
    const struct flow_node *nest = NULL;
    struct price in_nest = {0};
    kiln_each(node, flow->nodes) {
        const struct turn *turn = &e.turns[node->position];
        double cost = turns_in_all(node) * turn->total.vector / (turn->ragged ? busy_lanes : 1);
        double scalar_cost = turns_in_all(node) * fmax(turn->total.scalar, turn->total.latency);
        scalar += scalar_cost;
        vector += cost;
        if (node->is_loop && !node->loop) {
            nest = node;
            in_nest = (struct price){0};
        }
        if (node->is_loop && nest && cost > 0)
            gains[nest->position] = (in_nest.scalar += scalar_cost) / (in_nest.vector += cost);
        if (node->is_loop && cost > hottest_cost) {
            hottest = turn;
            hottest_cost = cost;
        }
    }
    bool is_busy = 2 * hottest->total.vector * lanes_of_a_register > hottest->total.latency;
    return (struct verdict){
        .slower_loop = vector > scalar && hottest->uses_lanes_apart ? hottest->exit : NULL,
        .wants_one_register = is_busy && hottest->total.latency <= MAX_RUN * floating.latency &&
                              hottest->uses_lanes_apart && !hottest->ragged,
        .gains = gains,
    };
}
