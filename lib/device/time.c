/* A kernel has no clock, and C lets these say so. Libraries call them for a seed. */
#include "device/device.h"

long time(long *now) {
    if (now)
        *now = -1;
    return -1;
}

long clock(void) {
    return -1;
}
