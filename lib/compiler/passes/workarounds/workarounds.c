#include "passes/workarounds/workarounds.h"

#include <limits.h>

#include <llvm/Config/llvm-config.h>

enum { ONWARDS = INT_MAX };

static bool serves_this_llvm(int first, int last) {
    return first <= LLVM_VERSION_MAJOR && LLVM_VERSION_MAJOR <= last;
}

#define KILN_WORKAROUND(name, first, last, reports)                     \
    bool kiln_work_around_##name(struct kiln_job *job) {                \
        return serves_this_llvm(first, last) && kiln_avoid_##name(job); \
    }
#include "passes/workarounds/workarounds.def"
