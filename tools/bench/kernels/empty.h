#include "../case_helpers.h"

static void prepare_empty(struct bench_problem *p, double scale) {
    (void)scale;
    p->work = 1;
}
