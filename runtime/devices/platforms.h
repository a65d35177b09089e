/* The platforms, the start of their drivers, and what a fork does to them and their devices. */
#ifndef KILN_RUNTIME_PLATFORMS_H
#define KILN_RUNTIME_PLATFORMS_H

#include "runtime/base/objects.h"
#include <kiln/abi/targets.h>

#define AS_NUMBER(name, platform) PLATFORM_##platform,
enum { KILN_TARGETS(AS_NUMBER) PLATFORM_COUNT };

extern const struct backend *const backends[PLATFORM_COUNT];

/* Starts the driver. Fails, saying why, when there is no device. */
kiln_status count_devices(size_t platform, size_t *count);
/* Spares the process the side effects of a driver that is only for CPUs. */
bool may_have_gpu(size_t platform);
/* As the backend's slot of that name. */
kiln_status explain_unusable(size_t platform, size_t index);

#endif
