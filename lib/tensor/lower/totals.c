/* Reductions and running sums. The order in which elements combine follows from the shapes and the device
 * alone, so a result is the same from run to run. */
#include "tensor/plan/plan.h"

enum {
    MAX_PHASES = 8,       /* each takes up to 4 KB of shared memory */
    MAX_PLAIN_TERMS = 64, /* a longer sum of floats is compensated */
    BATCH_TERMS = 8,
    MAX_UNROLLED_COST = 512, /* of an inline reduction */
};

/* The variables of a reduction under way. */
struct total {
    enum kiln_fold fold;
    struct kiln_value *value;
    struct kiln_value *error;    /* what rounding has taken from a sum so far */
    struct kiln_value *position; /* of the value */
};

static struct total begin_total(struct kiln_code *code, enum kiln_fold fold, kiln_dtype dtype, bool is_long) {
    struct total total = {fold, kiln_variable(code, dtype, kiln_folding[fold].identity, NULL), NULL, NULL};
    if (is_long && fold == FOLD_SUM && kiln_is_float(dtype))
        total.error = kiln_variable(code, dtype, "0", NULL);
    if (kiln_folding[fold].has_position)
        total.position = kiln_variable(code, KILN_I64, "$H", NULL);
    return total;
}

/* An element is a value and, if the fold has them, its position. */
static void add_to_total(struct kiln_code *code, const struct total *total,
                         struct kiln_value *const element[2]) {
    const char *combine = kiln_folding[total->fold].combine;
    kiln_dtype dtype = total->value->dtype;
    if (total->position) {
        struct kiln_value *wins =
            kiln_expression(code, KILN_BOOL, combine, total->value, element[0], total->position, element[1]);
        kiln_statement(code, "$0 = $1 ? $2 : $0", total->value, wins, element[0]);
        kiln_statement(code, "$0 = $1 ? $2 : $0", total->position, wins, element[1]);
        return;
    }
    struct kiln_value *next = kiln_expression(code, dtype, combine, total->value, element[0]);
    /* Knuth's two-sum. Unlike Kahan's way, the next turn does not wait for the error. */
    if (total->error) {
        struct kiln_value *taken = kiln_expression(code, dtype, "$0 - $1", next, total->value);
        struct kiln_value *lost = kiln_expression(code, dtype, "($0 - ($1 - $2)) + ($3 - $2)", total->value,
                                                  next, taken, element[0]);
        kiln_statement(code, "$0 += $1", total->error, lost);
    }
    kiln_statement(code, "$0 = $1", total->value, next);
}

/* Once a sum is infinite, its error is NaN. */
static struct kiln_value *value_of(struct kiln_code *code, const struct total *total) {
    if (!total->error)
        return total->value;
    return kiln_expression(code, total->value->dtype, "$1 == $1 ? $0 + $1 : $0", total->value, total->error);
}

static struct kiln_value *result_of(struct kiln_code *code, const struct total *total) {
    return total->position ? total->position : value_of(code, total);
}

static int parts_of(const struct total *total) {
    return total->position ? 2 : 1;
}

/* Half of the lanes take in the other half, until one is left. */
static void combine_in_tree(struct kiln_code *code, struct total *total, struct kiln_value *const shared[2]) {
    struct kiln_value *parts[] = {total->value, total->position}, *other[2] = {0};
    struct kiln_value *half = kiln_begin_block(code, "for (long $v = lanes >> 1; $v > 0; $v >>= 1)", NULL);
    kiln_begin_block(code, "if (lane < $0)", half);
    for (int i = 0; i < parts_of(total); i++)
        other[i] = kiln_expression(code, parts[i]->dtype, "$0[lane + $1]", shared[i], half);
    add_to_total(code, total, other);
    for (int i = 0; i < parts_of(total); i++)
        kiln_statement(code, "$0[lane] = $1", shared[i], parts[i]);
    kiln_end_block(code);
    kiln_statement(code, "kiln_barrier()", NULL);
    kiln_end_block(code);

    total->value = kiln_expression(code, parts[0]->dtype, "$0[0]", shared[0]);
    if (total->position)
        total->position = kiln_expression(code, KILN_I64, "$0[0]", shared[1]);
}

/* All lanes do the same, which a CPU then does once for each vector of them, and without more barriers. */
static void combine_in_turn(struct kiln_code *code, struct total *total, struct kiln_value *const shared[2]) {
    *total = begin_total(code, total->fold, total->value->dtype, true);
    struct kiln_value *other[2] = {0};
    struct kiln_value *lane =
        kiln_begin_block(code, "#pragma nounroll\nfor (long $v = 0; $v < busy_lanes; $v++)", NULL);
    for (int i = 0; i < parts_of(total); i++)
        other[i] = kiln_expression(code, shared[i]->dtype, "$0[$1]", shared[i], lane);
    add_to_total(code, total, other);
    kiln_end_block(code);
}

/* Gives every lane the total of all lanes. */
static void combine_lanes(struct kiln_code *code, struct total *total) {
    if (total->error)
        kiln_statement(code, "$0 = $1", total->value, value_of(code, total));
    total->error = NULL;
    struct kiln_value *parts[] = {total->value, total->position}, *shared[2] = {0};
    for (int i = 0; i < parts_of(total); i++) {
        shared[i] = kiln_emit(code, VALUE_STATEMENT, parts[i]->dtype, "KILN_SHARED $S $v[$0]",
                              (kiln_operands){kiln_literal(code, KILN_MAX_LANES)});
        kiln_statement(code, "$0[lane] = $1", shared[i], parts[i]);
    }
    kiln_statement(code, "kiln_barrier()", NULL);
    if (kiln_on_gpu(code->plan))
        combine_in_tree(code, total, shared);
    else
        combine_in_turn(code, total, shared);
}

/* A GPU would rather compute an element again than write it twice. */
static bool allows_parking(const struct kiln_plan *plan, const kiln_tensor *target) {
    bool allows = !kiln_on_gpu(plan) && target->kind == NODE_MEMORY && !target->layout.buffer->temporary;
    for (const struct kiln_visit *visit = plan->first_visit; allows && visit; visit = visit->later)
        allows = visit->node->kind != NODE_MEMORY || !kiln_may_overlap(target, visit->node);
    return allows;
}

/* A costly element that the kernel needs again after the reduction, as softmax does, can wait in the target:
 * on a CPU the row is still in the cache by then. */
static void park_element(struct kiln_code *code, const kiln_tensor *node, const struct kiln_point *point,
                         struct kiln_value *element) {
    struct kiln_parking *parking = &code->parking;
    const kiln_tensor *target = parking->target;
    bool pays = node->visit->readers > 1 && node->cost >= COST_FUNCTION && !node->visit->stored;
    if (!pays || !target || parking->node)
        return;
    bool fits = node->dtype == target->dtype && kiln_same_shape(&node->shape, &target->shape) &&
                kiln_same_point(point, &parking->point, node->shape.rank);
    if (!fits || !allows_parking(code->plan, target))
        return;
    kiln_store(code, target, point, element);
    parking->node = node;
}

/* Compensation takes six additions, so a long sum spends them only on the plain sum of each few terms. */
struct batch {
    struct total total;
    struct kiln_value *terms;
};

static void flush_batch(struct kiln_code *code, const struct total *total, const struct batch *batch) {
    add_to_total(code, total, (struct kiln_value *[]){batch->total.value, NULL});
    kiln_statement(code, "$0 = 0, $1 = 0", batch->total.value, batch->terms);
}

static void add_to_batch(struct kiln_code *code, const struct total *total, const struct batch *batch,
                         struct kiln_value *const element[2]) {
    add_to_total(code, &batch->total, element);
    kiln_begin_block(
        code, "if (__builtin_expect($0, 0))",
        kiln_expression(code, KILN_BOOL, "++$0 == $1", batch->terms, kiln_literal(code, BATCH_TERMS)));
    flush_batch(code, total, batch);
    kiln_end_block(code);
}

/* Folds the node's inputs over the kernel's inner axes, which the point already holds. */
static struct total sweep(struct kiln_code *code, const kiln_tensor *node, const struct kiln_point *point) {
    struct total total = begin_total(code, node->reduce.fold, node->inputs[0]->dtype, true);
    struct batch batch = {0};
    if (total.error)
        batch = (struct batch){begin_total(code, FOLD_SUM, total.value->dtype, false),
                               kiln_variable(code, KILN_I32, "0", NULL)};
    struct kiln_value *element[2];
    kiln_begin_sweep(code);
    kiln_lower_elements(code, node->inputs, node->input_count, point, element);
    park_element(code, node->inputs[0], point, element[0]);
    if (total.error)
        add_to_batch(code, &total, &batch, element);
    else
        add_to_total(code, &total, element);
    kiln_end_block(code);
    if (total.error)
        flush_batch(code, &total, &batch);
    if (code->frame == FRAME_ROWS)
        combine_lanes(code, &total);
    return total;
}

/* ---- Within one work-item ---- */

static struct kiln_value *lower_loops(struct kiln_code *code, const kiln_tensor *node,
                                      const struct kiln_point *point) {
    const kiln_tensor *input = node->inputs[0];
    bool is_fixed = node->reduce.method == METHOD_INLINE;
    bool unrolled = node->cost <= MAX_UNROLLED_COST && !code->around.at_border;
    bool is_long = !is_fixed || input->count / node->count > MAX_PLAIN_TERMS;
    struct total total = begin_total(code, node->reduce.fold, input->dtype, is_long);

    struct kiln_value *outside = code->block, *element[2];
    struct kiln_point inner = *point;
    for (int axis = 0; axis < input->shape.rank; axis++) {
        int64_t turns = input->shape.extent[axis];
        if (kiln_has_axis(node->reduce.axes, axis))
            inner.at[axis] = kiln_index_of(code, is_fixed ? kiln_begin_fixed_loop(code, turns, unrolled)
                                                          : kiln_begin_loop(code, turns));
    }
    code->around.loops++;
    for (int i = 0; i < node->input_count; i++)
        element[i] = kiln_lower(code, node->inputs[i], &inner);
    code->around.loops--;
    add_to_total(code, &total, element);
    while (code->block != outside)
        kiln_end_block(code);
    return result_of(code, &total);
}

static bool suits_one_item(const struct kiln_code *code, const kiln_tensor *node) {
    return code->frame == FRAME_ITEMS && !code->no_phases && code->around.loops == 0 &&
           kiln_points_in(&code->grid) <= node->count;
}

/* ---- By a whole group, ahead of the rest of the kernel ---- */

/* A bit for each axis of the grid that the result depends on; false if it depends on anything else. */
static bool find_row_axes(const struct kiln_code *code, const kiln_tensor *node,
                          const struct kiln_point *point, unsigned *row_axes) {
    *row_axes = 0;
    for (int axis = 0; axis < node->shape.rank; axis++) {
        int found = 0;
        for (int i = 0; i < code->grid.count; i++) {
            bool used = kiln_factor_of(point->at[axis], code->grid.axes[i]) != 0;
            *row_axes |= (unsigned)used << i;
            found += used;
        }
        if (found != point->at[axis]->count)
            return false;
    }
    return true;
}

/* Puts the nest's axes in the point, if they have the lengths of the reduced axes. */
static bool match_axes(struct kiln_code *code, const struct kiln_nest *nest, const kiln_tensor *node,
                       struct kiln_point *point) {
    if (nest->count != __builtin_popcount(node->reduce.axes))
        return false;
    for (int axis = node->shape.rank, i = 0; axis--;) {
        if (!kiln_has_axis(node->reduce.axes, axis))
            continue;
        if (nest->axes[i]->axis.extent != node->inputs[0]->shape.extent[axis])
            return false;
        point->at[axis] = kiln_index_of(code, nest->axes[i++]);
    }
    return true;
}

/* Makes each group a row of the reduction, if every result is then computed once. The axes of the grid that
 * the result does not depend on become the inner ones, which the rest of the kernel sweeps too. */
static bool claim_rows(struct kiln_code *code, const kiln_tensor *node, struct kiln_point *point) {
    unsigned row_axes;
    if (code->no_phases || code->around.guards > 0 || code->phases == MAX_PHASES ||
        !find_row_axes(code, node, point, &row_axes))
        return false;
    if (code->frame == FRAME_ROWS)
        return kiln_points_in(&code->grid) <= node->count && match_axes(code, &code->inner, node, point);

    struct kiln_nest rows = {0}, along = {0};
    for (int i = 0; i < code->grid.count; i++) {
        struct kiln_value *axis = code->grid.axes[i];
        struct kiln_nest *nest = kiln_has_axis(row_axes, i) || axis->axis.extent == 1 ? &rows : &along;
        nest->axes[nest->count++] = axis;
    }
    if (kiln_points_in(&rows) > node->count)
        return false;
    if (along.count == 0)
        kiln_add_axes(code, &along, &node->inputs[0]->shape, node->reduce.axes, point);
    else if (node->visit->merges_chunks || !match_axes(code, &along, node, point))
        return false;
    code->frame = FRAME_ROWS;
    code->grid = rows;
    code->inner = along;
    return true;
}

static struct kiln_value *lower_phase(struct kiln_code *code, const kiln_tensor *node,
                                      const struct kiln_point *point) {
    struct kiln_point inner = *point;
    if (!claim_rows(code, node, &inner))
        return NULL;
    code->phases++;
    struct kiln_value *block = code->block;
    struct kiln_surroundings around = code->around;
    code->block = code->top;
    code->around = (struct kiln_surroundings){0};
    struct total total = sweep(code, node, &inner);
    struct kiln_value *result = result_of(code, &total);
    code->block = block;
    code->around = around;
    return result;
}

/* ---- In chunks ---- */

static int chunk_axis_of(const kiln_tensor *node) {
    return __builtin_ctz(node->reduce.axes);
}

static const struct kiln_index *split_into_chunks(struct kiln_code *code) {
    code->chunk = kiln_add_axis(code, &code->grid, 1);
    return kiln_index_of(code, code->chunk);
}

/* Gives the reduction that finishes the node. Its inputs hold each chunk's total, along a reduced axis. */
static kiln_tensor *plan_chunks(struct kiln_plan *plan, const kiln_tensor *node) {
    bool by_groups = node->reduce.method == METHOD_SPLIT_GROUP;
    struct kiln_code *code = kiln_code_create(plan, plan->scratch);
    code->frame = by_groups ? FRAME_ROWS : FRAME_ITEMS;
    code->no_phases = true;
    struct kiln_point point = kiln_add_grid(code, &node->shape), inner = point;
    kiln_add_axes(code, &code->inner, &node->inputs[0]->shape, node->reduce.axes, &inner);
    int axis = chunk_axis_of(node);
    point.at[axis] = split_into_chunks(code);
    struct total total = sweep(code, node, &inner);

    kiln_tensor *merge = kiln_plan_node(plan, node);
    merge->visit->merges_chunks = true;
    merge->reduce.method = by_groups ? METHOD_GROUP : METHOD_ITEM;
    merge->reduce.axes = 1U << axis;
    kiln_begin_block(code, by_groups ? "if (lane == 0)" : NULL, NULL);
    struct kiln_value *parts[] = {value_of(code, &total), total.position};
    for (int i = 0; i < node->input_count; i++) {
        merge->inputs[i] = kiln_add_temporary(plan, node->inputs[i]->dtype, &node->shape, node->fast_axis);
        merge->inputs[i]->layout.stride[axis] = merge->count;
        kiln_store(code, merge->inputs[i], &point, parts[i]);
    }
    kiln_end_block(code);
    kiln_add_step(code, PURPOSE_CHUNKS);
    for (int i = 0; i < node->input_count; i++)
        merge->inputs[i]->shape.extent[axis] = code->chunk->axis.extent;
    return merge;
}

struct kiln_value *kiln_lower_reduction(struct kiln_code *code, kiln_tensor *node,
                                        const struct kiln_point *point) {
    switch (node->reduce.method) {
    case METHOD_INLINE:
        return lower_loops(code, node, point);
    case METHOD_ITEM:
        return suits_one_item(code, node) ? lower_loops(code, node, point) : NULL;
    case METHOD_GROUP:
        return lower_phase(code, node, point);
    default:
        if (!node->visit->merge)
            node->visit->merge = plan_chunks(code->plan, node);
        return kiln_lower(code, node->visit->merge, point);
    }
}

/* ---- Running sums ---- */

struct scan {
    kiln_tensor *input;
    const kiln_tensor *target;
    int axis;
    const kiln_tensor *carries; /* if it runs in chunks, the sum of all before each */
    bool exclusive;             /* whether an element is left out of its own sum */
};

/* A work-item runs along the axis, or one chunk of it. */
static void plan_runs(struct kiln_plan *plan, struct scan scan, enum kiln_purpose purpose) {
    struct kiln_code *code = kiln_code_create(plan, plan->scratch);
    code->no_phases = true;
    kiln_shape across = scan.input->shape;
    across.extent[scan.axis] = 1;
    struct kiln_point point = kiln_add_grid(code, &across);
    struct total total = begin_total(code, FOLD_SUM, scan.input->dtype, true);
    if (scan.carries) {
        point.at[scan.axis] = split_into_chunks(code);
        kiln_statement(code, "$0 = $1", total.value, kiln_load(code, scan.carries, &point));
    }
    kiln_add_axes(code, &code->inner, &scan.input->shape, 1U << scan.axis, &point);

    struct kiln_value *element[2];
    kiln_begin_sweep(code);
    kiln_lower_elements(code, &scan.input, 1, &point, element);
    if (scan.exclusive)
        kiln_store_element(code, scan.target, &point, value_of(code, &total));
    add_to_total(code, &total, element);
    if (!scan.exclusive)
        kiln_store_element(code, scan.target, &point, value_of(code, &total));
    kiln_end_block(code);
    kiln_add_step(code, purpose);
}

void kiln_plan_scan(struct kiln_plan *plan, kiln_tensor *node, const kiln_tensor *target,
                    enum kiln_purpose purpose) {
    struct scan scan = {.input = node->inputs[0], .target = target, .axis = node->axis};
    int64_t length = node->shape.extent[node->axis];
    if (length == node->count || length > KILN_LONG_RUN) {
        kiln_tensor sum = *node;
        sum.shape.extent[scan.axis] = 1;
        sum.reduce.fold = FOLD_SUM;
        sum.reduce.method = METHOD_SPLIT_ITEM;
        sum.reduce.axes = 1U << scan.axis;
        kiln_tensor *totals = plan_chunks(plan, &sum)->inputs[0];
        scan.carries = kiln_add_temporary(plan, node->dtype, &totals->shape, node->fast_axis);
        plan_runs(plan, (struct scan){totals, scan.carries, scan.axis, NULL, true}, PURPOSE_CARRIES);
    }
    plan_runs(plan, scan, purpose);
}
