/* The CPU's va_list. clang has expanded each va_arg for it, so a caller must lay its arguments out to match.
 * Each CPU's folder defines these functions. */
#ifndef KILN_CPU_VARIADIC_H
#define KILN_CPU_VARIADIC_H

#include "ir/ir.h"

struct kiln_list_member {
    uint64_t offset, value;
    unsigned bits; /* 0 for a pointer, whose value is an offset in the same memory */
};

/* One piece of memory, which starts with the va_list as va_start leaves it. */
struct kiln_variadic_call {
    uint64_t size;
    unsigned align;
    uint64_t *offsets; /* of each argument of the call that has no name; an integer has room for 64 bits */
    struct KILN_LIST(struct kiln_list_member) list;
};

struct kiln_variadic_call kiln_plan_variadic_call(struct kiln_job *job, LLVMValueRef call, unsigned named);
unsigned kiln_va_list_size(void);

#endif
