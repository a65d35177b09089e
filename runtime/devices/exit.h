/* At exit, the runtime waits for the streams that have results, and reports the failures that have stuck. */
#ifndef KILN_RUNTIME_EXIT_H
#define KILN_RUNTIME_EXIT_H

#include "runtime/base/objects.h"

/* Comes once the platform's driver has opened a device. Needs devices_lock. */
void watch_exit(const struct backend *backend);

#endif
