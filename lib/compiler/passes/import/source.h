/* What has to be known of a file's source, beyond its kernels. kiln-import runs the first three. */
#ifndef KILN_PASSES_IMPORT_SOURCE_H
#define KILN_PASSES_IMPORT_SOURCE_H

#include "ir/ir.h"
#include "support/source_tags.h"

/* On a function that an optimiser has been through before Kiln. */
#define KILN_TAG_OPTIMISED "kiln.optimised"
#define KILN_UNOPTIMISED_ADVICE \
    "give Kiln the source, or IR that clang wrote with -Xclang -disable-llvm-passes"

bool kiln_lower_opencl_division(struct kiln_job *job);
bool kiln_mark_openmp(struct kiln_job *job);
bool kiln_mark_optimised(struct kiln_job *job);
bool kiln_check_openmp(struct kiln_job *job);

/* Erases the list from the module, and returns its nodes. */
struct kiln_values kiln_take_named_metadata(struct kiln_job *job, const char *name);

#endif
