/* The command line, and the "run" command. */
#ifndef KILN_RD_RUN_H
#define KILN_RD_RUN_H

#include "pattern.h"

struct options {
    struct edits edits;
    const char *output, *device, *kernel;
    uint64_t steps, every;
    bool allow_nan, verbose;

    /* Changes to the pattern's own view. */
    const char *chemical;
    bool has_range, has_slice;
    double range[2];
    uint64_t slice, zoom;
};

/* Returns the exit status. */
int run(const struct options *options);

#endif
