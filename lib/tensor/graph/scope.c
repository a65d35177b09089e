/* Who owns what: devices hold queues, queues hold scopes, scopes hold nodes, and nodes hold buffers. */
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

/* ---- Sites and queues ---- */

static void release_site(struct kiln_site *site) {
    if (atomic_fetch_sub(&site->references, 1) > 1)
        return;
    pthread_mutex_destroy(&site->lock);
    free(site);
}

/* The modules are the device's, and end with it. */
static void forget_compiled(struct kiln_site *site) {
    for (size_t i = 0; i < KILN_COUNT(site->compiled); i++) {
        for (struct kiln_compiled *entry = site->compiled[i], *next; entry; entry = next) {
            next = entry->next;
            free(entry);
        }
    }
}

static void device_closes(void *data) {
    struct kiln_site *site = data;
    for (struct kiln_queue *queue = site->queues, *next; queue; queue = next) {
        next = queue->next;
        for (kiln_scope *scope = queue->newest, *older; scope; scope = older) {
            older = scope->older;
            kiln_scope_destroy(scope);
        }
    }
    forget_compiled(site);
    site->device = NULL;
    release_site(site);
}

static struct kiln_site *site_of(kiln_device *device) {
    struct kiln_site *site = kiln_device_attachment(device, &attachment_key);
    if (site || !(site = kiln_allocate(sizeof *site)))
        return site;
    *site = (struct kiln_site){.references = 1,
                               .device = device,
                               .info = kiln_device_get_info(device),
                               .lock = PTHREAD_MUTEX_INITIALIZER};
    struct kiln_site *attached = kiln_device_attach(device, &attachment_key, site, device_closes);
    if (attached != site)
        release_site(site);
    return attached;
}

static void free_queue_if_unused(struct kiln_queue *queue) {
    if (queue->stream || queue->newest)
        return;
    struct kiln_site *site = queue->site;
    pthread_mutex_lock(&site->lock);
    struct kiln_queue **link = &site->queues;
    while (*link != queue)
        link = &(*link)->next;
    *link = queue->next;
    pthread_mutex_unlock(&site->lock);
    free(queue);
    release_site(site);
}

static void stream_ends(void *data) {
    struct kiln_queue *queue = data;
    streams_destroyed++;
    /* Another library's memory is given back without a wait from now on. */
    kiln_stream_wait(queue->stream);
    queue->stream = NULL;
    free_queue_if_unused(queue);
}

static struct kiln_queue *queue_of(kiln_stream *stream) {
    struct kiln_queue *queue = kiln_stream_attachment(stream, &attachment_key);
    if (queue)
        return queue;
    struct kiln_site *site = site_of(kiln_stream_device(stream));
    if (!site || !(queue = kiln_allocate(sizeof *queue)))
        return NULL;
    *queue = (struct kiln_queue){.stream = stream, .site = site};
    struct kiln_queue *attached = kiln_stream_attach(stream, &attachment_key, queue, stream_ends);
    if (attached != queue) {
        free(queue);
        return attached;
    }
    site->references++;
    pthread_mutex_lock(&site->lock);
    queue->next = site->queues;
    site->queues = queue;
    pthread_mutex_unlock(&site->lock);
    return queue;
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

static bool usable_queue(const char *who, const struct kiln_queue *queue) {
    remember(queue->stream);
    return queue->stream || kiln_refuse("%s: the stream of these tensors has been destroyed", who);
}

bool kiln_usable(const char *who, const kiln_tensor *tensor) {
    return tensor ? usable_queue(who, tensor->queue) : refuse_null(who, "tensor");
}

bool kiln_usable_scope(const char *who, const kiln_scope *scope) {
    return scope ? usable_queue(who, scope->queue) : refuse_null(who, "scope");
}

bool kiln_usable_together(const char *who, const kiln_tensor *a, const kiln_tensor *b) {
    if (!kiln_usable(who, a) || (!b && !refuse_null(who, "tensor")))
        return false;
    return a->queue == b->queue ||
           kiln_refuse("%s: the tensors of shapes %s and %s are on different streams, of %s and %s", who,
                       SHAPE_TEXT(a->shape), SHAPE_TEXT(b->shape), a->queue->site->info.id,
                       b->queue->site->info.id);
}

/* ---- Buffers ---- */

struct kiln_buffer *kiln_buffer_create(struct kiln_site *site, void *data) {
    struct kiln_buffer *buffer = kiln_allocate(sizeof *buffer);
    if (buffer) {
        *buffer = (struct kiln_buffer){.references = 1, .site = site, .data = data};
        site->references++;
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
    else if (buffer->owned && buffer->site->device)
        kiln_free(buffer->site->device, buffer->data);
    release_site(buffer->site);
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
            kiln_buffer_release(node->layout.buffer, node->queue->stream);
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
    node->queue = scope->queue;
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
    return kiln_add_leaf(draft->inputs[0]->queue->newest, draft);
}

/* ---- Scopes ---- */

kiln_scope *kiln_scope_create(kiln_stream *stream) {
    if (!stream && !refuse_null("kiln_scope_create", "stream"))
        return NULL;
    remember(stream);
    struct kiln_queue *queue = queue_of(stream);
    kiln_scope *scope = queue ? kiln_allocate(sizeof *scope) : NULL;
    if (!scope)
        return NULL;
    *scope = (kiln_scope){.queue = queue, .older = queue->newest};
    return queue->newest = scope;
}

void kiln_rewind(kiln_scope *scope, size_t count) {
    while (scope->count > count)
        release_node(scope->tensors[--scope->count]);
}

void kiln_scope_destroy(kiln_scope *scope) {
    if (!scope)
        return;
    kiln_rewind(scope, 0);
    kiln_scope **link = &scope->queue->newest;
    while (*link != scope)
        link = &(*link)->older;
    *link = scope->older;
    free_queue_if_unused(scope->queue);
    free(scope->tensors);
    free(scope);
}
