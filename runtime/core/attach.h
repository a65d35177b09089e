/* Data that libraries keep with a device or a stream. */
#ifndef KILN_RUNTIME_ATTACH_H
#define KILN_RUNTIME_ATTACH_H

#include "runtime/base/objects.h"

/* Newest first, each without the device's lock. */
void attachments_destroy(kiln_device *device, struct attachment **attachments);

#endif
