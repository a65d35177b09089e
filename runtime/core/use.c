#include "runtime/core/use.h"

#include "runtime/core/queue.h"

void uses_settle(kiln_device *device, const void *start, size_t bytes) {
    if (!device->writing_uses)
        return;
    const struct use *use;
    pthread_mutex_lock(&device->results.lock);
    LIST_FOREACH(use, &device->uses, link)
        if (may_write(use, start, bytes))
            break;
    pthread_mutex_unlock(&device->results.lock);
    if (use)
        device_drain(device);
}
