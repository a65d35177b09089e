/* Who owns what: devices hold streams, streams hold scopes, scopes hold nodes, and nodes hold buffers. */
#include "tensor/graph/graph.h"

#include <stdlib.h>

static const char attachment_key;

/* An assignment to NULL must stick to a stream that it cannot name, so each thread remembers the last one
 * that it used. That stream is known to exist as long as none has been destroyed since. */
static atomic_uint_fast64_t streams_destroyed;
static _Thread_local struct {
    kiln_stream *stream;
    uint64_t streams_destroyed;
} latest;

void *kiln_allocate(size_t bytes) {
    void *memory = malloc(bytes ? bytes : 1);
    if (!memory)
        kiln_set_error(KILN_OUT_OF_MEMORY, "out of host memory: tensors need %zu bytes more", bytes);
    return memory;
}

kiln_status kiln_wait_and_keep_error(kiln_stream *stream) {
    return kiln_stream_wait(stream) == KILN_OK ? KILN_OK : kiln_stream_fail(stream);
}

/* ---- For each device and stream ---- */

static void release_per_device(struct kiln_per_device *per_device) {
    if (atomic_fetch_sub(&per_device->references, 1) > 1)
        return;
    pthread_mutex_destroy(&per_device->lock);
    free(per_device);
}

/* The modules are the device's, and end with it. */
static void forget_compiled(struct kiln_per_device *per_device) {
    for (size_t i = 0; i < KILN_COUNT(per_device->compiled); i++) {
        for (struct kiln_compiled *entry = per_device->compiled[i], *next; entry; entry = next) {
            next = entry->next;
            free(entry);
        }
    }
}

static void device_closes(void *data) {
    struct kiln_per_device *per_device = data;
    for (struct kiln_per_stream *per_stream = per_device->per_streams, *next; per_stream; per_stream = next) {
        next = per_stream->next;
        for (kiln_scope *scope = per_stream->newest, *older; scope; scope = older) {
            older = scope->older;
            kiln_scope_destroy(scope);
        }
    }
    forget_compiled(per_device);
    per_device->device = NULL;
    release_per_device(per_device);
}

static struct kiln_per_device *per_device_of(kiln_device *device) {
    struct kiln_per_device *per_device = kiln_device_attachment(device, &attachment_key);
    if (per_device || !(per_device = kiln_allocate(sizeof *per_device)))
        return per_device;
    *per_device = (struct kiln_per_device){.references = 1,
                                           .device = device,
                                           .info = kiln_device_get_info(device),
                                           .lock = PTHREAD_MUTEX_INITIALIZER};
    struct kiln_per_device *attached = kiln_device_attach(device, &attachment_key, per_device, device_closes);
    if (attached != per_device)
        release_per_device(per_device);
    return attached;
}

static void free_per_stream_if_unused(struct kiln_per_stream *per_stream) {
    if (per_stream->stream || per_stream->newest)
        return;
    struct kiln_per_device *per_device = per_stream->per_device;
    pthread_mutex_lock(&per_device->lock);
    struct kiln_per_stream **link = &per_device->per_streams;
    while (*link != per_stream)
        link = &(*link)->next;
    *link = per_stream->next;
    pthread_mutex_unlock(&per_device->lock);
    free(per_stream);
    release_per_device(per_device);
}

static void stream_ends(void *data) {
    struct kiln_per_stream *per_stream = data;
    streams_destroyed++;
    /* Another library's memory is given back without a wait from now on. */
    kiln_stream_wait(per_stream->stream);
    per_stream->stream = NULL;
    free_per_stream_if_unused(per_stream);
}

static struct kiln_per_stream *per_stream_of(kiln_stream *stream) {
    struct kiln_per_stream *per_stream = kiln_stream_attachment(stream, &attachment_key);
    if (per_stream)
        return per_stream;
    struct kiln_per_device *per_device = per_device_of(kiln_stream_device(stream));
    if (!per_device || !(per_stream = kiln_allocate(sizeof *per_stream)))
        return NULL;
    *per_stream = (struct kiln_per_stream){.stream = stream, .per_device = per_device};
    struct kiln_per_stream *attached = kiln_stream_attach(stream, &attachment_key, per_stream, stream_ends);
    if (attached != per_stream) {
        free(per_stream);
        return attached;
    }
    per_device->references++;
    pthread_mutex_lock(&per_device->lock);
    per_stream->next = per_device->per_streams;
    per_device->per_streams = per_stream;
    pthread_mutex_unlock(&per_device->lock);
    return per_stream;
}

/* ---- Checks ---- */

static bool refuse_null(const char *who, const char *what) {
    if (kiln_last_status() == KILN_OK)
        kiln_set_error(KILN_INVALID_ARGUMENT, "%s: the %s is NULL", who, what);
    return false;
}

static void remember(kiln_stream *stream) {
    latest.stream = stream;
    latest.streams_destroyed = streams_destroyed;
}

kiln_stream *kiln_latest_stream(void) {
    return latest.streams_destroyed == streams_destroyed ? latest.stream : NULL;
}

static bool usable_per_stream(const char *who, const struct kiln_per_stream *per_stream) {
    remember(per_stream->stream);
    return per_stream->stream || kiln_refuse("%s: the stream of these tensors has been destroyed", who);
}

bool kiln_usable(const char *who, const kiln_tensor *tensor) {
    return tensor ? usable_per_stream(who, tensor->per_stream) : refuse_null(who, "tensor");
}

bool kiln_usable_scope(const char *who, const kiln_scope *scope) {
    return scope ? usable_per_stream(who, scope->per_stream) : refuse_null(who, "scope");
}

bool kiln_usable_together(const char *who, const kiln_tensor *a, const kiln_tensor *b) {
    if (!kiln_usable(who, a) || (!b && !refuse_null(who, "tensor")))
        return false;
    return a->per_stream == b->per_stream ||
           kiln_refuse("%s: the tensors of shapes %s and %s are on different streams, of %s and %s", who,
                       SHAPE_TEXT(a->shape), SHAPE_TEXT(b->shape), a->per_stream->per_device->info.id,
                       b->per_stream->per_device->info.id);
}

/* ---- Buffers ---- */

struct kiln_buffer *kiln_buffer_create(struct kiln_per_device *per_device, void *data) {
    struct kiln_buffer *buffer = kiln_allocate(sizeof *buffer);
    if (buffer) {
        *buffer = (struct kiln_buffer){.references = 1, .per_device = per_device, .data = data};
        per_device->references++;
    }
    return buffer;
}

void kiln_buffer_release(struct kiln_buffer *buffer, kiln_stream *stream) {
    if (!buffer)
        return;
    /* Whoever lets go last may have no stream to wait for. */
    if (buffer->give_back && stream && buffer->references == 1)
        kiln_wait_and_keep_error(stream);
    if (atomic_fetch_sub(&buffer->references, 1) > 1)
        return;
    if (buffer->give_back)
        buffer->give_back(buffer->loan);
    else if (buffer->owned && stream)
        kiln_free_async(stream, buffer->data);
    else if (buffer->owned && buffer->per_device->device)
        kiln_free(buffer->per_device->device, buffer->data);
    release_per_device(buffer->per_device);
    free(buffer);
}

/* ---- Nodes ---- */

/* Without recursion, as a chain of operations may be of any length. */
static void release_node(kiln_tensor *node) {
    if (--node->references > 0)
        return;
    for (node->next_to_free = NULL; node;) {
        kiln_tensor *next = node->next_to_free;
        for (int i = 0; i < node->input_count; i++) {
            if (--node->inputs[i]->references == 0) {
                node->inputs[i]->next_to_free = next;
                next = node->inputs[i];
            }
        }
        if (node->kind == NODE_MEMORY)
            kiln_buffer_release(node->layout.buffer, node->per_stream->stream);
        free(node);
        node = next;
    }
}

static bool make_room(kiln_scope *scope) {
    if (scope->count < scope->capacity)
        return true;
    size_t capacity = scope->capacity ? 2 * scope->capacity : 32;
    kiln_tensor **tensors = realloc(scope->tensors, capacity * sizeof *tensors);
    if (!tensors) {
        kiln_set_error(KILN_OUT_OF_MEMORY, "out of host memory for a scope of %zu tensors", capacity);
        return false;
    }
    scope->tensors = tensors;
    scope->capacity = capacity;
    return true;
}

kiln_tensor *kiln_keep(kiln_scope *scope, kiln_tensor *tensor) {
    if (!tensor || !make_room(scope))
        return NULL;
    tensor->references++;
    return scope->tensors[scope->count++] = tensor;
}

static void estimate_cost(kiln_tensor *node) {
    enum { MOST = 1 << 20 };
    int64_t cost = node->own_cost;
    for (int i = 0; i < node->input_count && kiln_is_fused(node); i++)
        cost += node->inputs[i]->cost;
    if (node->kind == NODE_REDUCE && kiln_is_fused(node))
        cost *= kiln_least(node->inputs[0]->count / node->count, MOST);
    node->cost = kiln_least(cost, MOST);
}

kiln_tensor *kiln_add_leaf(kiln_scope *scope, const kiln_tensor *draft) {
    kiln_tensor *node = make_room(scope) ? kiln_allocate(sizeof *node) : NULL;
    if (!node)
        return NULL;
    *node = *draft;
    node->per_stream = scope->per_stream;
    node->count = kiln_count_of(&node->shape);
    estimate_cost(node);
    for (int i = 0; i < node->input_count; i++)
        node->inputs[i]->references++;
    if (node->kind == NODE_MEMORY)
        node->layout.buffer->references++;
    return kiln_keep(scope, node);
}

kiln_tensor *kiln_add_node(const char *who, const kiln_tensor *draft) {
    for (int i = 0; i < draft->input_count; i++)
        if (!draft->inputs[i])
            return NULL;
    if (!kiln_check_shape(who, &draft->shape))
        return NULL;
    return kiln_add_leaf(draft->inputs[0]->per_stream->newest, draft);
}

/* ---- Scopes ---- */

kiln_scope *kiln_scope_create(kiln_stream *stream) {
    if (!stream && !refuse_null("kiln_scope_create", "stream"))
        return NULL;
    remember(stream);
    struct kiln_per_stream *per_stream = per_stream_of(stream);
    kiln_scope *scope = per_stream ? kiln_allocate(sizeof *scope) : NULL;
    if (!scope)
        return NULL;
    *scope = (kiln_scope){.per_stream = per_stream, .older = per_stream->newest};
    return per_stream->newest = scope;
}

void kiln_rewind(kiln_scope *scope, size_t count) {
    while (scope->count > count)
        release_node(scope->tensors[--scope->count]);
}

void kiln_scope_destroy(kiln_scope *scope) {
    if (!scope)
        return;
    kiln_rewind(scope, 0);
    kiln_scope **link = &scope->per_stream->newest;
    while (*link != scope)
        link = &(*link)->older;
    *link = scope->older;
    free_per_stream_if_unused(scope->per_stream);
    free(scope->tensors);
    free(scope);
}
