/** @file
 * For programs that use both OpenMP's target constructs and Kiln's own calls.
 */
#ifndef KILN_OPENMP_H
#define KILN_OPENMP_H

#include "runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The stream on which OpenMP's device of that number runs its regions and copies. They follow the work that the
 * caller has queued on it. It lasts as long as the process, and must not be destroyed. NULL for the initial device. */
KILN_API kiln_stream *kiln_omp_stream(int device_number);

#ifdef __cplusplus
}
#endif

#endif
