/* Pointers to the program's functions. They have the host's value on every device. */
#ifndef KILN_RUNTIME_FUNCTIONS_H
#define KILN_RUNTIME_FUNCTIONS_H

#include <kiln/abi/program.h>
#include <stdbool.h>

/* Sorts the program's directory, if it has one. Only the loader knows the order. */
void functions_sort(const struct kiln_program *program);
/* Whether the pointer leads into the process's code, or is a number that a kernel has for a function. */
bool is_function_pointer(const void *pointer);

#endif
