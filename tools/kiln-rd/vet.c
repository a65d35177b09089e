/* Keep a stranger's code to OpenCL's builtins and its own functions. This does not confine it: a rule can
 * still index memory freely. A call that slips past under another name has no device definition. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "formula.h"

static const char *const builtins[] = {
#include "builtin-names.inc"
};

static const char *const work_item_functions[] = {
    "get_global_id",  "get_global_size", "get_local_id",      "get_local_size", "get_group_id",
    "get_num_groups", "get_work_dim",    "get_global_offset", "barrier",        "mem_fence",
    "read_mem_fence", "write_mem_fence", "wait_group_events", "prefetch"};

static const char syntax[] = "if else for while do switch case return sizeof defined elif vec_step";
static const char attributes[] =
    "__attribute__ reqd_work_group_size work_group_size_hint vec_type_hint aligned";
static const char qualifiers[] = "__kernel __global __local __constant __private __const __restrict __inline "
                                 "__const__ __restrict__ __inline__ __attribute__ __OPENCL_VERSION__ "
                                 "__OPENCL_C_VERSION__ __ENDIAN_LITTLE__ __FAST_RELAXED_MATH__";
static const char directives[] = "define undef if ifdef ifndef elif else endif error warning";

void suggest_function(struct suggestion *suggestion) {
    for (size_t i = 0; i < COUNT(builtins); i++)
        consider(suggestion, builtins[i]);
}

static bool is_builtin(const char *name, enum rule_kind kind) {
    for (size_t i = 0; i < COUNT(builtins); i++)
        if (is(name, builtins[i]))
            return true;
    for (size_t i = 0; i < (kind == RULE_KERNEL ? COUNT(work_item_functions) : 2); i++)
        if (is(name, work_item_functions[i]))
            return true;
    if (kind == RULE_KERNEL && (starts_with(name, "atomic_") || starts_with(name, "atom_") ||
                                starts_with(name, "async_work_group_") || is_one_of(name, attributes)))
        return true;
    return is_one_of(name, syntax);
}

static int compare_names(const void *a, const void *b) {
    return strcmp(a, b);
}

/* The names of the code's own functions and macros, and of the macros' parameters, as a search tree. */
static void *defined_names(struct tokens tokens) {
    void *names = NULL;
    for (size_t i = 1; i <= tokens.count; i++) {
        const struct token *token = &tokens.at[i];
        size_t close = is(token[1].text, "(") ? token[1].partner : 0;
        bool is_macro = is(token[-1].text, "define");
        if (is_macro || (close && is(tokens.at[close + 1].text, "{")))
            tsearch(token->text, &names, compare_names);
        for (size_t p = i + 2;
             is_macro && token[1].offset == token->offset + strlen(token->text) && p < close; p++)
            tsearch(tokens.at[p].text, &names, compare_names);
    }
    return names;
}

static void vet_directive(const struct source *source, const struct token *hash) {
    if (!hash->starts_line || is(hash->text, "##"))
        FAIL_IN(source, hash->offset, "a pattern's macros cannot use %s", hash->text);
    bool harmless_pragma =
        is(hash[1].text, "pragma") && is_one_of(hash[2].text, "OPENCL STDC unroll nounroll");
    if (!hash[1].starts_line && !is_one_of(hash[1].text, directives) && !harmless_pragma)
        FAIL_IN(source, hash->offset, "a pattern's code cannot use #%s", hash[1].text);
}

static void vet_word(const struct pattern *pattern, const struct token *word, void *const *defined) {
    const char *name = word->text;
    /* C reserves names like _W1 too, but kernels that Ready wrote have them. */
    bool reserved = starts_with(name, "__");
    if (strncasecmp(name, "kiln_", 5) == 0 || is(name, "asm") ||
        (reserved && !is_one_of(name, pattern->kind == RULE_KERNEL ? qualifiers : FORMULA_SPACES)))
        FAIL_IN(&pattern->code, word->offset, "a pattern's code cannot use '%s'", name);
    if (pattern->kind != RULE_KERNEL && is(name, "return"))
        FAIL_IN(&pattern->code, word->offset,
                "a formula cannot return, as the cell would not be stored; use 'if' instead");
    if (!is(word[1].text, "(") || is_builtin(name, pattern->kind) || tfind(name, defined, compare_names))
        return;
    struct suggestion suggestion = {.word = name};
    suggest_function(&suggestion);
    const char *joined = text_of("%s_%s", name, word[1].partner ? word[2].text : "");
    if (pattern->kind != RULE_KERNEL && keyword_of(pattern, joined).kind)
        FAIL_IN(&pattern->code, word->offset, "'%s' is not a function; did you mean '%s'?", name, joined);
    if (keyword_of(pattern, name).kind || find_parameter(pattern, name))
        FAIL_IN(&pattern->code, word[1].offset, "'%s' is not a function; is a '*' missing?", name);
    FAIL_IN(&pattern->code, word->offset,
            "'%s' is not one of OpenCL's builtin functions, which are all that a pattern may call%s", name,
            did_you_mean(&suggestion));
}

/* Ready's kernels wrap an index with "& (X - 1)". That is the rule's own code, so it cannot be mended here. */
static void warn_of_masks(const struct pattern *pattern, struct tokens tokens) {
    bool powers_of_two = true;
    for (int d = 0; d < 3; d++)
        powers_of_two &= __builtin_popcountl(pattern->grid.size[d] / pattern->block[d]) == 1;
    for (size_t i = 1; i < tokens.count && !powers_of_two; i++) {
        const struct token *token = &tokens.at[i];
        if (is(token->text, "&") && token[1].partner == i + 5 && is(token[3].text, "-") &&
            is(token[4].text, "1")) {
            warn("the kernel has '& (%s - 1)', which wraps an index only if the size is a power of two",
                 token[2].text);
            return;
        }
    }
}

void vet(const struct pattern *pattern, struct tokens tokens) {
    if (pattern->kind == RULE_KERNEL)
        warn_of_masks(pattern, tokens);
    void *defined = defined_names(tokens);
    for (size_t i = 1; i <= tokens.count; i++) {
        const struct token *token = &tokens.at[i];
        if (*token->text == '#')
            vet_directive(&pattern->code, token);
        else if (token->kind == TOKEN_WORD)
            vet_word(pattern, token, &defined);
        /* A formula stands inside a function, which a stray bracket could close. */
        else if (pattern->kind != RULE_KERNEL && strchr("([{}])", *token->text) && !token->partner)
            FAIL_IN(&pattern->code, token->offset, "this '%s' has no partner", token->text);
    }
}
