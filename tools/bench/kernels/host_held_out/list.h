/* The host's held-out cases. They are listed apart, so that whoever tunes the compiler need not see them. */
#include "back_projection.h"
#include "breadth_first.h"
#include "cholesky.h"
#include "compaction.h"
#include "hodgkin_huxley.h"
#include "motion_search.h"

#define HOST_HELD_OUT_CASES(X) \
    X(cholesky), X(motion_search), X(compaction), X(back_projection), X(breadth_first), X(hodgkin_huxley)
