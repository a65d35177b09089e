/* Writes a SPIR-V module with only some of its kernels, and without the types and capabilities that only the
 * others need. A driver refuses a whole module for one capability that it lacks. */
#include "runtime/opencl/image.h"

#include <stdlib.h>

enum { CAPABILITY_FLOAT64 = 10, CAPABILITY_INT64_ATOMICS = 12 };

struct subset {
    const struct survey *survey;
    bool *is_kept; /* for each function */
    unsigned needs;
};

static bool keeps_id(const struct subset *subset, uint32_t id) {
    uint32_t home = survey_home(subset->survey, id);
    return home ? subset->is_kept[home] : !(survey_needs(subset->survey, id) & ~subset->needs);
}

/* For one outside the functions. */
static bool keeps_instruction(const struct subset *subset, const struct instruction *op) {
    const struct spirv *module = &subset->survey->module;
    switch (op->opcode) {
    case OP_CAPABILITY:
        return word(op, 1) == CAPABILITY_FLOAT64         ? subset->needs & NEEDS_DOUBLE
               : word(op, 1) == CAPABILITY_INT64_ATOMICS ? subset->needs & NEEDS_LONG_ATOMICS
                                                         : true;
    case OP_ENTRY_POINT:
        return keeps_id(subset, id_at(module, op, 2));
    case OP_EXECUTION_MODE:
    case OP_NAME:
    case OP_MEMBER_NAME:
    case OP_DECORATE:
    case OP_MEMBER_DECORATE:
    case OP_TYPE_FORWARD_POINTER:
        return keeps_id(subset, id_at(module, op, 1));
    default:
        return keeps_id(subset, spirv_result(module, op));
    }
}

kiln_status write_subset(struct survey *survey, const char *name, unsigned without, struct words *out) {
    const struct spirv *module = &survey->module;
    struct subset subset = {survey, new_object(module->bound + 1, "a module's SPIR-V"), 0};
    if (!subset.is_kept)
        return KILN_OUT_OF_MEMORY;
    EACH_INSTRUCTION(op, module) {
        if (op.opcode != OP_ENTRY_POINT || (name && strcmp(name, string(&op, 3)) != 0))
            continue;
        unsigned needs = survey_demands(survey, id_at(module, &op, 2)).needs;
        if (needs & without)
            continue;
        subset.needs |= needs;
        for (size_t i = 0; i < survey->reached_count; i++)
            subset.is_kept[survey->reached[i]] = true;
    }
    words_append(out, module->all.words, HEADER_WORDS);
    uint32_t function = 0;
    EACH_INSTRUCTION(op, module) {
        function = op.opcode == OP_FUNCTION ? id_at(module, &op, 2) : function;
        if (function ? subset.is_kept[function] : keeps_instruction(&subset, &op))
            words_append(out, op.words, op.length);
    }
    free(subset.is_kept);
    return out->status;
}
