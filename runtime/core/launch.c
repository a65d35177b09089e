/* Checks a launch against the kernel's signature and the device's limits, and hands it to the platform. */
#include "runtime/core/launch.h"

#include "runtime/base/registry.h"
#include "runtime/base/unified_malloc.h"
#include "runtime/core/functions.h"
#include "runtime/core/heap.h"
#include "runtime/core/log.h"
#include "runtime/core/mirror.h"
#include "runtime/core/progress.h"
#include "runtime/core/queue.h"
#include "runtime/core/range.h"
#include "runtime/core/trace.h"
#include "runtime/core/waves.h"

#include <stdio.h>

/* A failure's message starts with the role, and the parameter's name goes after that. */
static const char argument_role[] = "the pointer";

static kiln_status blame_argument(const struct signature *signature, size_t index) {
    const char *name = signature->params[index].name;
    if (!name || !*name)
        return kiln_set_error(kiln_last_status(), "argument %zu: %s", index + 1, kiln_last_error());
    return kiln_set_error(kiln_last_status(), "argument %zu: %s '%s'%s", index + 1, argument_role, name,
                          kiln_last_error() + strlen(argument_role));
}

/* Sets *uses_ordinary if the kernel is given the caller's own memory. */
static kiln_status check_pointers(kiln_device *device, const struct launch *launch, bool *uses_ordinary) {
    const struct signature *signature = &launch->kernel->signature;
    for (size_t i = 0; i < signature->param_count; i++) {
        void *pointer = NULL;
        if (signature->params[i].kind == KILN_ARG_POINTER)
            memcpy(&pointer, launch->values[i], sizeof pointer);
        if (!pointer || pointer == stdout || pointer == stderr) /* a kernel only compares those */
            continue;
        struct region region;
        if (region_find(device, pointer, 0, argument_role, &region) == KILN_OK &&
            region_check_use(device, &region, pointer, argument_role) == KILN_OK)
            *uses_ordinary |= region.kind == MEMORY_ORDINARY;
        else if (!is_function_pointer(pointer))
            return blame_argument(signature, i);
    }
    return mirror_check_arguments(launch);
}

/* With --unified-malloc, any pointer that a kernel finds may lead to the caller's own memory. */
static bool may_write_unified(const kiln_kernel *kernel) {
    const struct kiln_kernel_variables *needs = variables_of(kernel);
    return !needs || kernel->module->device->backend->runs_in_place ||
           needs->flags & KILN_WRITES_THROUGH_POINTERS;
}

static size_t add_saturating(size_t a, size_t b) {
    return b > SIZE_MAX - a ? SIZE_MAX : a + b;
}

/* Local pointers get their share of dynamic shared memory after what the range asks for. Unless the platform
 * does that itself, each one's value becomes its entry in `offsets`. */
static kiln_status place_shared(kiln_device *device, struct launch *launch, void **values, size_t *offsets) {
    const struct signature *signature = &launch->kernel->signature;
    size_t dynamic = launch->shared_bytes;
    for (size_t i = 0; i < signature->param_count; i++) {
        values[i] = launch->values[i];
        if (signature->params[i].kind != KILN_ARG_LOCAL)
            continue;
        size_t bytes;
        memcpy(&bytes, values[i], sizeof bytes);
        offsets[i] = add_saturating(dynamic, -dynamic % KILN_MAX_ALIGN);
        dynamic = add_saturating(offsets[i], bytes);
        if (!device->backend->local_params)
            values[i] = &offsets[i];
    }
    if (add_saturating(dynamic, launch->kernel->shared_bytes) > device->info.max_shared_bytes)
        return kiln_set_error(KILN_OUT_OF_RANGE,
                              "it needs %zu bytes of dynamic and %zu of static shared memory, and %s has %zu",
                              dynamic, launch->kernel->shared_bytes, device->info.id,
                              device->info.max_shared_bytes);
    if (launch->kernel->has_signature)
        launch->values = values;
    if (!device->backend->local_params)
        launch->shared_bytes = dynamic;
    return KILN_OK;
}

static kiln_status blame_kernel(const kiln_kernel *kernel) {
    return kiln_set_error(kiln_last_status(), "cannot launch '%s': %s", kernel->signature.name,
                          kiln_last_error());
}

static kiln_status refuse(kiln_stream *stream, const kiln_kernel *kernel) {
    blame_kernel(kernel);
    return kiln_stream_fail(stream);
}

static kiln_status submit(kiln_stream *stream, const struct launch *launch, bool is_mirrored) {
    bool uses_ordinary = malloc_is_unified && may_write_unified(launch->kernel);
    if (check_pointers(stream->device, launch, &uses_ordinary) != KILN_OK ||
        (malloc_is_unified && unified_malloc_share(stream->device) != KILN_OK))
        return refuse(stream, launch->kernel);
    TRY(stream_begin(stream));
    const struct signature *signature = &launch->kernel->signature;
    if (signature->flags & KILN_USES_LOG &&
        log_address(stream, launch->values[signature->param_count]) != KILN_OK)
        return stream_end(stream, blame_kernel(launch->kernel));
    if (is_mirrored && mirror_attach(stream, launch->kernel) != KILN_OK)
        return stream_end(stream, blame_kernel(launch->kernel));
    if (uses_ordinary)
        stream_note_write(stream, 0, UINTPTR_MAX);
    TRACE_BEGIN(stream);
    kiln_status status = signature->flags & KILN_RUNS_IN_WAVES
                             ? waves_launch(stream, launch)
                             : stream->device->backend->launch(stream, launch);
    TRACE_END(stream, "kernel", launch->kernel->signature.name,
              "\"groups\":[%zu,%zu,%zu],\"local\":[%zu,%zu,%zu],\"shared_bytes\":%zu", launch->groups[0],
              launch->groups[1], launch->groups[2], launch->local[0], launch->local[1], launch->local[2],
              launch->shared_bytes);
    if (status != KILN_OK)
        return stream_end(stream, blame_kernel(launch->kernel));
    stream->device->launches += !stream->makes_tape;
    return stream_end(stream, KILN_OK);
}

static kiln_status submit_mirrored(kiln_stream *stream, const struct launch *launch, void **values,
                                   void **addresses) {
    TRY(stream_skip(stream));
    char args[launch->kernel->signature.args_size + 1];
    kiln_status status = mirror_begin(stream, launch->kernel, values, args, addresses) == KILN_OK
                             ? submit(stream, launch, true)
                             : refuse(stream, launch->kernel);
    mirror_end(stream, launch->kernel, status == KILN_OK);
    return status;
}

static bool is_behind_callback(kiln_stream *stream) {
    pthread_mutex_lock(&stream->lock);
    bool is_behind = stream->last_callback > stream->finished;
    pthread_mutex_unlock(&stream->lock);
    return is_behind;
}

/* A kernel that uses variables in place must not see what the host stores after the launch. An argument alone is
 * no reason to wait for a callback, which may itself be waiting for this thread. */
static kiln_status submit_in_place(kiln_stream *stream, const struct launch *launch) {
    const struct kiln_kernel_variables *needs = variables_of(launch->kernel);
    bool must_wait = needs && (needs->flags & KILN_USES_ORIGINALS ||
                               (mirror_has_variable_argument(launch) && !is_behind_callback(stream)));
    TRY(submit(stream, launch, false));
    if (must_wait)
        stream_drain(stream);
    return KILN_OK;
}

__attribute__((cold)) bool launch_needs_no_host(kiln_kernel *kernel, const void *args) {
    const struct signature *signature = &kernel->signature;
    if (signature->flags & (KILN_USES_LOG | KILN_USES_HEAP | KILN_USES_STACKS | KILN_RUNS_IN_WAVES))
        return false;
    void *values[signature->param_count + 1];
    for (size_t i = 0; i < signature->param_count; i++)
        values[i] = (char *)args + signature->params[i].offset;
    struct launch launch = {.kernel = kernel, .values = values};
    if (!kernel->module->device->backend->runs_in_place)
        return !mirror_is_needed(&launch);
    const struct kiln_kernel_variables *needs = variables_of(kernel);
    return !needs || !(needs->flags & KILN_USES_ORIGINALS || mirror_has_variable_argument(&launch));
}

/* Pointers that may lead to variables are only checked by a replay, which translates them. */
__attribute__((cold)) static kiln_status keep(kiln_stream *stream, const kiln_range *range,
                                              const struct launch *launch, void *const *given) {
    kiln_kernel *kernel = launch->kernel;
    if (!kernel->has_signature)
        kiln_set_error(KILN_UNSUPPORTED, "a kernel without a signature cannot be recorded");
    else if ((!stream->device->backend->runs_in_place && mirror_is_needed(launch)) ||
             check_pointers(stream->device, launch, &(bool){false}) == KILN_OK)
        return stream_keep(stream, &(struct step){STEP_LAUNCH, .bytes = kernel->signature.args_size,
                                                  .launch = {kernel, *range, given}});
    return refuse(stream, kernel);
}

kiln_status launch_queue(kiln_stream *stream, const kiln_range *range, size_t range_size,
                         struct launch *launch) {
    kiln_device *device = stream->device;
    kiln_range resized;
    if (range_size != sizeof resized) {
        copy_sized(&resized, sizeof resized, range, range_size);
        range = &resized;
    }
    /* Such a range is often computed, and its pointers may then be anything. */
    if (range->global[0] == 0)
        return stream_skip(stream);

    const struct signature *signature = &launch->kernel->signature;
    size_t room = passed_count(signature) + 1;
    void *values[room], *log, *addresses = NULL, *heap = NULL, *stacks = NULL;
    struct kiln_wave_param wave;
    /* Where a kernel lacks one of these, the next takes its place. */
    values[extra_index(signature, KILN_USES_LOG)] = &log;
    values[extra_index(signature, KILN_USES_VARIABLES)] = &addresses;
    values[extra_index(signature, KILN_USES_RANGE)] = &launch->range;
    values[extra_index(signature, KILN_USES_HEAP)] = &heap;
    values[extra_index(signature, KILN_USES_STACKS)] = &stacks;
    values[extra_index(signature, KILN_RUNS_IN_WAVES)] = &wave;
    size_t offsets[room];
    void *const *given = launch->values;
    launch->shared_bytes = range->shared_bytes;
    launch->stack_bytes = smaller(range->stack_bytes, UINT32_MAX);
    if (range_resolve(range, launch) != KILN_OK || place_shared(device, launch, values, offsets) != KILN_OK)
        return refuse(stream, launch->kernel);
    if (stream->recording)
        return keep(stream, range, launch, given);
    if (signature->flags & KILN_USES_HEAP && heap_address(device, &heap) != KILN_OK)
        return refuse(stream, launch->kernel);
    if (device->backend->runs_in_place)
        return submit_in_place(stream, launch);
    return mirror_is_needed(launch) ? submit_mirrored(stream, launch, values, &addresses)
                                    : submit(stream, launch, false);
}

/* ---- Kernels of modules ---- */

static kiln_status check_handles(kiln_stream *stream, const kiln_range *range, kiln_kernel *kernel) {
    TRY(stream_check(stream));
    if (!kernel)
        fail_null("kernel");
    else if (!range)
        kiln_set_error(KILN_INVALID_ARGUMENT, "the range for '%s' is NULL", kernel->signature.name);
    else if (kernel->module->device != stream->device)
        kiln_set_error(KILN_INVALID_ARGUMENT, "'%s' was loaded on another device, %s, not on this %s",
                       kernel->signature.name, kernel->module->device->info.id, stream->device->info.id);
    else
        return KILN_OK;
    return kiln_stream_fail(stream);
}

static kiln_status check_packed(const kiln_kernel *kernel, const void *args, size_t size) {
    const struct signature *signature = &kernel->signature;
    if (!args && size > 0)
        return kiln_set_error(KILN_INVALID_ARGUMENT, "its %zu bytes of arguments are at NULL", size);
    if (!kernel->has_signature)
        return KILN_OK;
    const kiln_param_info *last =
        signature->param_count ? &signature->params[signature->param_count - 1] : NULL;
    size_t end = last ? last->offset + last->size : 0;
    /* A struct may end with padding. A cubin does not tell every alignment, so there a small amount will do. */
    bool padded = size == signature->args_size ||
                  (!kernel->listed && size > end && size - end < (size & -size) && size - end < 16);
    if (size != end && !padded)
        return kiln_set_error(KILN_INVALID_ARGUMENT, "its %zu parameters take %zu bytes, and %zu were given",
                              signature->param_count, signature->args_size, size);
    return KILN_OK;
}

kiln_status kiln_launch_packed_sized(kiln_stream *stream, const kiln_range *range, size_t range_size,
                                     kiln_kernel *kernel, const void *args, size_t args_size) {
    TRY(check_handles(stream, range, kernel));
    if (check_packed(kernel, args, args_size) != KILN_OK)
        return refuse(stream, kernel);
    void *values[kernel->signature.param_count + 1];
    for (size_t i = 0; i < kernel->signature.param_count; i++)
        values[i] = (char *)args + kernel->signature.params[i].offset;
    struct launch launch = {.kernel = kernel,
                            .values = kernel->has_signature ? values : NULL,
                            .packed = args,
                            .packed_size = args_size};
    return launch_queue(stream, range, range_size, &launch);
}

static kiln_status check_args(const kiln_kernel *kernel, const kiln_arg *args, size_t count) {
    const struct signature *signature = &kernel->signature;
    if (kernel->has_signature && count != signature->param_count)
        return kiln_set_error(KILN_INVALID_ARGUMENT, "it has %zu parameters, and %zu arguments were given",
                              signature->param_count, count);
    if (count > KILN_MAX_ARGS_SIZE)
        return kiln_set_error(KILN_OUT_OF_RANGE, "%zu arguments are too many", count);
    for (size_t i = 0; i < count; i++) {
        if (!args || !args[i].value)
            return kiln_set_error(KILN_INVALID_ARGUMENT, "the address of argument %zu is NULL", i + 1);
        if (kernel->has_signature && args[i].size != signature->params[i].size)
            return kiln_set_error(KILN_INVALID_ARGUMENT,
                                  "argument %zu has %zu bytes, and its parameter has %zu", i + 1,
                                  args[i].size, signature->params[i].size);
    }
    return KILN_OK;
}

kiln_status kiln_launch_args_sized(kiln_stream *stream, const kiln_range *range, size_t range_size,
                                   kiln_kernel *kernel, const kiln_arg *args, size_t count) {
    TRY(check_handles(stream, range, kernel));
    if (check_args(kernel, args, count) != KILN_OK)
        return refuse(stream, kernel);
    void *values[count + 1];
    for (size_t i = 0; i < count; i++)
        values[i] = (void *)args[i].value;
    return launch_queue(stream, range, range_size, &(struct launch){.kernel = kernel, .values = values});
}
