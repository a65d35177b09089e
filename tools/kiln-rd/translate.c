/* A formula is OpenCL C over blocks of four cells. Most cannot tell that from running cell by cell, which
 * is simpler to read and lets each device pick its own width. This decides which, and writes the C. */
#include <ctype.h>
#include <string.h>

#include "formula.h"

#define TEST_OPERATORS "< > <= >= == != ! && ||"
#define TEST_FUNCTIONS                                                                                   \
    "isequal isnotequal isgreater isgreaterequal isless islessequal islessgreater isfinite isinf isnan " \
    "isnormal isordered isunordered signbit"

/* Functions that mix lanes, or that give -1 for a true lane and 1 for a true scalar. */
static const char lane_words[] =
    "select bitselect any all dot cross length distance normalize shuffle shuffle2 sizeof vec_step "
    "index_x index_here X get_global_id get_global_size " TEST_FUNCTIONS;
static const char *const lane_prefixes[] = {"fast_", "vload", "vstore", "convert_", "as_"};

static bool is_vector_type(const char *word) {
    size_t len = strcspn(word, "0123456789");
    return is_one_of(word + len, "2 3 4 8 16") &&
           is_one_of(text_of("%.*s", (int)len, word),
                     "char uchar short ushort int uint long ulong half float double");
}

/* Whether the token opens the operand of a cast to a vector, with one of `words` outside inner brackets. */
static bool opens_cast_with(struct tokens tokens, size_t open, const char *words) {
    const struct token *token = &tokens.at[open];
    if (open < 4 || !is(token->text, "(") || token[-1].partner != open - 3 || !is_vector_type(token[-2].text))
        return false;
    for (size_t i = open + 1; i < token->partner; i++) {
        if (is_one_of(tokens.at[i].text, words))
            return true;
        if (tokens.at[i].partner > i)
            i = tokens.at[i].partner;
    }
    return false;
}

/* OpenCL's (float4)(p, q, r, s), which C would read as just s. */
static bool opens_vector_literal(struct tokens tokens, size_t open) {
    return opens_cast_with(tokens, open, ",");
}

/* OpenCL refuses (float4)(a > b), where C would take the bits of -1 for a NaN. */
static bool opens_cast_of_test(struct tokens tokens, size_t open) {
    return opens_cast_with(tokens, open, TEST_OPERATORS " " TEST_FUNCTIONS) &&
           !opens_cast_with(tokens, open, "? ,") && is_one_of(tokens.at[open - 2].text, "float4 double4");
}

static bool is_lane_word(const struct pattern *pattern, const struct token *token) {
    const char *word = token->text;
    if (find_parameter(pattern, word) && !is(token[1].text, "("))
        return false;
    for (size_t i = 0; i < COUNT(lane_prefixes); i++)
        if (starts_with(word, lane_prefixes[i]) && is(token[1].text, "("))
            return true;
    return is_one_of(word, lane_words) || find_keyword(word, pattern->grid.chemicals).kind == KEY_ARRAY ||
           (is_vector_type(word) && !is_one_of(word, "float4 double4"));
}

bool depends_on_lanes(const struct pattern *pattern, struct tokens tokens) {
    size_t condition_end = 0; /* a statement's condition is a scalar however the formula runs */
    for (size_t i = 1; i <= tokens.count; i++) {
        const struct token *token = &tokens.at[i];
        if (is_one_of(token->text, "if for while switch") && token[1].partner > condition_end)
            condition_end = token[1].partner;
        bool is_test = is_one_of(token->text, TEST_OPERATORS " ?") && i > condition_end;
        if (is_test || is(token->text, ".") || opens_vector_literal(tokens, i) ||
            (token->kind == TOKEN_WORD && is_lane_word(pattern, token)))
            return true;
    }
    return false;
}

static bool is_double_literal(const char *number) {
    bool hex = strpbrk(number, "xX");
    return strpbrk(number, hex ? "pP" : ".eE") && !isalpha((unsigned char)number[strlen(number) - 1]);
}

static const char *translate(const struct pattern *pattern, struct tokens tokens, size_t i,
                             const char *type) {
    const struct token *token = &tokens.at[i];
    bool single = !pattern->grid.is_double, blocks = pattern->block[0] > 1;
    if (is(token->text, "float4") || (is(token->text, "double4") && (single || blocks)) ||
        (is(token->text, "double") && single))
        return type;
    /* Beside a float4 such a number is a float, where beside a float it would make the sum a double. */
    if (token->kind == TOKEN_NUMBER && single && blocks && is_double_literal(token->text))
        return text_of("%sf", token->text);
    if (is_one_of(token->text, "get_global_id get_global_size"))
        return text_of("kiln%s", token->text + strlen("get"));
    size_t open = is(token->text, ")") ? token->partner : i;
    if (opens_vector_literal(tokens, open) && (blocks || !is(tokens.at[open - 2].text, "float4")))
        return open == i ? "{" : "}";
    /* A product keeps a scalar's value, and does not compile for a vector of integers. */
    if (blocks && opens_cast_of_test(tokens, open))
        return open == i ? text_of("((%s)1 * (", type) : "))";
    return token->text;
}

/* The least indentation of the lines that have any text, but for a first line that follows the tag. */
static size_t common_indent(const char *text) {
    size_t least = SIZE_MAX;
    for (const char *line = text; (line = strchr(line, '\n')); line++) {
        size_t indent = strspn(line + 1, " \t");
        if (line[1 + indent] && line[1 + indent] != '\n' && indent < least)
            least = indent;
    }
    return least;
}

/* Copies spaces and comments, and moves each new line to the kernel's indentation. */
static void write_gap(FILE *out, const char *from, const char *to, size_t indent) {
    while (from < to) {
        fputc(*from, out);
        if (*from++ != '\n')
            continue;
        size_t spaces = strspn(from, " \t");
        bool empty = from[spaces] == '\n';
        from += empty || spaces < indent ? spaces : indent;
        fputs(empty ? "" : "    ", out);
    }
}

void write_formula(FILE *out, const struct pattern *pattern, struct tokens tokens, const char *type,
                   struct program *program) {
    const char *text = pattern->code.text, *at = text + strspn(text, " \t\r\n"), *end = text + strlen(text);
    while (end > at && isspace((unsigned char)end[-1]))
        end--;
    size_t indent = common_indent(text);
    fputs("    ", out);
    for (size_t i = 1; i <= tokens.count; i++) {
        const struct token *token = &tokens.at[i];
        write_gap(out, at, text + token->offset, indent);
        APPEND(program->origins, program->origin_count,
               (struct origin){ftello(out), token->offset, strlen(token->text)});
        fputs(translate(pattern, tokens, i, type), out);
        at = text + token->offset + strlen(token->text);
    }
    write_gap(out, at, end, indent);
    fputs("\n", out);
}
