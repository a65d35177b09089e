/* What the IR records about kernels and their data, once kiln-mark-kernels has run.
 *
 *   define void @k(...) "kiln.kernel"="<id>" "kiln.reqd"="8,8,1" "kiln.hint"="64,1,1" "kiln.vec"="float4"
 *   @tile = internal global [64 x float] undef, section "kiln.shared"
 *
 * Objects keep IR in this form, so these names are part of their format. */
#ifndef KILN_IR_KERNEL_H
#define KILN_IR_KERNEL_H

#include "ir/ir.h"
#include <kiln/abi/bundle.h>

#define KILN_TAG_KERNEL "kiln.kernel"
#define KILN_TAG_REQD "kiln.reqd"
#define KILN_TAG_HINT "kiln.hint"
#define KILN_TAG_VEC "kiln.vec"
#define KILN_TAG_DEBUG "kiln.debug" /* built with -O0 -g: host code must stay easy to step through */
#define KILN_TAG_LOG "kiln.log"     /* the log follows its C parameters; not in objects */
#define KILN_TAG_FLAGS "kiln.flags" /* the kiln_kernel_flag bits that all targets share; not in objects */
#define KILN_TAG_LOCAL "kiln.local" /* on a parameter: OpenCL C's local pointer */
/* On a pointer parameter: it may lie outside any allocation, so the runtime and the drivers take it for a number. */
#define KILN_TAG_NUMBER "kiln.number"
/* "file:line" of the mark, for IR without source lines. */
#define KILN_TAG_PLACE "kiln.place"
/* On a static variable or function: the symbol by which device code in the same program can reach it. */
#define KILN_TAG_SYMBOL "kiln.symbol"
/* On a variable or function: its number in the program's table of variables; not in objects. */
#define KILN_TAG_LISTED "kiln.listed"
/* On a variable that kiln-freeze-tables had to leave: how it may be written. */
#define KILN_TAG_CHANGE "kiln.change"
/* The name of each kiln_variable (<kiln/abi/program.h>) starts with this. */
#define KILN_VARIABLE_RECORD "kiln.variable"

/* On a kernel that stands for a function of kiln_map: the name of its kiln_function. */
#define KILN_TAG_FUNCTION "kiln.function"

/* What the kernel of a device variable calls, with that variable, until kiln-bind-variables. */
#define KILN_ACCESS_BODY "kiln_access_variable"
/* On a function that stays a call: a library's slow path, or a merged cycle. */
#define KILN_TAG_APART "kiln.apart"
/* On a function of a large program (plan_inlining.c), where build time counts for as much as speed. */
#define KILN_TAG_LARGE "kiln.large"
/* On a kernel: it may have barriers in a merged cycle, where the conditions that lead to them are out of sight. */
#define KILN_TAG_MERGED "kiln.merged"
/* On a kernel: its work-items may wait at different barriers on purpose, and those count as one. */
#define KILN_TAG_ANY_BARRIER "kiln.any-barrier"
/* On a variable of OpenMP's `declare target`: "link", or nothing. */
#define KILN_TAG_DECLARED "kiln.declared"
/* On a function: the target whose IR it came as, if not the host's. */
#define KILN_TAG_SOURCE "kiln.source"
#define KILN_SOURCE_HOST "host" /* for OpenCL C that was compiled for the host */
/* On a function: its kernel asks for the target, so on the host it may hold what only a CPU can run. */
#define KILN_TAG_NATIVE "kiln.native"
/* What glibc's errno macro calls. */
#define KILN_ERRNO_FUNCTION "__errno_location"
/* On a function that an optimiser has been through before Kiln. */
#define KILN_TAG_OPTIMISED "kiln.optimised"
#define KILN_UNOPTIMISED_ADVICE \
    "give Kiln the source, or IR that clang wrote with -Xclang -disable-llvm-passes"

bool kiln_is_kernel(LLVMValueRef fn);
void kiln_mark_kernel(LLVMValueRef fn);
struct kiln_values kiln_kernels(struct kiln_job *job); /* the defined ones, in the module's order */

uint32_t kiln_kernel_flags(LLVMValueRef kernel); /* reads KILN_TAG_FLAGS */
void kiln_add_kernel_flags(struct kiln_job *job, LLVMValueRef kernel, uint32_t flags);

/* Reads KILN_TAG_REQD or KILN_TAG_HINT. False, with zeros, if the kernel has none. */
bool kiln_group_size(LLVMValueRef kernel, const char *tag, uint32_t size[3]);

/* SPACE_SHARED or SPACE_CONSTANT if the variable is marked so, else SPACE_GLOBAL. */
enum kiln_space kiln_marked_space(LLVMValueRef global);
/* Whether it has any mark. One without is the host's. */
bool kiln_is_device_variable(LLVMValueRef global);
/* Whether it defines a device variable that the host may write. */
bool kiln_is_writable_variable(LLVMValueRef global);
bool kiln_is_variable(LLVMValueRef value);
bool kiln_is_shared_variable(LLVMValueRef value);
/* Whether it is a string, or another constant whose address means nothing and that holds none. */
bool kiln_is_literal(LLVMValueRef value);
/* Whether it is a shared variable with an initialiser, which kiln-check refuses. */
bool kiln_is_initialised_shared(LLVMValueRef global);
void kiln_mark_space(LLVMValueRef global, enum kiln_space space);
/* The space that "kiln.shared", "kiln.constant" or "kiln.global" names, else SPACE_COUNT. */
enum kiln_space kiln_space_of_mark(const char *mark);
/* The static shared memory that the kernel reaches, each variable padded to its alignment. */
uint64_t kiln_shared_bytes(struct kiln_job *job, LLVMValueRef kernel);

/* How the runtime packs a kernel's arguments. Needs one IR parameter for each C parameter. */
struct kiln_signature {
    struct kiln_param_record *params; /* without names */
    unsigned count;
    uint32_t size;
};
struct kiln_signature kiln_signature_of(struct kiln_job *job, LLVMValueRef kernel);

/* The functions and variables that fn uses, directly or through others. fn comes first. */
struct kiln_values kiln_reached_from(struct kiln_job *job, LLVMValueRef fn);
/* The same from many, without looking into those that pass the test. That may be NULL. */
struct kiln_values kiln_reached_until(struct kiln_job *job, struct kiln_values roots,
                                      bool (*is_end)(LLVMValueRef function_or_variable));
/* The defined functions that the roots call, directly or not, and the roots. Without recursion, each comes after
 * those that it calls. */
struct kiln_values kiln_callees_first(struct kiln_job *job, struct kiln_values roots);
/* Whether the function has any use but to be called. */
bool kiln_is_address_taken(LLVMValueRef fn);

/* The set of the functions and variables from which something that passes the test is reached, with those. */
struct kiln_map kiln_reaching(struct kiln_job *job, bool (*test)(LLVMValueRef function_or_variable));

#endif
