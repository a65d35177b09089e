#ifndef KILN_TARGETS_HOST_BFLOAT_H
#define KILN_TARGETS_HOST_BFLOAT_H

#include "ir/ir.h"

bool kiln_host_link_bfloat(struct kiln_job *job);

#endif
