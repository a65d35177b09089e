/** @file
 * What the compiler leaves in a program for kiln_map(). Programs do not use it themselves.
 */
#ifndef KILN_TENSOR_FUNCTION_H
#define KILN_TENSOR_FUNCTION_H

#include <stdint.h>

/** @cond */
/* Programs hold these two structs, so their layout is a stored format. The compiler fills them in. */
typedef struct kiln_function {
    void (*address)(void);  /* tells the compiler which function is meant */
    const char *parameters; /* a letter for each: the first letter plus its kiln_dtype */
    const char *symbol;
    const struct kiln_function_code *code;
} kiln_function;
#define KILN_FIRST_PARAMETER_LETTER_ 'a'

struct kiln_function_code {
    uint64_t version;
    const void *bitcode;
    uint64_t size, checksum;
};
#define KILN_FUNCTION_CODE_VERSION_ 1
/** @endcond */

#endif
