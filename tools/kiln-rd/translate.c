/* A formula is OpenCL C over blocks of four cells. Most cannot tell that from running cell by cell, which
 * is simpler to read and lets each device pick its own width. This decides which, and writes the C. */
#include <ctype.h>
#include <stdlib.h>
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
    return is_one_of(word, lane_words) || keyword_of(pattern, word).kind == KEY_ARRAY ||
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

static const char *translate_type(const struct pattern *pattern, const char *word, const char *type) {
    bool single = !pattern->grid.is_double, blocks = pattern->block[0] > 1;
    bool working =
        is(word, "float4") || (is(word, "double4") && (single || blocks)) || (is(word, "double") && single);
    return working ? type : word;
}

const char *name_in_c(const char *name) {
    static const char taken[] = "linux unix typeof GRID_WIDTH GRID_HEIGHT GRID_DEPTH SLICE AT cell_at "
                                "block_at into_grid neighbor_lists slice_starts neighbor_counts";
    return is_one_of(name, taken) ? text_of("%s_", name) : name;
}

struct literal {
    const char *element; /* NULL if this is no literal of a vector */
    unsigned lanes, parts;
};

/* The literal whose operand opens at this token. */
static struct literal literal_at(const struct pattern *pattern, struct tokens tokens, size_t open,
                                 const char *type) {
    if (open > tokens.count || !opens_vector_literal(tokens, open))
        return (struct literal){0};
    const char *vector = translate_type(pattern, tokens.at[open - 2].text, type);
    size_t len = strcspn(vector, "0123456789");
    struct literal literal = {vector[len] ? text_of("%.*s", (int)len, vector) : NULL,
                              (unsigned)strtoul(vector + len, NULL, 10), 1};
    for (size_t i = open + 1; i < tokens.at[open].partner; i++) {
        literal.parts += is(tokens.at[i].text, ",");
        i = tokens.at[i].partner > i ? tokens.at[i].partner : i;
    }
    return literal;
}

/* Only the compiler knows how many lanes each part has, so a literal with too few parts becomes a macro. */
static bool needs_joining(struct literal literal) {
    return literal.element && literal.parts < literal.lanes;
}

static void write_join_macro(FILE *out, unsigned parts) {
    fprintf(out, "#define JOIN_%u(T, n", parts);
    for (unsigned p = 0; p < parts; p++)
        fprintf(out, ", p%u", p);
    fputs(") ({ \\\n", out);
    for (unsigned p = 0; p < parts; p++)
        fprintf(out, "    __auto_type part%1$u_ = (p%1$u); \\\n", p);
    fputs("    _Static_assert(n ==", out);
    for (unsigned p = 0; p < parts; p++)
        fprintf(out, "%s LANES_OF(T, part%u_)", p ? " +" : "", p);
    fputs(", \\\n                   \"the parts of this vector do not add up to \" #n \" values\"); \\\n"
          "    T##n joined_; \\\n    int lane_ = 0; \\\n",
          out);
    for (unsigned p = 0; p < parts; p++)
        fprintf(out,
                "    for (int i_ = 0; i_ < LANES_OF(T, part%1$u_); i_++) \\\n"
                "        joined_[lane_++] = AS_LANES(T, part%1$u_)[i_]; \\\n",
                p);
    fputs("    joined_; \\\n})\n", out);
}

void write_literal_macros(FILE *out, const struct pattern *pattern, struct tokens tokens, const char *type) {
    unsigned written = 0; /* a bit for each number of parts */
    for (size_t i = 1; i <= tokens.count; i++) {
        struct literal literal = literal_at(pattern, tokens, i, type);
        if (!needs_joining(literal) || written >> literal.parts & 1)
            continue;
        if (!written)
            fputs(
                "\n// OpenCL joins vectors, as in (float4)(a.xy, b.xy). Here that is JOIN_2(float, 4, a.xy, "
                "b.xy).\n"
                "#define LANES_OF(T, v) _Generic(v, T##2: 2, T##3: 3, T##4: 4, T##8: 8, default: 1)\n"
                "#define IF_VECTOR(T, v, yes, no) _Generic(v, T##2: yes, T##3: yes, T##4: yes, T##8: yes, "
                "default: no)\n"
                "#define AS_LANES(T, v) IF_VECTOR(T, v, v, (T[]){IF_VECTOR(T, v, 0, v)})\n",
                out);
        write_join_macro(out, literal.parts);
        written |= 1u << literal.parts;
    }
}

/* The C for a token that belongs to a vector literal, or NULL. */
static const char *translate_literal(const struct pattern *pattern, struct tokens tokens, size_t i,
                                     const char *type) {
    for (size_t ahead = 0; ahead <= 3; ahead++) {
        struct literal literal = literal_at(pattern, tokens, i + ahead, type);
        if (needs_joining(literal))
            return ahead ? "" : text_of("JOIN_%u(%s, %u, ", literal.parts, literal.element, literal.lanes);
        /* Builtins are macros, which would take each comma within braces for one of their own. */
        if (literal.element && ahead == 3)
            return "((";
    }
    size_t open = is(tokens.at[i].text, ")") ? tokens.at[i].partner : i;
    struct literal literal = literal_at(pattern, tokens, open, type);
    return !literal.element || needs_joining(literal) ? NULL : open == i ? "{" : "})";
}

/* C has no address spaces to name. Without its underscores, such a word may be a name of the user's. */
static const char *translate_space(const struct pattern *pattern, const struct token *token) {
    bool bare = is_one_of(token->text, "global private constant") && token[1].kind == TOKEN_WORD &&
                !find_parameter(pattern, token->text);
    if (!bare && !is_one_of(token->text, FORMULA_SPACES))
        return NULL;
    return ends_with(token->text, "constant") ? "const" : "";
}

static const char *translate(const struct pattern *pattern, struct tokens tokens, size_t i,
                             const char *type) {
    const struct token *token = &tokens.at[i];
    bool single = !pattern->grid.is_double, blocks = pattern->block[0] > 1;
    const char *special = translate_literal(pattern, tokens, i, type);
    if (special || (special = translate_space(pattern, token)))
        return special;
    /* Beside a float4 such a number is a float, where beside a float it would make the sum a double. */
    if (token->kind == TOKEN_NUMBER && single && blocks && is_double_literal(token->text))
        return text_of("%sf", token->text);
    if (is_one_of(token->text, "get_global_id get_global_size"))
        return text_of("kiln%s", token->text + strlen("get"));
    size_t open = is(token->text, ")") ? token->partner : i;
    /* A product keeps a scalar's value, and does not compile for a vector of integers. */
    if (blocks && opens_cast_of_test(tokens, open))
        return open == i ? text_of("((%s)1 * (", type) : "))";
    return name_in_c(translate_type(pattern, token->text, type));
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
