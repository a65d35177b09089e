/* The table of the variables that a program shares with its kernels. */
#ifndef KILN_ABI_VARIABLES_H
#define KILN_ABI_VARIABLES_H

#include <stdint.h>

enum kiln_pointer_flag {
    KILN_POINTER_WRITTEN = 1, /* a kernel may write through it */
    KILN_POINTER_KEPT = 2,  /* a kernel may store it, or follow it in ways that the compiler did not trace */
    KILN_POINTER_MAYBE = 4, /* it is a word of a union */
};

/* Evenly spaced pointers in a variable, or in a kernel's parameter. */
struct kiln_pointer_run {
    uint64_t offset, count, stride;
    uint32_t param, flags;
};

enum kiln_variable_flag {
    KILN_VARIABLE_CONSTANT = 1,
    KILN_VARIABLE_FUNCTION = 2,   /* it has the same address on every device */
    KILN_VARIABLE_QUIET = 8,      /* no code is known to write it, so a launch compares it without waiting */
    KILN_VARIABLE_NAMED = 4,      /* by device code; otherwise the host may only hand kernels its address */
    KILN_VARIABLE_DIRECTORY = 16, /* it has kiln_function_rows for the runtime to sort */
    /* A kiln_address_map, which the runtime makes. In a program that has one, memory holds the host's addresses on
     * every device, and the runtime translates only the arguments that are pointers. */
    KILN_VARIABLE_ADDRESS_MAP = 32,
};

struct kiln_host_variable {
    const void *address; /* NULL if the link left it out */
    uint64_t size;
    uint32_t align, flags;
    const struct kiln_pointer_run *pointers;
    uint64_t pointer_count;
};

/* What stands for the function at a place in the table, if the host has no address for it. No CPU has such. */
static inline uint64_t kiln_function_number(uint64_t index) {
    return 0x4b494c4e00000000 + 16 * index;
}

/* How a kernel that may call many of the program's functions finds one from its address. */
struct kiln_function_row {
    uint64_t address, number;
};

enum kiln_shift_direction { KILN_SHIFT_TO_DEVICE, KILN_SHIFT_TO_HOST };

/* What is added to the addresses from here to the next row. */
struct kiln_address_row {
    uint64_t from, shift;
};

/* Each kiln_shift_direction has its own rows, in order of address. Its last one adds nothing. */
struct kiln_address_map {
    uint64_t counts[2];
    struct kiln_address_row rows[][2];
};

struct kiln_variable_use {
    uint32_t variable, flags; /* a place in the table, and kiln_pointer_flag bits for its address */
};

enum kiln_kernel_variable_flag {
    KILN_FOLLOWS_POINTERS = 1,        /* it reads pointers from memory */
    KILN_WRITES_THROUGH_POINTERS = 2, /* and may write through those */
    KILN_USES_ORIGINALS = 4,          /* its native code uses, in place, variables that the host may change */
};

struct kiln_kernel_variables {
    uint64_t flags;
    const struct kiln_variable_use *uses;
    uint64_t use_count;
    const struct kiln_pointer_run *pointers; /* in its parameters */
    uint64_t pointer_count;
};

struct kiln_variable_table {
    const struct kiln_host_variable *variables;
    uint64_t count;
    const struct kiln_kernel_variables *kernels; /* in the order of the bundle's kernel records */
};

#endif
