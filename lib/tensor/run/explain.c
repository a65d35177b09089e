/* Prints a plan: its launches, and the source of its kernels. */
#include "tensor/run/run.h"
#include "tensor/run/source.h"

#include <errno.h>
#include <string.h>

kiln_status kiln_finish_printing(const char *who, FILE *file) {
    if (fflush(file) == 0 && !ferror(file))
        return KILN_OK;
    return kiln_set_error(KILN_UNAVAILABLE, "%s: cannot write: %s", who, strerror(errno));
}

#define AS_TEXT(tag, text) [PURPOSE_##tag] = text,
static const char *const purpose_text[] = {KILN_PURPOSES(AS_TEXT)};

/* Slots are listed last to first. */
static void print_pointers(FILE *file, const struct kiln_pointer_slot *slot) {
    if (!slot)
        return;
    print_pointers(file, slot->next);
    const kiln_tensor *memory = slot->pointer->argument.memory;
    fprintf(file, " *     %s p%u: %s%s %s\n", slot->pointer->argument.writes ? "writes" : "reads ",
            slot->pointer->name & KILN_NAME_NUMBER, memory->layout.buffer->temporary ? "temporary " : "",
            kiln_type[memory->dtype].name, SHAPE_TEXT(memory->shape));
}

/* The list is a comment, so that the whole can be given to kilncc. */
kiln_status kiln_print_plan(FILE *file, const struct kiln_plan *plan) {
    struct kiln_dispatch **kernels;
    size_t kernel_count = kiln_missing_kernels(plan, &kernels), launches = 0, temporaries = 0;
    for (const struct kiln_dispatch *dispatch = plan->first_dispatch; dispatch; dispatch = dispatch->next)
        launches++;
    for (const struct kiln_temporary *temporary = plan->temporaries; temporary; temporary = temporary->next)
        temporaries++;
    fprintf(file, "/* %zu %s and %zu %s on %s\n", launches, launches == 1 ? "launch" : "launches",
            temporaries, temporaries == 1 ? "temporary" : "temporaries",
            plan->per_stream->per_device->info.id);
    for (const struct kiln_dispatch *dispatch = plan->first_dispatch; dispatch; dispatch = dispatch->next) {
        const kiln_range *range = &dispatch->range;
        fprintf(file, " *\n * " KILN_KERNEL_NAME " %s\n", kiln_find_kernel(kernels, kernel_count, dispatch),
                purpose_text[dispatch->purpose]);
        fprintf(file, " *     %zu x %zu x %zu work-items, in groups of %zu x %zu\n", range->global[0],
                range->global[1], range->global[2], range->local[0], range->local[1]);
        print_pointers(file, dispatch->pointers);
    }
    fputs(" */\n", file);
    kiln_write_source(file, kernels, kernel_count);
    return kiln_finish_printing("kiln_explain", file);
}
