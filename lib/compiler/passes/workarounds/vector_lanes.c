/* Compute on vectors lane by lane, as the GPU does. Loads and stores stay wide.
 * Needs: the optimiser done.  Leaves: vectors only in memory accesses and calls, and constant lane numbers.
 *   extractelement <2 x float> %v, %i  ->  select (%i == 1), %v[1], %v[0]
 *
 * LLVM 19's back end fails on some operations on vectors of bytes and shorts. And where a lane's number is
 * known only at run time, it accesses that lane in memory but forgets the address space.
 */
#include "passes/workarounds/workarounds.h"

bool kiln_avoid_vector_lanes(struct kiln_job *job) {
    kiln_run_llvm(job, "function(scalarizer)");
    return true;
}
