/* Turns pixels of three bytes into one, in integer arithmetic. */
#include <kiln/kernel.h>

KILN_KERNEL void greyscale(unsigned char *restrict grey, const unsigned char *restrict rgb, int n) {
    int i = kiln_global_id(0);
    if (i < n)
        grey[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2] + 128) >> 8;
}
