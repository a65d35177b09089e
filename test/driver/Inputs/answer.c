#include "launch.h"

KILN_KERNEL void answer(int *out) {
    *out = 42;
}

int main(void) {
    kiln_device *device = kiln_device_open(NULL);
    printf("answer %d\n", result_of(device, answer));
    kiln_device_close(device);
}
