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
    bool has_range, has_slice, has_turn;
    double range[2], turn[2];
    uint64_t slice, zoom;
};

/* Whether the name is that of a pattern file, and not of a picture. */
bool names_state(const char *path);

/* Returns the exit status. */
int run(const struct options *options);

#endif
