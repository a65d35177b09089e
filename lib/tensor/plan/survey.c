/* Decides which nodes get a temporary: those that would cost more to recompute for each of their readers,
 * and those at which a long graph is cut. Reductions are left to the kernels that meet them. */
#include "tensor/plan/plan.h"

enum {
    /* Writing an element and reading it back costs about this many additions. */
    COST_OF_STORING = 24,
    /* A broadcast operand is mostly hoisted out of loops, or hidden behind the loads of larger ones. */
    COST_WORTH_REPEATING = 64,
    /* Bounds the time that one kernel takes to compile, and the depth to which lowering recurses. */
    BAND_WEIGHT = 1000,
};

/* The costliest first: the results of the others then do not have to wait through it. */
static kiln_tensor *next_input(const struct kiln_plan *plan, const kiln_tensor *node) {
    kiln_tensor *next = NULL;
    for (int i = 0; i < node->input_count; i++)
        if (node->inputs[i]->plan != plan->per_stream->plans && (!next || node->inputs[i]->cost > next->cost))
            next = node->inputs[i];
    return next;
}

static void walk(struct kiln_plan *plan, struct kiln_visit *visit) {
    while (visit) {
        kiln_tensor *input = next_input(plan, visit->node);
        if (input) {
            kiln_add_visit(plan, input)->caller = visit;
            visit = input->visit;
            continue;
        }
        if (visit->node->kind == NODE_GATHER)
            visit->fault_slot = plan->gather_count++;
        visit->earlier = plan->last_visit;
        *(plan->last_visit ? &plan->last_visit->later : &plan->first_visit) = visit;
        plan->last_visit = visit;
        visit = visit->caller;
    }
}

/* What a node asks of an input. */
struct demand {
    uint64_t route;
    double copies, reads, share;
    bool repeated;
};

static uint64_t extend_route(uint64_t route, const void *turn) {
    route = (route ^ (uintptr_t)turn) * 0x9e3779b97f4a7c15;
    return route ^ route >> 29;
}

static void add_demand(struct kiln_visit *visit, struct demand demand) {
    visit->readers++;
    visit->repeated |= demand.repeated;
    for (int i = 0; i < visit->route_count; i++)
        if (visit->routes[i] == demand.route)
            return;
    if (visit->route_count < KILN_REMEMBERED_ROUTES)
        visit->routes[visit->route_count++] = demand.route;
    visit->copies += demand.copies;
    visit->reads += demand.reads;
    visit->share += demand.share;
}

static void pass_through_view(const kiln_tensor *view, struct demand *demand) {
    double elements = 1;
    for (int axis = 0; axis < view->shape.rank; axis++) {
        double extent = (double)view->shape.extent[axis];
        if (view->view.step[axis] == 0)
            demand->repeated |= extent > 1;
        else
            elements *= extent;
        if (view->view.step[axis] != 0 && kiln_has_axis(view->window_axes, axis) &&
            !kiln_has_axis(view->inputs[0]->window_axes, view->view.source[axis]))
            demand->reads *= extent;
    }
    demand->share *= elements / (double)view->inputs[0]->count;
}

static struct demand demand_on(const kiln_tensor *node, const kiln_tensor *input, struct demand demand) {
    bool is_elementwise = node->kind == NODE_APPLY || node->kind == NODE_OUTPUT;
    if (is_elementwise && input->count < node->count) {
        demand.route = extend_route(demand.route, input);
        demand.repeated = true;
    } else if (!is_elementwise) {
        demand.route = extend_route(demand.route, node);
    }
    if (node->kind == NODE_VIEW)
        pass_through_view(node, &demand);
    demand.repeated |= node->kind == NODE_MATMUL;
    return demand;
}

static bool is_worth_storing(const struct kiln_visit *visit) {
    const kiln_tensor *node = visit->node;
    bool computes = node->kind == NODE_APPLY || node->kind == NODE_JOIN || node->kind == NODE_GATHER ||
                    node->kind == NODE_REDUCE;
    if (!computes || node->window_axes)
        return false;
    /* Readers of different parts, such as the channels of a picture, recompute nothing. */
    bool recomputed = visit->share > 1.25;
    return (recomputed && (visit->reads - 1) * node->cost > COST_OF_STORING) ||
           (visit->repeated && node->cost > COST_WORTH_REPEATING);
}

/* From the outputs down, so that storing a node spares all that lies below it. */
static void choose_shared(struct kiln_plan *plan) {
    for (struct kiln_visit *visit = plan->last_visit; visit; visit = visit->earlier) {
        const kiln_tensor *node = visit->node;
        if (is_worth_storing(visit))
            visit->purpose = PURPOSE_SHARED;
        struct demand demand = {visit->route_count == 1 ? visit->routes[0] : extend_route(0, visit),
                                visit->copies, visit->reads, visit->share, visit->repeated};
        if (node->kind == NODE_OUTPUT || visit->purpose || !kiln_is_fused(node)) {
            demand = (struct demand){node->kind == NODE_OUTPUT ? 0 : extend_route(0, visit), 1, 1, 1, false};
            visit->copies = 1;
        }
        for (int i = 0; i < node->input_count; i++)
            add_demand(node->inputs[i]->visit, demand_on(node, node->inputs[i], demand));
    }
}

static bool reads_windows(const kiln_tensor *node) {
    unsigned axes = 0;
    for (int i = 0; i < node->input_count; i++)
        axes |= node->inputs[i]->window_axes;
    return axes != 0;
}

static void cut_at(kiln_tensor *node) {
    if (node->kind == NODE_VIEW)
        node = node->inputs[0];
    if (node->input_count > 0 && !node->visit->purpose)
        node->visit->purpose = PURPOSE_CUT;
}

static void choose_cuts(struct kiln_plan *plan) {
    int band = 0;
    double weight = 0;
    for (struct kiln_visit *visit = plan->first_visit; visit; visit = visit->later) {
        const kiln_tensor *node = visit->node;
        if (node->input_count == 0)
            continue;
        double own_weight = visit->copies * (node->own_cost + node->input_count);
        weight += own_weight;
        /* Windows are many times the size of their tensor, so a cut rather waits until they are reduced. */
        if (weight > (reads_windows(node) ? 2 * BAND_WEIGHT : BAND_WEIGHT)) {
            band++;
            weight = own_weight;
        }
        visit->band = band;
        for (int i = 0; i < node->input_count; i++)
            if (node->inputs[i]->visit->band != band)
                cut_at(node->inputs[i]);
    }
}

void kiln_survey(struct kiln_plan *plan, const struct kiln_output *outputs, size_t count) {
    for (size_t i = 0; i < count; i++)
        walk(plan, outputs[i].value->visit);
    choose_shared(plan);
    choose_cuts(plan);
}
