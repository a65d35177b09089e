/* Leave ConstraintElimination out of LLVM's default pipelines.
 * Needs: to run before such a pipeline is built.  Leaves: the module as it was.
 *   x < 0 && y >= 0 && (x + 2^40) * 1000000007 > y  ->  stays, instead of becoming false
 *
 * That pass multiplies out constants in 64 bits, and reasons on from a product that has overflowed. Only an
 * option of the process turns it off. The pipelines of the program that loaded Kiln are built by then.
 */
#include "passes/workarounds/workarounds.h"

bool kiln_avoid_constraints(struct kiln_job *job) {
    (void)job;
    kiln_shim_turn_off("enable-constraint-elimination");
    return false;
}
