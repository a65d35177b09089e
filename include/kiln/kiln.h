/** @file
 * Everything that a program with kernels needs: the marks and index functions, and the runtime.
 */
#ifndef KILN_KILN_H
#define KILN_KILN_H

#include <kiln/kernel.h>
#include <kiln/runtime.h>

#endif
