/* Prints tensors. */
#include "tensor/run/run.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_IN_FULL = 1000, EDGE = 3 };

struct table {
    FILE *file;
    const kiln_tensor *shown;
    unsigned elided; /* the axes of which only the ends are shown */
    const char *next_element;
    int width;
};

struct element_text {
    char text[32];
};

static struct element_text take_element(struct table *table) {
    kiln_dtype dtype = table->shown->dtype;
    kiln_operand element = kiln_element_at(table->next_element, dtype);
    table->next_element += kiln_type[dtype].size;
    struct element_text result;
    if (dtype == KILN_BOOL)
        snprintf(result.text, sizeof result.text, "%s", element.as.integer ? "true" : "false");
    else if (!kiln_is_float(dtype))
        snprintf(result.text, sizeof result.text,
                 element.kind == KILN_OPERAND_SIGNED ? "%" PRId64 : "%" PRIu64, element.as.integer);
    else /* the sign of a NaN differs between devices */
        snprintf(result.text, sizeof result.text, "%.*g",
                 dtype == KILN_F16   ? 4
                 : dtype == KILN_F32 ? 7
                                     : 15,
                 isnan(element.as.real) ? NAN : element.as.real);
    return result;
}

static void print_separator(const struct table *table, int axis) {
    int deeper = table->shown->shape.rank - 1 - axis;
    fprintf(table->file, "%s%*s", deeper == 0 ? "" : deeper == 1 ? "\n" : "\n\n", deeper ? axis + 1 : 1, "");
}

static void print_axis(struct table *table, int axis) {
    if (axis == table->shown->shape.rank) {
        fprintf(table->file, "%*s", table->width, take_element(table).text);
        return;
    }
    fputc('[', table->file);
    for (int64_t i = 0; i < table->shown->shape.extent[axis]; i++) {
        if (i > 0)
            print_separator(table, axis);
        if (i == EDGE && kiln_has_axis(table->elided, axis)) {
            fputs("...", table->file);
            print_separator(table, axis);
        }
        print_axis(table, axis + 1);
    }
    fputc(']', table->file);
}

/* Wrapping the last elements round to the front makes the two ends of an axis one slice. */
static kiln_tensor *ends_of(kiln_tensor *tensor, int axis) {
    kiln_tensor *joined = kiln_slice(kiln_shift(tensor, axis, EDGE, KILN_PAD_WRAP), axis, 0, 2 * EDGE, 1);
    return kiln_shift(joined, axis, EDGE, KILN_PAD_WRAP);
}

static kiln_status print_tensor(const char *who, FILE *file, kiln_tensor *tensor) {
    struct table table = {.file = file};
    kiln_tensor *shown = tensor;
    for (int axis = 0; axis < tensor->shape.rank; axis++) {
        if (tensor->count > MOST_IN_FULL && tensor->shape.extent[axis] > 2 * EDGE) {
            shown = ends_of(shown, axis);
            table.elided |= 1U << axis;
        }
    }
    char *elements = shown ? kiln_allocate(shown->count * kiln_type[shown->dtype].size) : NULL;
    kiln_status status = elements ? kiln_read_as(who, shown, elements) : kiln_last_status();
    if (status == KILN_OK) {
        table.shown = shown;
        table.next_element = elements;
        for (int64_t i = 0; i < shown->count; i++)
            table.width = kiln_greatest(table.width, strlen(take_element(&table).text));
        table.next_element = elements;
        fprintf(file, "%s %s\n", kiln_type[tensor->dtype].name, SHAPE_TEXT(tensor->shape));
        if (shown->count > 0)
            print_axis(&table, 0);
        fputs(shown->count > 0 ? "\n" : "[]\n", file);
        status = kiln_finish_printing(who, file);
    }
    free(elements);
    return status;
}

kiln_status kiln_tensor_print(FILE *file, kiln_tensor *tensor) {
    if (!kiln_usable(__func__, tensor))
        return kiln_last_status();
    if (!file)
        return kiln_set_error(KILN_INVALID_ARGUMENT, "%s: the file is NULL", __func__);
    kiln_scope *scope = tensor->per_stream->newest;
    size_t mark = scope->count;
    kiln_status status = print_tensor(__func__, file, tensor);
    kiln_rewind(scope, mark);
    return status;
}
