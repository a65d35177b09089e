/* The devices that are open. */
#ifndef KILN_RUNTIME_DEVICE_LIST_H
#define KILN_RUNTIME_DEVICE_LIST_H

#include "runtime/base/objects.h"

extern pthread_mutex_t devices_lock;
extern LIST_HEAD(device_list, kiln_device) open_devices; /* guarded by devices_lock */
extern atomic_bool process_is_exiting;

/* Visits the open devices, none of which can close meanwhile. Does nothing once the process is exiting. */
void devices_visit(void (*visit)(kiln_device *device, const void *data), const void *data);

#endif
