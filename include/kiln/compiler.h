/** @file
 * Compiles C or OpenCL C text to a module while the program runs. Link with `-lkiln-compiler`.
 *
 * Results are cached on disk. On a miss the library runs kilncc; on a hit it starts no process.
 * Every function may be called from any thread.
 */
#ifndef KILN_COMPILER_H
#define KILN_COMPILER_H

#include <kiln/runtime.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The language of a source text. */
typedef enum kiln_language {
    KILN_LANGUAGE_C,      /**< C, as kilncc takes it. The text includes `<kiln/kernel.h>` itself. */
    KILN_LANGUAGE_OPENCL, /**< OpenCL C 1.2. */
} kiln_language;

/** LLVM IR, as bitcode or as text. */
typedef struct kiln_ir {
    const void *bytes; /**< Its contents. */
    size_t size;       /**< In bytes. */
} kiln_ir;

/** How to compile. All zero gives the defaults. */
typedef struct kiln_compile_options {
    /** The file name for diagnostics. `#include "..."` also looks in its folder. */
    const char *name;
    /** The language of the source. */
    kiln_language language;
    /** Options for kilncc, such as `-DN=4` or `-ffast-math`: one word each, and NULL after the last. */
    const char *const *flags;
    /** IR whose functions the kernels may call. They are inlined like any others. */
    const kiln_ir *ir;
    /** The number of items at `ir`. */
    size_t ir_count;
    /** If not NULL, receives the compiler's errors and warnings, or NULL if there are none. Pass the text to
     * `free`. */
    char **log;
    /** If not NULL, receives 1 if the module came from the cache, and otherwise 0. */
    int *cached;
} kiln_compile_options;

/** @cond */
KILN_API kiln_module *kiln_compile_sized(kiln_device *device, const char *source,
                                         const kiln_compile_options *options, size_t options_size);
/** @endcond */

/** Compiles `source` and loads it on `device`. `options` may be NULL.
 * @return The module, or NULL. After #KILN_COMPILE_ERROR, kiln_last_error() holds the diagnostics. */
static inline kiln_module *kiln_compile(kiln_device *device, const char *source,
                                        const kiln_compile_options *options) {
    return kiln_compile_sized(device, source, options, sizeof *options);
}

#ifdef __cplusplus
}
#endif

#endif
