#include "inline.h"

extern inline int negate(int x);

int (*address_elsewhere(void))(int) {
    return triple;
}
