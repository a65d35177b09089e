/* The parts of the C library whose device definitions are not all that the host's are. */
#ifndef KILN_ANALYSIS_LIBC_H
#define KILN_ANALYSIS_LIBC_H

#include "ir/ir.h"

enum kiln_libc_trait {
    KILN_LIBC_LOGS = 1, /* on a device it may print or fail, so its kernels need the log */
    KILN_LIBC_OF_HOST =
        2,              /* it has the process's files, state or locale, which code for the host alone keeps */
    KILN_LIBC_HEAP = 4, /* it gives or takes a block, which is glibc's in such code */
};

/* Those of a declared function or variable, under any of the names that glibc's headers give it. */
unsigned kiln_libc_traits(LLVMValueRef value);

/* A name that starts with this is none of the device library's, and LLVM leaves it out of the symbol. */
#define KILN_HOSTS_OWN "\1"

#endif
