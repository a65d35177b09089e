/* The images for NVIDIA's GPUs. */
#ifndef KILN_TARGETS_PTX_IMAGES_H
#define KILN_TARGETS_PTX_IMAGES_H

#include "link/link.h"

/* UINT32_MAX if there is none. */
unsigned kiln_oldest_arch(struct kiln_archs archs);

/* Adds the PTX for each generation of GPU, newest first, and the cubins that `archs` names. The job's
 * module is lowered; `program` is what it was copied from, after kiln_program_passes. */
void kiln_add_ptx_images(struct kiln_job *job, LLVMModuleRef program, struct kiln_archs archs,
                         struct kiln_device_code *code);

#endif
