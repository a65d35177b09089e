/* Kernels that need a stack for each work-item. Only the groups in flight get one, so a large range is launched
 * as several waves, one after another. */
#ifndef KILN_RUNTIME_WAVES_H
#define KILN_RUNTIME_WAVES_H

#include "runtime/base/objects.h"

/* Stands for the platform's `launch`, and fills in the stacks' two arguments. Comes after stream_begin. */
kiln_status waves_launch(kiln_stream *stream, const struct launch *launch);
/* The stream has no work left. */
void stacks_destroy_all(kiln_stream *stream);

#endif
