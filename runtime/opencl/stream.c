/* OpenCL queues, events and copies. */
#include "runtime/opencl/driver.h"

#include <stdlib.h>

/* Up to this many rows, a command for each costs less than making buffers for a rectangle. */
enum { FEW_ROWS = 4 };

/* ---- Queues ---- */

struct command {
    cl_event event;
    STAILQ_ENTRY(command) link;
};

/* A stream's state, guarded by its lock. It keeps each command's event until that is done: clFinish says
 * nothing of a command that failed, and a queue cannot be asked whether it is idle. */
struct commands {
    STAILQ_HEAD(, command) unfinished;
    cl_int failure; /* the first since the last wait */
};

static kiln_status check_wrapped(kiln_stream *stream) {
    const struct opencl_device *state = stream->device->state;
    cl_context context;
    cl_device_id id;
    cl_ulong properties;
    TRY(OPENCL_CALL(clGetCommandQueueInfo, stream->native, CL_QUEUE_CONTEXT, sizeof context, &context, NULL));
    TRY(OPENCL_CALL(clGetCommandQueueInfo, stream->native, CL_QUEUE_DEVICE, sizeof id, &id, NULL));
    TRY(OPENCL_CALL(clGetCommandQueueInfo, stream->native, CL_QUEUE_PROPERTIES, sizeof properties,
                    &properties, NULL));
    if (context != stream->device->native || id != state->id)
        return kiln_set_error(
            KILN_INVALID_ARGUMENT,
            "cl_command_queue %p is not of the context and device of %s; see kiln_device_wrap_opencl",
            stream->native, stream->device->info.id);
    if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return kiln_set_error(KILN_INVALID_ARGUMENT, "cl_command_queue %p runs out of order", stream->native);
    return KILN_OK;
}

static kiln_status create_queue(kiln_stream *stream) {
    const struct opencl_device *state = stream->device->state;
    const cl_ulong properties[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
    cl_int error;
    stream->native =
        opencl.clCreateCommandQueueWithProperties(stream->device->native, state->id, properties, &error);
    return opencl_check(error, "clCreateCommandQueueWithProperties");
}

kiln_status opencl_stream_create(kiln_stream *stream) {
    struct commands *commands = stream->state = new_object(sizeof *commands, "a stream");
    if (!commands)
        return KILN_OUT_OF_MEMORY;
    STAILQ_INIT(&commands->unfinished);
    kiln_status status = stream->wrapped ? check_wrapped(stream) : create_queue(stream);
    if (status != KILN_OK)
        free(commands);
    return status;
}

/* Positive while the command is unfinished, and negative if it failed. */
static cl_int progress(cl_event event) {
    cl_int state = CL_COMPLETE;
    cl_int error =
        opencl.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    return error != CL_SUCCESS ? error : state;
}

/* The number is the driver's own, and need not be one of OpenCL's errors. */
static kiln_status check_progress(cl_int state) {
    if (state < CL_COMPLETE)
        return kiln_set_error(KILN_DEVICE_ERROR, "the OpenCL driver ended a kernel or copy with status %d",
                              state);
    return KILN_OK;
}

static void forget_oldest(struct commands *commands) {
    struct command *oldest = STAILQ_FIRST(&commands->unfinished);
    STAILQ_REMOVE_HEAD(&commands->unfinished, link);
    opencl.clReleaseEvent(oldest->event);
    free(oldest);
}

static void forget_finished(struct commands *commands) {
    cl_int state;
    while (!STAILQ_EMPTY(&commands->unfinished) &&
           (state = progress(STAILQ_FIRST(&commands->unfinished)->event)) <= CL_COMPLETE) {
        commands->failure = commands->failure ? commands->failure : state;
        forget_oldest(commands);
    }
}

void opencl_stream_destroy(kiln_stream *stream) {
    struct commands *commands = stream->state;
    while (!STAILQ_EMPTY(&commands->unfinished))
        forget_oldest(commands);
    free(commands);
    if (!stream->wrapped)
        opencl.clReleaseCommandQueue(stream->native);
}

kiln_status opencl_submit(kiln_stream *stream, kiln_status status, cl_event event) {
    TRY(status);
    struct commands *commands = stream->state;
    forget_finished(commands);
    struct command *command = new_object(sizeof *command, "queued work");
    if (!command) {
        opencl.clReleaseEvent(event);
        return KILN_OUT_OF_MEMORY;
    }
    command->event = event;
    STAILQ_INSERT_TAIL(&commands->unfinished, command, link);
    /* Without a flush a command may never start, and no other queue may wait for it. */
    TRY(OPENCL_CALL(clFlush, stream->native));
    return check_progress(commands->failure);
}

bool opencl_stream_is_idle(kiln_stream *stream) {
    struct commands *commands = stream->state;
    forget_finished(commands);
    return STAILQ_EMPTY(&commands->unfinished);
}

kiln_status opencl_stream_wait(kiln_stream *stream) {
    struct commands *commands = stream->state;
    kiln_status status = OPENCL_CALL(clFinish, stream->native);
    pthread_mutex_lock(&stream->lock);
    /* If the wait itself failed, commands may still be using memory that the caller is about to free. */
    while (!opencl_stream_is_idle(stream) && status != KILN_OK)
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
    cl_int failure = commands->failure;
    commands->failure = CL_COMPLETE;
    pthread_mutex_unlock(&stream->lock);
    return status != KILN_OK ? status : check_progress(failure);
}

/* ---- Stamps ---- */

kiln_status opencl_stamp_record(kiln_stream *stream, void **stamp) {
    cl_event event = NULL;
    kiln_status status = OPENCL_CALL(clEnqueueMarkerWithWaitList, stream->native, 0, NULL, &event);
    TRY(opencl_submit(stream, status, event));
    TRY(OPENCL_CALL(clRetainEvent, event));
    *stamp = event;
    return KILN_OK;
}

void opencl_stamp_destroy(kiln_device *device, void *stamp) {
    (void)device;
    opencl.clReleaseEvent(stamp);
}

kiln_status opencl_stamp_query(kiln_device *device, void *stamp) {
    (void)device;
    cl_int state = progress(stamp);
    return state > CL_COMPLETE ? KILN_NOT_READY : check_progress(state);
}

kiln_status opencl_stamp_wait(kiln_device *device, void *stamp) {
    (void)device;
    return OPENCL_CALL(clWaitForEvents, 1, &(cl_event){stamp});
}

kiln_status opencl_stamp_elapsed(kiln_device *device, void *start, void *end, double *seconds) {
    (void)device;
    cl_ulong from, to;
    TRY(OPENCL_CALL(clGetEventProfilingInfo, start, CL_PROFILING_COMMAND_END, sizeof from, &from, NULL));
    TRY(OPENCL_CALL(clGetEventProfilingInfo, end, CL_PROFILING_COMMAND_END, sizeof to, &to, NULL));
    *seconds = (double)(int64_t)(to - from) * 1e-9;
    return KILN_OK;
}

kiln_status opencl_await_stamp(kiln_stream *stream, void *stamp) {
    cl_event event = NULL;
    kiln_status status =
        OPENCL_CALL(clEnqueueBarrierWithWaitList, stream->native, 1, &(cl_event){stamp}, &event);
    return opencl_submit(stream, status, event);
}

/* ---- Callbacks ---- */

/* An event's callback does not hold up the queue, so the queue waits for a gate that the callback opens. */
struct call {
    void (*function)(void *);
    void *data;
    cl_event gate;
};

static void finish_call(struct call *call) {
    cl_event gate = call->gate;
    free(call);
    opencl.clSetUserEventStatus(gate, CL_COMPLETE);
    opencl.clReleaseEvent(gate);
}

static void *run_call(void *data) {
    struct call *call = data;
    call->function(call->data);
    finish_call(call);
    return NULL;
}

/* OpenCL wants this to return promptly, and may run it inside clSetEventCallback, so the function gets a
 * thread of its own where there is one to be had. */
static void start_call(cl_event event, cl_int state, void *call) {
    (void)event;
    pthread_t thread;
    if (state != CL_COMPLETE)
        finish_call(call);
    else if (pthread_create(&thread, NULL, run_call, call) == 0)
        pthread_detach(thread);
    else
        run_call(call);
}

kiln_status opencl_callback(kiln_stream *stream, void (*function)(void *), void *data) {
    struct call *call = new_object(sizeof *call, "a callback");
    if (!call)
        return KILN_OUT_OF_MEMORY;
    cl_int error;
    *call = (struct call){function, data, opencl.clCreateUserEvent(stream->device->native, &error)};
    if (!call->gate) {
        free(call);
        return opencl_check(error, "clCreateUserEvent");
    }
    void *before = NULL;
    kiln_status status = opencl_stamp_record(stream, &before);
    if (status == KILN_OK)
        status = opencl_await_stamp(stream, call->gate);
    if (status == KILN_OK)
        status = OPENCL_CALL(clSetEventCallback, before, CL_COMPLETE, start_call, call);
    if (status != KILN_OK)
        finish_call(call);
    if (before)
        opencl.clReleaseEvent(before);
    return status;
}

/* ---- Copies ---- */

static bool is_on_device(const struct region *region) {
    return region->kind == MEMORY_DEVICE || region->kind == MEMORY_UNIFIED;
}

/* One side of a rectangle. Only buffers have such copies; one made over shared virtual memory is an alias. */
struct corner {
    cl_mem buffer; /* NULL for host memory */
    size_t origin[3];
};

static kiln_status make_corner(const struct region *region, const char *start, size_t pitch,
                               struct corner *corner) {
    if (!is_on_device(region))
        return KILN_OK;
    size_t offset = (size_t)(start - region->base);
    cl_int error;
    *corner =
        (struct corner){opencl.clCreateBuffer(region->device->native, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR,
                                              region->size, region->base, &error),
                        {offset % pitch, offset / pitch, 0}};
    return opencl_check(error, "clCreateBuffer");
}

static kiln_status queue_rectangle(kiln_stream *stream, const struct transfer *transfer, struct corner *to,
                                   struct corner *from) {
    TRY(make_corner(&transfer->to_region, transfer->to, transfer->to_pitch, to));
    TRY(make_corner(&transfer->from_region, transfer->from, transfer->from_pitch, from));
    const size_t extent[3] = {transfer->width, transfer->rows, 1};
    if (to->buffer && from->buffer)
        return OPENCL_ENQUEUE(stream, clEnqueueCopyBufferRect, from->buffer, to->buffer, from->origin,
                              to->origin, extent, transfer->from_pitch, 0, transfer->to_pitch, 0);
    if (from->buffer)
        return OPENCL_ENQUEUE(stream, clEnqueueReadBufferRect, from->buffer, false, from->origin, to->origin,
                              extent, transfer->from_pitch, 0, transfer->to_pitch, 0, transfer->to);
    return OPENCL_ENQUEUE(stream, clEnqueueWriteBufferRect, to->buffer, false, to->origin, from->origin,
                          extent, transfer->to_pitch, 0, transfer->from_pitch, 0, transfer->from);
}

static kiln_status copy_rectangle(kiln_stream *stream, const struct transfer *transfer) {
    struct corner to = {0}, from = {0};
    kiln_status status = queue_rectangle(stream, transfer, &to, &from);
    if (to.buffer)
        opencl.clReleaseMemObject(to.buffer);
    if (from.buffer)
        opencl.clReleaseMemObject(from.buffer);
    return status;
}

/* Intel's driver for GPUs reads a source that it did not allocate as soon as the copy is queued, unless the
 * copy names an event to wait for. */
static kiln_status copy_row(kiln_stream *stream, const struct transfer *transfer, size_t row,
                            cl_event after) {
    cl_event event = NULL;
    kiln_status status =
        OPENCL_CALL(clEnqueueSVMMemcpy, stream->native, false, transfer->to + row * transfer->to_pitch,
                    transfer->from + row * transfer->from_pitch, transfer->width, after != NULL,
                    after ? &after : NULL, &event);
    return opencl_submit(stream, status, event);
}

kiln_status opencl_copy(kiln_stream *stream, const struct transfer *transfer) {
    const struct region *to = &transfer->to_region, *from = &transfer->from_region;
    /* A command on two buffers over the same memory is undefined. */
    if (transfer->rows > FEW_ROWS && (is_on_device(to) || is_on_device(from)) && to->base != from->base)
        return copy_rectangle(stream, transfer);
    void *after = NULL;
    if (!is_on_device(from) && (stream->exposed || !opencl_stream_is_idle(stream)))
        TRY(opencl_stamp_record(stream, &after));
    kiln_status status = KILN_OK;
    for (size_t row = 0; row < transfer->rows && status == KILN_OK; row++)
        status = copy_row(stream, transfer, row, after);
    if (after)
        opencl.clReleaseEvent(after);
    return status;
}

kiln_status opencl_fill(kiln_stream *stream, void *to, const void *pattern, size_t pattern_bytes,
                        size_t count) {
    return OPENCL_ENQUEUE(stream, clEnqueueSVMMemFill, to, pattern, pattern_bytes, pattern_bytes * count);
}
