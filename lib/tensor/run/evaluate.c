/* Assigning and reading: where expressions turn into work. */
#include "tensor/run/run.h"

#include "tensor/lower/lower.h"

#include <stdlib.h>

/* Takes the axes from the shortest step to the longest; each must step over all that the earlier ones reach.
 */
static bool steps_are_apart(const int64_t *steps, const int64_t *extents, int count) {
    for (int axis = 0; axis < count; axis++) {
        int64_t reach = 0, step = llabs(steps[axis]);
        for (int other = 0; other < count; other++)
            if (other != axis && llabs(steps[other]) <= step)
                reach += llabs(steps[other]) * (extents[other] - 1);
        if (extents[axis] > 1 && step <= reach)
            return false;
    }
    return true;
}

static bool view_repeats(const kiln_tensor *view) {
    unsigned sources = 0;
    for (int axis = 0; axis < view->shape.rank; axis++) {
        if (view->shape.extent[axis] == 1)
            continue;
        if (view->view.step[axis] == 0 || kiln_has_axis(sources, view->view.source[axis]))
            return true;
        sources |= 1U << view->view.source[axis];
    }
    return false;
}

static bool check_target(const char *who, const kiln_tensor *target) {
    const kiln_tensor *base = target;
    bool repeats = false;
    for (; base->kind == NODE_VIEW || base->kind == NODE_RESHAPE; base = base->inputs[0])
        repeats |= base->kind == NODE_VIEW && view_repeats(base);
    if (base->kind != NODE_MEMORY)
        return kiln_refuse("%s: the target of shape %s is an expression, not memory", who,
                           SHAPE_TEXT(target->shape));
    if (base->layout.buffer->read_only)
        return kiln_refuse("%s: the target of shape %s is read-only", who, SHAPE_TEXT(target->shape));
    if (target->count > 0 &&
        (repeats || !steps_are_apart(base->layout.stride, base->shape.extent, base->shape.rank)))
        return kiln_refuse("%s: elements of the target of shape %s share memory, as those of a broadcast do",
                           who, SHAPE_TEXT(target->shape));
    return true;
}

static bool check_value(const char *who, const kiln_tensor *target, const char *role,
                        const kiln_tensor *value) {
    return kiln_broadcasts_to(&value->shape, &target->shape) ||
           kiln_refuse("%s: a %s of shape %s does not broadcast to the target's shape %s", who, role,
                       SHAPE_TEXT(value->shape), SHAPE_TEXT(target->shape));
}

/* The value in the type of its target. */
static kiln_tensor *prepare(const char *who, const kiln_assignment *assignment) {
    kiln_tensor *target = assignment->target;
    kiln_scope *scope = kiln_scope_for(who, (kiln_operand[]){KILN_OPERAND(target), assignment->value}, 2);
    if (!scope || !check_target(who, target))
        return NULL;
    kiln_tensor *value = kiln_convert(who, scope, assignment->value, target->dtype);
    return value && check_value(who, target, "value", value) ? value : NULL;
}

/* Reshaping the target the other way needs no division, if its memory allows it. */
static void move_reshape_to_target(struct kiln_output *output) {
    if (output->mask || output->value->kind != NODE_RESHAPE || output->value->count != output->target->count)
        return;
    kiln_tensor *value = output->value->inputs[0];
    struct kiln_layout layout = output->target->layout;
    if (output->target->kind == NODE_MEMORY && kiln_restride(output->target, &value->shape, layout.stride))
        *output = (struct kiln_output){.target = kiln_reshape(output->target, value->shape), .value = value};
}

struct evaluation {
    const char *who;
    const kiln_assignment *assignments;
    size_t count;
    FILE *explanation; /* if it is only to be printed */
    kiln_tensor *mask; /* of the one assignment, if it has one */
};

/* The arena jumps back here when the heap has no room, so planning has no failure paths. */
static kiln_status plan_and_run(const struct evaluation *evaluation, struct kiln_arena *scratch) {
    jmp_buf exhausted;
    scratch->exhausted = &exhausted;
    if (setjmp(exhausted))
        return kiln_set_error(KILN_OUT_OF_MEMORY, "out of host memory for the plan of %s", evaluation->who);
    struct kiln_output *outputs = kiln_take(scratch, struct kiln_output, evaluation->count);
    size_t count = 0;
    for (size_t i = 0; i < evaluation->count; i++) {
        kiln_tensor *target = evaluation->assignments[i].target;
        if (!kiln_usable_together(evaluation->who, evaluation->assignments[0].target, target))
            return kiln_last_status();
        outputs[count] = (struct kiln_output){target, prepare(evaluation->who, &evaluation->assignments[i]),
                                              evaluation->mask};
        if (!outputs[count].value)
            return kiln_last_status();
        count += target->count > 0;
    }
    if (count == 1)
        move_reshape_to_target(outputs);
    if (count == 1 && !outputs->target)
        return kiln_last_status();
    struct kiln_plan plan = {.per_stream = evaluation->assignments[0].target->per_stream, .scratch = scratch};
    kiln_make_plan(&plan, outputs, count);
    return evaluation->explanation ? kiln_print_plan(evaluation->explanation, &plan) : kiln_run_plan(&plan);
}

/* The nodes that it needs on the way do not stay in the scope, so a loop of assignments keeps memory flat. */
static kiln_status evaluate(const struct evaluation *evaluation) {
    if (evaluation->count == 0)
        return KILN_OK;
    if (!evaluation->assignments)
        return kiln_set_error(KILN_INVALID_ARGUMENT, "%s: the assignments are NULL", evaluation->who);
    if (!kiln_usable(evaluation->who, evaluation->assignments[0].target))
        return kiln_last_status();
    kiln_scope *scope = evaluation->assignments[0].target->per_stream->newest;
    size_t mark = scope->count;
    _Alignas(max_align_t) char first[32 * 1024]; /* a small plan never leaves the stack */
    struct kiln_arena scratch = {.next = first, .end = first + sizeof first};
    kiln_status status = plan_and_run(evaluation, &scratch);
    kiln_arena_free(&scratch);
    kiln_rewind(scope, mark);
    return status;
}

static kiln_status fail_stream(const kiln_tensor *tensor) {
    kiln_stream *stream = tensor ? tensor->per_stream->stream : kiln_latest_stream();
    kiln_status status = kiln_last_status();
    if (stream)
        kiln_stream_fail(stream);
    return status;
}

static kiln_status assign(const char *who, const kiln_assignment *assignments, size_t count) {
    if (evaluate(&(struct evaluation){who, assignments, count, NULL, NULL}) == KILN_OK)
        return KILN_OK;
    const kiln_tensor *witness = NULL;
    for (size_t i = 0; assignments && i < count && !witness; i++) {
        bool has_tensor = assignments[i].value.kind == KILN_OPERAND_TENSOR;
        witness =
            assignments[i].target || !has_tensor ? assignments[i].target : assignments[i].value.as.tensor;
    }
    return fail_stream(witness);
}

kiln_status kiln_assign_array(const kiln_assignment *assignments, size_t count) {
    return assign("kiln_assign_all", assignments, count);
}

kiln_status kiln_assign_operand(kiln_tensor *target, kiln_operand value) {
    return assign("kiln_assign", &(kiln_assignment){target, value}, 1);
}

kiln_status kiln_assign_where_operand(kiln_tensor *target, kiln_tensor *mask, kiln_operand value) {
    const char *who = "kiln_assign_where";
    if (!kiln_usable_together(who, target, mask) || !check_value(who, target, "mask", mask))
        return fail_stream(target ? target : mask);
    kiln_scope *scope = target->per_stream->newest;
    size_t mark = scope->count;
    struct evaluation evaluation = {who, &(kiln_assignment){target, value}, 1, NULL,
                                    kiln_convert(who, scope, KILN_OPERAND(mask), KILN_BOOL)};
    kiln_status status = evaluation.mask && evaluate(&evaluation) == KILN_OK ? KILN_OK : fail_stream(target);
    kiln_rewind(scope, mark);
    return status;
}

static kiln_tensor *copy_of(const char *who, kiln_tensor *tensor) {
    if (!kiln_usable(who, tensor)) {
        fail_stream(tensor);
        return NULL;
    }
    kiln_tensor *copy = kiln_tensor_create(tensor->per_stream->newest, tensor->dtype, tensor->shape);
    return assign(who, &KILN_ASSIGNMENT(copy, tensor), 1) == KILN_OK ? copy : NULL;
}

kiln_tensor *kiln_eval(kiln_tensor *tensor) {
    return copy_of(__func__, tensor);
}

kiln_status kiln_read_as(const char *who, kiln_tensor *tensor, void *elements) {
    kiln_scope *scope = tensor->per_stream->newest;
    size_t mark = scope->count, bytes = tensor->count * kiln_type[tensor->dtype].size;
    kiln_tensor *memory = bytes == 0 ? NULL : kiln_is_row_major(tensor) ? tensor : copy_of(who, tensor);
    if (memory)
        kiln_copy(tensor->per_stream->stream, elements, kiln_tensor_data(memory, NULL), bytes);
    kiln_stream *stream = tensor->per_stream->stream;
    kiln_rewind(scope, mark);
    return kiln_stream_wait(stream);
}

kiln_status kiln_tensor_read(kiln_tensor *tensor, void *elements, size_t bytes) {
    if (!kiln_usable(__func__, tensor))
        return kiln_last_status();
    size_t size = tensor->count * kiln_type[tensor->dtype].size;
    if (bytes != size || (!elements && size > 0))
        return kiln_set_error(KILN_INVALID_ARGUMENT, "%s: %s of shape %s takes %zu bytes, not %zu", __func__,
                              kiln_type[tensor->dtype].name, SHAPE_TEXT(tensor->shape), size,
                              elements ? bytes : 0);
    return kiln_read_as(__func__, tensor, elements);
}

kiln_status kiln_tensor_item(kiln_tensor *tensor, double *value) {
    if (!kiln_usable(__func__, tensor))
        return kiln_last_status();
    if (!value)
        return kiln_set_error(KILN_INVALID_ARGUMENT, "%s: the place for the value is NULL", __func__);
    if (tensor->count != 1)
        return kiln_set_error(KILN_INVALID_ARGUMENT, "%s: shape %s is not that of one element", __func__,
                              SHAPE_TEXT(tensor->shape));
    union kiln_bits bits;
    kiln_status status = kiln_read_as(__func__, tensor, &bits);
    if (status == KILN_OK)
        *value = kiln_real_of(kiln_element_at(&bits, tensor->dtype));
    return status;
}

static kiln_status explain(const char *who, FILE *file, const kiln_assignment *assignments, size_t count) {
    if (!file)
        return kiln_set_error(KILN_INVALID_ARGUMENT, "%s: the file is NULL", who);
    return evaluate(&(struct evaluation){who, assignments, count, file, NULL});
}

kiln_status kiln_explain_array(FILE *file, const kiln_assignment *assignments, size_t count) {
    return explain(__func__, file, assignments, count);
}

kiln_status kiln_explain(FILE *file, kiln_tensor *tensor) {
    if (!kiln_usable(__func__, tensor))
        return kiln_last_status();
    kiln_scope *scope = tensor->per_stream->newest;
    size_t mark = scope->count;
    kiln_tensor *stand_in = kiln_add_memory(scope, tensor->dtype, &tensor->shape, NULL, NULL);
    kiln_status status = explain(__func__, file, &KILN_ASSIGNMENT(stand_in, tensor), 1);
    kiln_rewind(scope, mark);
    return status;
}
