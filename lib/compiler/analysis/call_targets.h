/* Which functions a call through a pointer may reach. docs/internals/function-pointers.md explains the whole. */
#ifndef KILN_ANALYSIS_CALL_TARGETS_H
#define KILN_ANALYSIS_CALL_TARGETS_H

#include "analysis/points_to.h"

/* A kernel calls this with the functions that it may call through pointers, so that it reaches them. */
#define KILN_MAY_CALL "kiln_may_call"
/* On a function: the host and device code may hand its address to each other. */
#define KILN_TAG_EXPOSED "kiln.exposed"
/* On a function: the program may mean to cast it, as no call has its type, or it is taken beside a launch. */
#define KILN_TAG_CAST "kiln.cast"

/* The mark of a call that goes, or once went, through a pointer. It lasts until kiln-defer-refusals. */
void kiln_mark_indirect(struct kiln_job *job, LLVMValueRef call, bool is_indirect);
bool kiln_is_marked_indirect(struct kiln_job *job, LLVMValueRef inst);

enum kiln_fit {
    FIT_NONE,
    FIT_REGISTERS, /* the function finds what it needs where the CPU passes it */
    FIT_TYPE,      /* it has the call's type, apart from a missing prototype or a result of void */
};
/* Unless it is NULL, `sources` gets the number of the argument for each of the function's parameters. */
enum kiln_fit kiln_fit_of(struct kiln_job *job, LLVMValueRef call, LLVMValueRef fn, unsigned *sources);
/* Whether two calls fit the same functions, and pass their arguments alike. */
bool kiln_calls_alike(LLVMValueRef a, LLVMValueRef b);

/* The functions and variables that hold the function's address, other than to call it. */
struct kiln_values kiln_takers_of(struct kiln_job *job, LLVMValueRef fn);
struct kiln_values kiln_taken_functions(struct kiln_job *job);

struct kiln_call_site {
    LLVMValueRef call;
    struct kiln_values targets; /* in the module's order */
    bool is_open;               /* the pointer may come from the host, or from memory that it can write */
};
struct kiln_call_sites KILN_LIST(struct kiln_call_site);

/* Analyses device code, of which the host may know the `exposed` functions. */
struct kiln_points_to *kiln_analyse_device_pointers(struct kiln_job *job, struct kiln_values exposed);
/* An open call may reach each exposed function that fits it. */
struct kiln_call_sites kiln_find_call_sites(struct kiln_job *job, struct kiln_points_to *analysis,
                                            struct kiln_values exposed);
/* The functions whose address the instruction may compare with a value that the analysis cannot trace. */
struct kiln_values kiln_compared_functions(struct kiln_job *job, struct kiln_points_to *analysis,
                                           LLVMValueRef inst);

#endif
