#include "tensor/run/cache.h"

#include "tensor/run/source.h"

#include <kiln/compiler.h>

#include <stdlib.h>
#include <string.h>

static struct kiln_compiled **bucket_of(struct kiln_per_device *per_device, uint64_t hash) {
    return &per_device->compiled[hash % KILN_COUNT(per_device->compiled)];
}

/* True if every dispatch has its kernel afterwards. */
static bool look_up(const struct kiln_plan *plan) {
    struct kiln_per_device *per_device = plan->per_stream->per_device;
    bool complete = true;
    pthread_mutex_lock(&per_device->lock);
    for (struct kiln_dispatch *dispatch = plan->first_dispatch; dispatch; dispatch = dispatch->next) {
        for (const struct kiln_compiled *entry = *bucket_of(per_device, dispatch->hash);
             entry && !dispatch->kernel; entry = entry->next)
            if (entry->hash == dispatch->hash &&
                kiln_same_kernel(dispatch, entry->pieces, entry->piece_count))
                dispatch->kernel = entry->kernel;
        complete &= dispatch->kernel != NULL;
    }
    pthread_mutex_unlock(&per_device->lock);
    return complete;
}

static bool remember(struct kiln_per_device *per_device, const struct kiln_dispatch *dispatch,
                     kiln_kernel *kernel) {
    size_t bytes = dispatch->piece_count * sizeof *dispatch->pieces;
    struct kiln_compiled *entry = kernel ? kiln_allocate(sizeof *entry + bytes) : NULL;
    if (!entry)
        return false;
    *entry = (struct kiln_compiled){
        .kernel = kernel, .hash = dispatch->hash, .piece_count = dispatch->piece_count};
    memcpy(entry->pieces, dispatch->pieces, bytes);
    pthread_mutex_lock(&per_device->lock);
    entry->next = *bucket_of(per_device, dispatch->hash);
    *bucket_of(per_device, dispatch->hash) = entry;
    pthread_mutex_unlock(&per_device->lock);
    return true;
}

static char *source_of(struct kiln_dispatch *const *dispatches, size_t count) {
    char *source = NULL;
    size_t size;
    FILE *file = open_memstream(&source, &size);
    if (file) {
        kiln_write_source(file, dispatches, count);
        if ((ferror(file) | fclose(file)) == 0 && source)
            return source;
    }
    free(source);
    kiln_set_error(KILN_OUT_OF_MEMORY, "out of host memory for the source of %zu kernels", count);
    return NULL;
}

/* The IR of the mapped functions: one piece for each executable or library that they come from. */
static void add_functions(const struct kiln_plan *plan, kiln_compile_options *options) {
    size_t most = 0;
    for (const struct kiln_visit *visit = plan->first_visit; visit; visit = visit->later)
        most += visit->node->kind == NODE_APPLY && visit->node->function;
    kiln_ir *ir = kiln_take(plan->scratch, kiln_ir, most);
    for (const struct kiln_visit *visit = plan->first_visit; visit; visit = visit->later) {
        if (visit->node->kind != NODE_APPLY || !visit->node->function)
            continue;
        const struct kiln_function_code *code = visit->node->function->code;
        size_t i = 0;
        while (i < options->ir_count && ir[i].bytes != code->bitcode)
            i++;
        if (i == options->ir_count)
            ir[options->ir_count++] = (kiln_ir){code->bitcode, code->size};
    }
    options->ir = ir;
}

/* Without contraction, arithmetic rounds as NumPy's does, and alike on every device. */
static kiln_module *compile(const struct kiln_plan *plan, struct kiln_dispatch *const *dispatches,
                            size_t count) {
    static const char *const flags[] = {"-fwrapv", "-ffp-contract=off", "-w", NULL};
    kiln_compile_options options = {.name = "tensor.c", .flags = flags};
    add_functions(plan, &options);
    char *source = source_of(dispatches, count);
    kiln_module *module =
        source ? kiln_compile(plan->per_stream->per_device->device, source, &options) : NULL;
    free(source);
    return module;
}

/* No lock is held while the compiler runs. At worst, two threads compile the same kernel. */
kiln_status kiln_compile_plan(struct kiln_plan *plan) {
    if (look_up(plan))
        return KILN_OK;
    struct kiln_per_device *per_device = plan->per_stream->per_device;
    struct kiln_dispatch **dispatches;
    size_t count = kiln_missing_kernels(plan, &dispatches);
    kiln_module *module = compile(plan, dispatches, count);
    if (!module)
        return kiln_last_status();
    for (size_t i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, KILN_KERNEL_NAME, i);
        if (!remember(per_device, dispatches[i], kiln_module_kernel(module, name)))
            return kiln_last_status();
    }
    look_up(plan);
    return KILN_OK;
}
