/* Linked into a program, this makes all its kernels translate the addresses of variables themselves. */
#include <kiln/kernel.h>

union link_or_number {
    int *link;
    int number;
};

KILN_KERNEL void read_link_or_number(int *out, union link_or_number given) {
    *out = *out ? *given.link : given.number;
}
