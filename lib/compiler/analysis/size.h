/* How large a function is, for the passes that must keep compile time in proportion. */
#ifndef KILN_ANALYSIS_SIZE_H
#define KILN_ANALYSIS_SIZE_H

#include "ir/ir.h"

struct kiln_size {
    size_t instructions, loops;
};
struct kiln_size kiln_measure(LLVMValueRef fn);

#endif
