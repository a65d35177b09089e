/* Replaces every value of some types by a list of simpler values, its parts: a struct by its members, a
 * vector by its lanes, a wide integer by its words. Phis, selects and the order of the work are handled
 * here; a pass gives the rules for the rest. */
#ifndef KILN_PASSES_SPIRV_SPLIT_H
#define KILN_PASSES_SPIRV_SPLIT_H

#include "passes/spirv/spirv.h"

struct kiln_splitter {
    struct kiln_job *job;
    const struct kiln_split_rules *rules;
    struct kiln_map parts; /* of each value that has been split */
};

struct kiln_split_rules {
    bool (*splits)(LLVMTypeRef type);
    /* Optional: an instruction that needs rewriting although it touches no type that is split. */
    bool (*also_rewrites)(LLVMValueRef inst);
    /* The parts of a constant or an argument, or of a value that rewrite() builds whole. */
    struct kiln_values (*take_apart)(struct kiln_job *job, LLVMValueRef value);
    /* Builds the result of inst: its parts if its type is split, else one value, or none for a store.
     * False if it has no rule for inst. */
    bool (*rewrite)(struct kiln_splitter *splitter, LLVMValueRef inst, struct kiln_values *result);
};

bool kiln_split(struct kiln_job *job, const struct kiln_split_rules *rules);

/* The parts of an operand of the instruction being rewritten. A value that is not split is its only part. */
struct kiln_values kiln_parts(struct kiln_splitter *splitter, LLVMValueRef value);

/* A list of one value. */
struct kiln_values kiln_only(struct kiln_job *job, LLVMValueRef value);

/* Builds the operation of inst on other operands. It is a cast, a comparison, a select or arithmetic; only a
 * cast needs the type. NULL for any other instruction. */
LLVMValueRef kiln_build_like(struct kiln_job *job, LLVMValueRef inst, const LLVMValueRef *operands,
                             LLVMTypeRef type);

#endif
