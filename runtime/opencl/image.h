/* What a SPIR-V image needs of a driver, and the changes that make it fit one. */
#ifndef KILN_RUNTIME_OPENCL_IMAGE_H
#define KILN_RUNTIME_OPENCL_IMAGE_H

#include "runtime/base/spirv.h"

/* What OpenCL leaves optional. */
enum need { NEEDS_DOUBLE = 1, NEEDS_LONG_ATOMICS = 2, NEEDS_GLOBAL_VARIABLES = 4 };

/* Of a function, with all that it calls. */
struct demands {
    unsigned needs;
    bool has_barrier, has_variables;
    size_t private_bytes; /* of its variables */
    size_t carried_bytes; /* of the values that it keeps across barriers */
};

struct survey {
    struct spirv module;
    struct usage *usage; /* of each id */
    uint32_t *reached;   /* the functions of the latest survey_demands */
    size_t reached_count;
};

/* A module in the making. After a failure it takes no more words, so one check at the end will do. */
struct words {
    uint32_t *at;
    size_t count, room;
    kiln_status status;
};

/* ---- survey.c ---- */

/* The survey points into the bytes. survey_end follows, even after a failure. */
kiln_status survey_begin(struct survey *survey, const void *bytes, size_t size);
void survey_end(struct survey *survey);
struct demands survey_demands(struct survey *survey, uint32_t function);
/* What the definition of one id needs. */
unsigned survey_needs(const struct survey *survey, uint32_t id);
/* The function that holds the definition of an id, or 0. */
uint32_t survey_home(const struct survey *survey, uint32_t id);

/* ---- words.c ---- */

void words_append(struct words *words, const void *from, size_t count);
#define WORDS_PUT(words, opcode, ...)                                \
    words_put(words, opcode, (const uint32_t[]){0, __VA_ARGS__} + 1, \
              COUNT(((const uint32_t[]){0, __VA_ARGS__})) - 1)
void words_put(struct words *words, unsigned opcode, const uint32_t *operands, size_t count);

/* ---- subset.c ---- */

/* Writes a module with the kernel of that name, or for NULL with each one that has none of these needs. */
kiln_status write_subset(struct survey *survey, const char *name, unsigned without, struct words *out);

/* ---- rewrite.c ---- */

enum rewrite { REWRITE_NOTHING, REWRITE_FOR_POCL, REWRITE_FOR_INTEL_CPU, REWRITE_FOR_MESA };

/* Writes the module in a form that the driver compiles correctly. */
kiln_status write_rewritten(struct survey *survey, enum rewrite rewrite, struct words *out);

#endif
