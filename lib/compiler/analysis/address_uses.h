/* What code does with the address of a variable. The answer follows only offsets, direct calls, plain
 * locals and static constant tables; whatever else receives the address is taken to keep it. */
#ifndef KILN_ANALYSIS_ADDRESS_USES_H
#define KILN_ANALYSIS_ADDRESS_USES_H

#include "ir/kernel.h"

enum kiln_address_use {
    USE_READS = 1,
    USE_WRITES = 2,
    USE_COMPARES = 4,   /* with a pointer from elsewhere */
    USE_ESCAPES = 8,    /* anything may happen, so the other bits may be incomplete */
    USE_UPLOADS = 16,   /* it names the variable to kiln_variable_write */
    USE_DOWNLOADS = 32, /* or to kiln_variable_read */
    USE_MAY_CHANGE = USE_WRITES | USE_ESCAPES | USE_UPLOADS,
};

/* Counts only the functions and variables of the set `within`, unless that is NULL. */
unsigned kiln_address_uses(struct kiln_job *job, LLVMValueRef variable, const struct kiln_map *within);

/* The functions and variables that code outside the module can name, or that the loader starts from. */
struct kiln_values kiln_host_roots(struct kiln_job *job);
/* The set that host code reaches from the roots. There a kernel is only a stub, and is left out. */
struct kiln_map kiln_reached_by_host(struct kiln_job *job, struct kiln_values roots);

#endif
