/* The kiln_address_map by which the kernels of some programs translate addresses themselves. It travels as one
 * more constant of the program. */
#ifndef KILN_RUNTIME_ADDRESS_MAP_H
#define KILN_RUNTIME_ADDRESS_MAP_H

#include "runtime/core/placement.h"

/* Brings placement->map up to date. False if it was. */
bool address_map_update(struct placement *placement);

#endif
