/* Where a type keeps pointers, as evenly spaced runs, so that a large array takes little to describe.
 *   [100 x {ptr, i32}]  ->  {offset 0, count 100, stride 16}
 */
#include <stdlib.h>
#include <string.h>

#include "analysis/variable_list.h"
#include "cpu/calls.h"
#include "support/source_tags.h"

enum { WORD = sizeof(void *) };

/* IR shows a union as one of its members and some padding, and linking may give it the name of any struct like
 * that. An initialiser that sets another member has a type without a name. */
static bool may_be_union(struct kiln_job *job, LLVMTypeRef type) {
    if (LLVMIsLiteralStruct(type))
        return !LLVMIsPackedStruct(type);
    unsigned count = kiln_member_count(type);
    LLVMTypeRef last = count == 2 ? kiln_member_type(type, 1) : NULL;
    bool is_padded = last && LLVMGetTypeKind(last) == LLVMArrayTypeKind &&
                     LLVMGetElementType(last) == kiln_int_type(job, 8);
    return (count == 1 || is_padded) &&
           (kiln_align_of(job, type) >= WORD || (LLVMIsPackedStruct(type) && kiln_is_union(type)));
}

static void find_in_struct(struct kiln_job *job, LLVMTypeRef type, bool guesses,
                           struct kiln_pointer_runs *runs) {
    bool is_union = guesses && kiln_is_union(type) && may_be_union(job, type);
    for (unsigned i = 0; !is_union && i < kiln_member_count(type); i++) {
        size_t first = runs->len;
        kiln_find_pointers(job, kiln_member_type(type, i), guesses, runs);
        for (size_t k = first; k < runs->len; k++)
            runs->at[k].offset += kiln_member_offset(job, type, i);
    }
    uint64_t words = guesses && may_be_union(job, type) ? kiln_size_of(job, type) / WORD : 0;
    if (words)
        kiln_push(job->arena, runs, (struct kiln_pointer_run){0, words, WORD, .flags = KILN_POINTER_MAYBE});
}

static void repeat(struct kiln_job *job, struct kiln_pointer_runs inner, uint64_t count, uint64_t stride,
                   struct kiln_pointer_runs *runs) {
    kiln_each(run, inner) {
        if (run.count * run.stride == stride) {
            run.count *= count;
            kiln_push(job->arena, runs, run);
            continue;
        }
        /* One run goes along the longer of the two dimensions, and is repeated along the other. */
        bool crosses = count >= run.count;
        uint64_t copies = crosses ? run.count : count, step = crosses ? run.stride : stride;
        run.count = crosses ? count : run.count;
        run.stride = crosses ? stride : run.stride;
        for (uint64_t i = 0; i < copies; i++, run.offset += step)
            kiln_push(job->arena, runs, run);
    }
}

static void find_in_array(struct kiln_job *job, LLVMTypeRef type, bool guesses,
                          struct kiln_pointer_runs *runs) {
    struct kiln_pointer_runs inner = {0};
    if (LLVMGetArrayLength2(type))
        kiln_find_pointers(job, LLVMGetElementType(type), guesses, &inner);
    repeat(job, inner, LLVMGetArrayLength2(type), kiln_size_of(job, LLVMGetElementType(type)), runs);
}

void kiln_find_pointers(struct kiln_job *job, LLVMTypeRef type, bool guesses,
                        struct kiln_pointer_runs *runs) {
    if (LLVMGetTypeKind(type) == LLVMPointerTypeKind)
        kiln_push(job->arena, runs, (struct kiln_pointer_run){.count = 1, .stride = WORD});
    else if (LLVMGetTypeKind(type) == LLVMStructTypeKind)
        find_in_struct(job, type, guesses, runs);
    else if (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
        find_in_array(job, type, guesses, runs);
}

/* Whether a variable, or a kernel's parameters, need the guesses. One makes the program pay for an address map. */
static bool may_have_union_pointers(struct kiln_job *job, LLVMValueRef holder) {
    if (LLVMIsAFunction(holder))
        return !kiln_tag(holder, KILN_FUNCTION_INDEX, KILN_TAG_NO_UNION_POINTERS);
    if (LLVMIsGlobalConstant(holder) && !LLVMIsDeclaration(holder))
        return false; /* the initialiser's type shows the members that are in use */
    return !kiln_variable_tag(job, holder, KILN_TAG_NO_UNION_POINTERS);
}

static void read_steps(struct kiln_job *job, uint64_t offset, char *steps, struct kiln_pointer_runs *runs) {
    if (*steps != '[') {
        kiln_push(job->arena, runs, (struct kiln_pointer_run){offset, 1, WORD, .flags = KILN_POINTER_MAYBE});
        return;
    }
    uint64_t count = strtoull(steps + 1, &steps, 10), stride = strtoull(steps, &steps, 10);
    struct kiln_pointer_runs inner = {0};
    read_steps(job, offset, steps + 1, &inner);
    repeat(job, inner, count, stride, runs);
}

/* No guess from the type finds those of KILN_TAG_PACKED_POINTERS for certain. */
static void add_packed(struct kiln_job *job, const char *tag, unsigned param,
                       struct kiln_pointer_runs *runs) {
    for (const char *line = tag; line && *line; line = strchr(line, '\n') + 1) {
        char *rest;
        uint64_t index = strtoull(line, &rest, 10), offset = strtoull(rest, &rest, 10);
        if (index == param)
            read_steps(job, offset, rest, runs);
    }
}

struct kiln_pointer_runs kiln_pointers_in_variable(struct kiln_job *job, LLVMValueRef variable) {
    struct kiln_pointer_runs runs = {0};
    kiln_find_pointers(job, LLVMGlobalGetValueType(variable), may_have_union_pointers(job, variable), &runs);
    add_packed(job, kiln_variable_tag(job, variable, KILN_TAG_PACKED_POINTERS), 0, &runs);
    return runs;
}

struct kiln_pointer_runs kiln_pointers_in_param(struct kiln_job *job, LLVMValueRef kernel, unsigned index) {
    struct kiln_pointer_runs runs = {0};
    if (!kiln_byval_type(kernel, index))
        return runs;
    kiln_find_pointers(job, kiln_byval_type(kernel, index), may_have_union_pointers(job, kernel), &runs);
    add_packed(job, kiln_tag(kernel, KILN_FUNCTION_INDEX, KILN_TAG_PACKED_POINTERS), index, &runs);
    return runs;
}

void kiln_find_cast_pointers(struct kiln_job *job, LLVMValueRef constant, uint64_t offset,
                             struct kiln_pointer_runs *runs) {
    LLVMTypeRef type = LLVMTypeOf(constant);
    if (LLVMIsAConstantExpr(constant) && type == kiln_int_type(job, 64))
        kiln_push(job->arena, runs, (struct kiln_pointer_run){offset, 1, .stride = WORD});
    if (LLVMIsAConstantStruct(constant) || LLVMIsAConstantArray(constant))
        for (unsigned i = 0; i < kiln_member_count(type); i++)
            kiln_find_cast_pointers(job, LLVMGetOperand(constant, i),
                                    offset + kiln_member_offset(job, type, i), runs);
}
