#include "runtime/core/device_list.h"

pthread_mutex_t devices_lock = PTHREAD_MUTEX_INITIALIZER;
struct device_list open_devices;
atomic_bool process_is_exiting;

void devices_visit(void (*visit)(kiln_device *device, const void *data), const void *data) {
    if (process_is_exiting)
        return;
    kiln_device *device;
    pthread_mutex_lock(&devices_lock);
    LIST_FOREACH(device, &open_devices, link)
        if (!device->inherited)
            visit(device, data);
    pthread_mutex_unlock(&devices_lock);
}
