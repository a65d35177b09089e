/* The body of the kernel through which the host reaches a device variable; see link/variables.c. */
#include "device/device.h"

void kiln_copy_variable(char *variable, char *buffer, size_t offset, size_t bytes, size_t writing) {
    size_t i = kiln_global_id(0);
    if (i < bytes && writing)
        variable[offset + i] = buffer[i];
    else if (i < bytes)
        buffer[i] = variable[offset + i];
}
