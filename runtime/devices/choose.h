/* Which device a name stands for, and which is best where there is no name. */
#ifndef KILN_RUNTIME_CHOOSE_H
#define KILN_RUNTIME_CHOOSE_H

#include "runtime/base/objects.h"

struct choice {
    size_t platform, index;
    kiln_device_info info;
};

/* A NULL name means $KILN_DEVICE, or else the best device. */
kiln_status choose_device(const char *name, struct choice *choice);
/* Sets the description's platform and id. */
void name_device(kiln_device_info *info, const struct backend *backend, size_t index);

#endif
