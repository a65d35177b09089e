/* The host's code as a shared object, for a bundle. A program has it linked in. */
#ifndef KILN_TARGETS_HOST_IMAGE_H
#define KILN_TARGETS_HOST_IMAGE_H

#include "ir/job.h"

const char *kiln_host_missing_tool(struct kiln_job *job);
void kiln_host_add_image(struct kiln_job *job, LLVMModuleRef program, struct kiln_images *images);

#endif
