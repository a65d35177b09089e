#include <kiln/kernel.h>

KILN_GLOBAL int elsewhere = 33;
static KILN_GLOBAL int hidden = 2;

int *other_hidden(void) {
    return &hidden;
}
