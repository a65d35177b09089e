/* Inline definitions. Only the last has an external one, in inline.c. */
#include <kiln/kernel.h>

inline int triple(int x) {
    return 3 * x;
}

/* The host has no such function. */
inline int own_id(void) {
    return (int)kiln_global_id(0);
}

inline int negate(int x) {
    return -x;
}

int (*address_elsewhere(void))(int);
