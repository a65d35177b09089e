/* The passes that make kernels of OpenMP's target regions. docs/internals/openmp.md explains the whole. */
#ifndef KILN_PASSES_OPENMP_OPENMP_H
#define KILN_PASSES_OPENMP_OPENMP_H

#include "ir/kernel.h"
#include <kiln/abi/openmp.h>

/* Objects keep these tags. */
/* On a region's kernel: the name of the variable whose address is clang's id for the region. */
#define KILN_TAG_REGION "kiln.region"
/* On the kernel that locates a file's declared variables. */
#define KILN_TAG_LOCATES "kiln.locates"
/* The name of a constant that a file has if it requires unified shared memory. */
#define KILN_REQUIRES_UNIFIED "kiln.requires.unified"

/* A kiln_omp_step, whose variable has no address yet. */
struct kiln_region_step {
    struct kiln_omp_step step;
    const char *symbol, *name; /* or NULL */
};
struct kiln_region_steps KILN_LIST(struct kiln_region_step);

/* A region on its way to a kiln_omp_plan. */
struct kiln_region_plan {
    const char *id;      /* of its kernel */
    const char *measure; /* the name of a function of the `measures` module, or NULL */
    struct kiln_omp_plan plan;
    uint8_t *uses;
    struct kiln_region_steps steps;
};

struct kiln_region_plans {
    struct KILN_LIST(struct kiln_region_plan *) regions;
    LLVMModuleRef measures; /* host code; NULL without any */
};

bool kiln_mark_regions(struct kiln_job *job);
bool kiln_lower_openmp(struct kiln_job *job);
bool kiln_note_region_uses(struct kiln_job *job);
bool kiln_release_lock_at_failures(struct kiln_job *job);

#endif
