/* Move the compiler's errors from the generated code to the text that the user wrote. */
#include <stdlib.h>
#include <string.h>

#include "formula.h"

enum { MAX_SHOWN = 10 };

static size_t written_offset(const struct program *program, unsigned long line, unsigned long column) {
    const char *at = program->text;
    for (const char *end; line > 1 && (end = strpbrk(at, "\r\n")); line--)
        at = end + 1 + starts_with(end, "\r\n");
    size_t generated = at - program->text + column - 1,
           offset = program->origin_count ? program->origins[0].written : 0;
    for (size_t i = 0; i < program->origin_count && program->origins[i].generated <= generated; i++) {
        const struct origin *origin = &program->origins[i];
        size_t within = generated - origin->generated;
        offset = origin->written + (within < origin->len ? within : origin->len);
    }
    return offset;
}

static const char *explain_unknown(const struct pattern *pattern, const char *name) {
    struct keyword elsewhere = find_keyword(name, MAX_CHEMICALS);
    struct suggestion suggestion = {.word = name};
    if (pattern->grid.mesh && find_keyword(name, pattern->grid.chemicals).kind)
        return text_of(
            "'%s' means something only on a grid; on a mesh, a formula sees its neighbours through "
            "laplacian_a",
            name);
    if (pattern->kind == RULE_FORMULA && elsewhere.kind > KEY_CHEMICAL)
        return text_of("'%s' needs chemical %s, and the pattern has only %u", name,
                       chemical_name(elsewhere.chemical), pattern->grid.chemicals);
    suggest_keyword(&suggestion, pattern);
    return text_of("unknown name '%s'%s", name,
                   suggestion.best ? did_you_mean(&suggestion)
                                   : text_of("; to make it a parameter, give --set %s=VALUE", name));
}

/* A parameter that has no value, but that C takes for a function of <math.h>. */
static const char *library_name_in(const struct pattern *pattern) {
    struct tokens tokens = split_tokens(&pattern->code);
    for (size_t i = 1; i <= tokens.count; i++)
        if (is_one_of(tokens.at[i].text, "gamma j0 j1 y0 y1") && !find_parameter(pattern, tokens.at[i].text))
            return tokens.at[i].text;
    return NULL;
}

/* Mistakes that come from mathematics, or from not knowing of the blocks of four. Else NULL. */
static const char *explain_habit(const char *message, const char *at) {
    bool integers = strstr(message, " 'int' values)") || strstr(message, " 'long' values)");
    bool reals = strstr(message, " 'float' values)") || strstr(message, " 'double' values)");
    if ((*at == '^' && starts_with(message, "invalid operands")) ||
        starts_with(message, "indirection requires"))
        return "C has no operator for powers; write pow(a, 2) or a * a";
    if (integers && reals)
        return "vectors of integers and of reals do not mix, and a comparison gives integers; write "
               "'a > b ? 1.0f : 0.0f' for a number that is 1 or 0";
    if (integers && starts_with(message, "statement requires expression of scalar type"))
        return "this formula runs on four cells at once, so it cannot branch on their values; write "
               "'a > b ? p : q'";
    return NULL;
}

/* Clang's words, but for those that speak of the generated code. */
static const char *explain(const struct pattern *pattern, const char *message, size_t offset) {
    const char *quote = strchr(message, '\'');
    const char *name = quote ? text_of("%.*s", (int)strcspn(quote + 1, "'"), quote + 1) : "";
    /* A builtin checks its arguments so, and says what is wrong last. */
    if (starts_with(message, "static assertion failed") && strstr(message, ": "))
        return strstr(message, "': ") ? strstr(message, "': ") + 3 : strstr(message, ": ") + 2;
    if (pattern->kind == RULE_KERNEL)
        return message;
    const char *habit = explain_habit(message, pattern->code.text + offset);
    if (habit)
        return habit;
    if (strstr(message, "'double (double)'") && library_name_in(pattern))
        return explain_unknown(pattern, library_name_in(pattern));
    if (starts_with(message, "use of undeclared identifier"))
        return explain_unknown(pattern, name);
    bool ours = keyword_of(pattern, name).kind || find_parameter(pattern, name);
    if (ours && starts_with(message, "cannot assign to variable"))
        return text_of(
            "'%s' cannot be changed; a formula may assign only to chemicals, deltas and its own variables",
            name);
    if (ours && starts_with(message, "redefinition of"))
        return text_of("'%s' is already a %s; give this variable another name", name,
                       find_parameter(pattern, name) ? "parameter" : "keyword");
    return message;
}

/* Reads "rule:LINE:COLUMN: " and returns what follows, or NULL. */
static const char *read_place(const struct program *program, const char *line, size_t *offset) {
    char *end;
    if (!starts_with(line, GENERATED_NAME ":"))
        return NULL;
    unsigned long row = strtoul(line + strlen(GENERATED_NAME ":"), &end, 10),
                  column = *end == ':' ? strtoul(end + 1, &end, 10) : 0;
    *offset = written_offset(program, row, column ? column : 1);
    return starts_with(end, ": ") ? end + 2 : NULL;
}

static bool starts_call(const char *at) {
    size_t name = strspn(at, "abcdefghijklmnopqrstuvwxyz0123456789_");
    return name && at[name + strspn(at + name, " ")] == '(';
}

void fail_with_log(const struct pattern *pattern, const struct program *program, const char *log) {
    size_t shown = 0, offset, previous = SIZE_MAX;
    char *rest = text_of("%s", log);
    for (const char *line; shown < MAX_SHOWN && (line = strsep(&rest, "\n"));) {
        const char *message = read_place(program, line, &offset);
        /* A mistake inside a builtin's macro is reported many times over, all at one place. */
        if (!message || !starts_with(message, "error: ") || offset == previous)
            continue;
        /* A mistake in a builtin's argument upsets the rest of its macro too. */
        if (shown && starts_call(pattern->code.text + offset))
            continue;
        report_in(&pattern->code, offset, "%s", explain(pattern, message + strlen("error: "), offset));
        previous = offset;
        shown++;
    }
    if (!shown)
        fail("%s", log);
    exit(1);
}
