/* Writing a file so that a failure leaves what was there. */
#ifndef KILN_SUPPORT_REPLACE_H
#define KILN_SUPPORT_REPLACE_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

struct kiln_replacement {
    FILE *stream;
    char path[PATH_MAX];  /* a link stays a link: this is the file that it points to */
    char draft[PATH_MAX]; /* beside that file; empty for a pipe or device, which is written directly */
};

/* Both leave errno set when they return false, and then no draft is left. */
bool kiln_begin_replacing(struct kiln_replacement *file, const char *path);
/* Closes the stream. If every write to it has succeeded, the draft takes the file's name. */
bool kiln_finish_replacing(struct kiln_replacement *file);

#endif
