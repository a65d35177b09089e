/* Which memory each pointer of a module points into: the analysis behind kiln_lower_address_spaces. */
#ifndef KILN_ANALYSIS_SPACES_H
#define KILN_ANALYSIS_SPACES_H

#include "ir/kernel.h"

/* A node is a pointer-typed instruction or parameter, a variable, a function (for what it returns), an
 * operation in which two pointers meet, or a function's memory (for pointers that are stored or become
 * integers). */
struct kiln_spaces {
    struct kiln_job *job;
    struct kiln_map sources;  /* node -> the set of spaces that may reach it */
    struct kiln_map memories; /* function -> its memory's node */
    struct kiln_map constant; /* the variables that are in constant memory */
};

/* Needs instructions to use variables directly, not through constant expressions. */
struct kiln_spaces kiln_infer_spaces(struct kiln_job *job);

enum kiln_space kiln_space_of_node(const struct kiln_spaces *spaces, const void *node);
/* For a generic node. SPACE_GENERIC says that it comes from outside the module, and may point anywhere. */
bool kiln_may_point_into(const struct kiln_spaces *spaces, const void *node, enum kiln_space space);
const void *kiln_memory_node(const struct kiln_spaces *spaces, LLVMValueRef fn);
/* The node with whose space this pointer operand must agree, or NULL if any space will do. */
const void *kiln_sink_of(const struct kiln_spaces *spaces, LLVMValueRef inst, unsigned operand);

#endif
