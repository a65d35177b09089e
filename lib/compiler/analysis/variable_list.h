/* The variables that a program and its kernels share, on their way to a kiln_variable_table (<kiln/abi/variables.h>).
 * docs/internals/architecture.md explains the whole. */
#ifndef KILN_ANALYSIS_VARIABLE_LIST_H
#define KILN_ANALYSIS_VARIABLE_LIST_H

#include "ir/kernel.h"
#include <kiln/abi/followed.h>

struct kiln_pointer_runs KILN_LIST(struct kiln_pointer_run);

/* On a comparison or a difference, in a program with an address map: its operands are pointers in the source. */
#define KILN_TAG_POINTERS "kiln.pointers"

/* Up to so many functions are told apart by comparing with each. */
enum { KILN_FEW_FUNCTIONS = 8 };

/* A variable, or a function whose address the host may see. */
struct kiln_listed {
    const char *symbol; /* of the host's copy; NULL for a function that has none */
    unsigned index;
    uint64_t size;
    uint32_t align, flags;
    bool is_twin;    /* no object names it, so the link adds a copy under that symbol */
    bool is_exposed; /* see KILN_TAG_EXPOSED */
    struct kiln_pointer_runs pointers;
};

/* What a kernel does with them, on any target. */
struct kiln_kernel_needs {
    uint32_t flags;
    struct KILN_LIST(struct kiln_variable_use) uses;
    struct kiln_pointer_runs pointers;
    struct KILN_LIST(struct kiln_followed_run) followed;
};

struct kiln_variable_list {
    struct KILN_LIST(struct kiln_listed *) entries;
    struct KILN_LIST(struct kiln_kernel_needs) kernels; /* in the module's order */
    LLVMModuleRef twins;                                /* NULL without any */
    struct kiln_listed
        *directory; /* a kiln_function_row for each function with a symbol; NULL with few functions */
    struct kiln_listed *address_map; /* NULL unless kernels translate addresses themselves */
};

/* The entry of a variable or function, or NULL. */
struct kiln_listed *kiln_listed(struct kiln_job *job, LLVMValueRef global);
/* The symbol by which another object of the program can reach the host's copy, or NULL. */
const char *kiln_host_symbol(struct kiln_job *job, LLVMValueRef global);

/* Adds the places in a value of the type that hold a pointer. With `guesses`, also the words of what may be a union. */
void kiln_find_pointers(struct kiln_job *job, LLVMTypeRef type, bool guesses, struct kiln_pointer_runs *runs);
/* The places in a variable, with those guesses where its source does not rule them out. */
struct kiln_pointer_runs kiln_pointers_in_variable(struct kiln_job *job, LLVMValueRef variable);
/* The places in a kernel's parameter that is passed as bytes. */
struct kiln_pointer_runs kiln_pointers_in_param(struct kiln_job *job, LLVMValueRef kernel, unsigned index);
/* Adds the places in an initialiser that hold an address as an integer. */
void kiln_find_cast_pointers(struct kiln_job *job, LLVMValueRef constant, uint64_t offset,
                             struct kiln_pointer_runs *runs);

#endif
