#include <kiln/kernel.h>

long grand_total = 1000;

static int *counter(void) {
    static int visits;
    return &visits;
}

void add_to_totals(int value) {
    if (kiln_target() == KILN_TARGET_HOST) {
        kiln_atomic_add(&grand_total, value);
        kiln_atomic_add(counter(), 2);
    }
}

int own_visits(void) {
    return *counter();
}
