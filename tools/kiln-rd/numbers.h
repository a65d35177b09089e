/* Numbers as binary files store them. */
#ifndef KILN_RD_NUMBERS_H
#define KILN_RD_NUMBERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct number_type {
    const char *names; /* VTK's, then PLY's */
    size_t size;
    enum { SIGNED, UNSIGNED, REAL } kind;
};

const struct number_type *find_number_type(const char *name); /* or NULL */
uint64_t decode_bits(const unsigned char *bytes, size_t size, bool big_endian);
double decode_number(const struct number_type *type, const unsigned char *bytes, bool big_endian);

#endif
