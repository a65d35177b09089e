/* Stands in for csmith.h. What is left of a program's main returns the checksum of its variables. */
#include <float.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>

#include <random_inc.h>

#include "csmith_table.h"

#define platform_main_begin() uint64_t checksum = 0
#define crc32_gentab()
#define transparent_crc(value, name, flag) \
    (checksum = checksum * 0x100000001b3 + (checksum >> 37) + (uint64_t)(value))
#define platform_main_end(crc, flag) return checksum
#define printf(...) 0
