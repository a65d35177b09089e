/* The device's lock guards every list of attachments. */
#include "runtime/core/attach.h"

#include <stdlib.h>

struct attachment {
    struct attachment *next;
    const void *key;
    void *data;
    void (*destroy)(void *);
};

static struct attachment *find(struct attachment *attachment, const void *key) {
    while (attachment && attachment->key != key)
        attachment = attachment->next;
    return attachment;
}

static void *attach(kiln_device *device, struct attachment **list, struct attachment wanted) {
    pthread_mutex_lock(&device->lock);
    struct attachment *attachment = find(*list, wanted.key);
    if (!attachment && (attachment = new_object(sizeof *attachment, "an attachment"))) {
        *attachment = wanted;
        attachment->next = *list;
        *list = attachment;
    }
    pthread_mutex_unlock(&device->lock);
    return attachment ? attachment->data : NULL;
}

static void *attached(kiln_device *device, struct attachment **list, const void *key) {
    pthread_mutex_lock(&device->lock);
    struct attachment *attachment = find(*list, key);
    pthread_mutex_unlock(&device->lock);
    return attachment ? attachment->data : NULL;
}

void attachments_destroy(kiln_device *device, struct attachment **attachments) {
    for (;;) {
        pthread_mutex_lock(&device->lock);
        struct attachment *newest = *attachments;
        if (newest)
            *attachments = newest->next;
        pthread_mutex_unlock(&device->lock);
        if (!newest)
            return;
        if (newest->destroy)
            newest->destroy(newest->data);
        free(newest);
    }
}

void *kiln_device_attach(kiln_device *device, const void *key, void *data, void (*destroy)(void *)) {
    if (device_check(device) != KILN_OK)
        return NULL;
    return attach(device, &device->attachments, (struct attachment){NULL, key, data, destroy});
}

void *kiln_device_attachment(kiln_device *device, const void *key) {
    return device_check(device) == KILN_OK ? attached(device, &device->attachments, key) : NULL;
}

void *kiln_stream_attach(kiln_stream *stream, const void *key, void *data, void (*destroy)(void *)) {
    if (stream_check(stream) != KILN_OK)
        return NULL;
    return attach(stream->device, &stream->attachments, (struct attachment){NULL, key, data, destroy});
}

void *kiln_stream_attachment(kiln_stream *stream, const void *key) {
    return stream_check(stream) == KILN_OK ? attached(stream->device, &stream->attachments, key) : NULL;
}
