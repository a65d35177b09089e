/* Finds what each function of a SPIR-V module needs of a driver. OpenCL builds a program as a whole, and PoCL
 * does not count private memory, so the driver cannot be asked. */
#include "runtime/opencl/image.h"

#include <stdlib.h>

/* What a driver's own frame and alignment may add to a variable. */
enum { VARIABLE_PADDING = 64 };

struct usage {
    uint32_t home; /* the function that defines it; a function is its own */
    uint32_t step; /* how many barriers stand before its definition */
    uint8_t needs;
    bool is_reached, is_carried;
};

unsigned survey_needs(const struct survey *survey, uint32_t id) {
    return survey->usage[id].needs;
}

uint32_t survey_home(const struct survey *survey, uint32_t id) {
    return survey->usage[id].home;
}

/* The needs of the ids in words [first, end). */
static unsigned needs_of_words(const struct survey *survey, const struct instruction *op, size_t first,
                               size_t end) {
    unsigned needs = 0;
    for (size_t i = first; i < smaller(end, op->length); i++)
        needs |= survey_needs(survey, id_at(&survey->module, op, i));
    return needs;
}

static struct instruction type_of(const struct spirv *module, uint32_t value) {
    struct instruction definition = definition_of(module, value);
    bool is_value = definition.opcode != OP_LABEL && !declares_type(&definition);
    return definition_of(module, is_value ? id_at(module, &definition, 1) : 0);
}

/* A pointer to private memory has the size of what it leads to. */
static size_t size_of_value(const struct spirv *module, uint32_t value) {
    struct instruction type = type_of(module, value);
    return type.opcode == OP_TYPE_POINTER ? sizeof(void *) : larger(fact_at(module, &type, 1)->size, 1);
}

static bool is_long_atomic(const struct spirv *module, const struct instruction *op) {
    return op->opcode >= OP_ATOMIC_LOAD && op->opcode <= OP_ATOMIC_XOR &&
           size_of_value(module, id_at(module, op, op->opcode == OP_ATOMIC_STORE ? 4 : 2)) ==
               sizeof(uint64_t);
}

/* Numbers must not be taken for ids. The operands that are left out have the type of one that is not. */
static unsigned needs_of_instruction(const struct survey *survey, const struct instruction *op) {
    switch (op->opcode) {
    case OP_TYPE_FLOAT:
        return word(op, 2) == 64 ? NEEDS_DOUBLE : 0;
    case OP_TYPE_VECTOR:
    case OP_TYPE_ARRAY:
        return needs_of_words(survey, op, 2, 3);
    case OP_TYPE_POINTER:
        return needs_of_words(survey, op, 3, 4);
    case OP_TYPE_STRUCT:
    case OP_TYPE_FUNCTION:
    case OP_CONSTANT_COMPOSITE:
    case OP_SPEC_CONSTANT_COMPOSITE:
    case OP_FUNCTION_CALL:
    case OP_PHI:
    case OP_SELECT:
        return needs_of_words(survey, op, 1, op->length);
    case OP_CONSTANT:
    case OP_SPEC_CONSTANT:
        return needs_of_words(survey, op, 1, 2);
    case OP_VARIABLE:
        return needs_of_words(survey, op, 1, 2) | needs_of_words(survey, op, 4, 5) |
               (word(op, 3) == STORAGE_CROSS_WORKGROUP ? NEEDS_GLOBAL_VARIABLES : 0);
    case OP_FUNCTION:
    case OP_SPEC_CONSTANT_OP:
        return needs_of_words(survey, op, 1, 2) | needs_of_words(survey, op, 4, 5);
    case OP_EXT_INST:
        return needs_of_words(survey, op, 1, 2) | needs_of_words(survey, op, 5, 7);
    case OP_STORE:
    case OP_ATOMIC_STORE:
    case OP_RETURN_VALUE:
    case OP_COPY_MEMORY:
    case OP_COPY_MEMORY_SIZED:
        return needs_of_words(survey, op, 1, 3);
    default:
        if (declares_type(op) || !spirv_result(&survey->module, op))
            return 0;
        return needs_of_words(survey, op, 1, 4);
    }
}

static void read_usage(struct survey *survey) {
    uint32_t home = 0, step = 0;
    EACH_INSTRUCTION(op, &survey->module) {
        uint32_t result = spirv_result(&survey->module, &op);
        unsigned needs = needs_of_instruction(survey, &op);
        home = op.opcode == OP_FUNCTION ? result : home;
        step += op.opcode == OP_CONTROL_BARRIER;
        if (result)
            survey->usage[result] = (struct usage){home, step, .needs = needs};
        if (home)
            survey->usage[home].needs |=
                needs | (is_long_atomic(&survey->module, &op) ? NEEDS_LONG_ATOMICS : 0);
    }
}

kiln_status survey_begin(struct survey *survey, const void *bytes, size_t size) {
    *survey = (struct survey){0};
    TRY(spirv_read(&survey->module, bytes, size));
    survey->usage = new_object((survey->module.bound + 1) * sizeof *survey->usage, "reading SPIR-V");
    survey->reached = new_object((survey->module.bound + 1) * sizeof *survey->reached, "reading SPIR-V");
    if (!survey->usage || !survey->reached)
        return KILN_OUT_OF_MEMORY;
    read_usage(survey);
    return KILN_OK;
}

void survey_end(struct survey *survey) {
    free(survey->module.facts);
    free(survey->usage);
    free(survey->reached);
}

static void reach(struct survey *survey, uint32_t function) {
    if (!survey->usage[function].is_reached &&
        definition_of(&survey->module, function).opcode == OP_FUNCTION) {
        survey->usage[function].is_reached = true;
        survey->reached[survey->reached_count++] = function;
    }
}

/* An estimate, as the driver optimises again: phis, and what is used beyond a barrier in the order of the
 * text. A number that looks like such an id only adds to it. */
static void mark_carried(struct survey *survey, const struct instruction *op, uint32_t function,
                         uint32_t step) {
    for (size_t i = 1; i < op->length; i++) {
        struct usage *used = &survey->usage[id_at(&survey->module, op, i)];
        if (used->home == function && (used->step != step || (op->opcode == OP_PHI && i == 2)))
            used->is_carried = true;
    }
}

/* Drivers for CPUs make the collective instructions from barriers. */
static bool is_meeting(unsigned opcode) {
    return opcode == OP_CONTROL_BARRIER || (opcode >= OP_GROUP_ASYNC_COPY && opcode <= OP_GROUP_S_MAX) ||
           (opcode >= OP_GROUP_NON_UNIFORM_ELECT && opcode <= OP_GROUP_NON_UNIFORM_QUAD_SWAP);
}

#define EACH_IN_FUNCTION(op, module, function)                                                  \
    for (struct instruction op = definition_of(module, function); op.opcode != OP_FUNCTION_END; \
         op = next_instruction(module, &op))

static void add_function(struct survey *survey, uint32_t function, struct demands *demands) {
    const struct spirv *module = &survey->module;
    uint32_t step = survey->usage[function].step;
    demands->needs |= survey->usage[function].needs;
    EACH_IN_FUNCTION(op, module, function) {
        if (op.opcode == OP_FUNCTION_CALL)
            reach(survey, id_at(module, &op, 3));
        if (op.opcode == OP_VARIABLE) {
            demands->has_variables = true;
            demands->private_bytes +=
                round_up(fact_at(module, &op, 1)->size,
                         larger(fact_at(module, &op, 2)->asked_align, VARIABLE_PADDING));
        }
        demands->has_barrier |= is_meeting(op.opcode);
        step += op.opcode == OP_CONTROL_BARRIER;
        mark_carried(survey, &op, function, step);
    }
    EACH_IN_FUNCTION(op, module, function) {
        uint32_t result = spirv_result(module, &op);
        if (step != survey->usage[function].step && survey->usage[result].is_carried)
            demands->carried_bytes += size_of_value(module, result);
    }
}

struct demands survey_demands(struct survey *survey, uint32_t function) {
    struct demands demands = {0};
    while (survey->reached_count)
        survey->usage[survey->reached[--survey->reached_count]].is_reached = false;
    reach(survey, function);
    for (size_t i = 0; i < survey->reached_count; i++)
        add_function(survey, survey->reached[i], &demands);
    return demands;
}
