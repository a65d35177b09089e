/* Split a rule's text into tokens, and point at places in it.
 *
 * The checks of vet.c hold only if the compiler sees the same tokens, so what could make it see others is
 * refused here: strings, trigraphs, digraphs, and a backslash that joins two halves of a token. */
#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "formula.h"

static size_t character_size(unsigned long code) {
    return code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
}

/* Where the byte at `offset` of the text stands in the XML, past entities, comments and CDATA marks. */
static const char *place_in_xml(const char *at, size_t offset) {
    bool cdata = false;
    for (size_t seen = 0; *at;) {
        const char *end;
        if (starts_with(at, cdata ? "]]>" : "<![CDATA[")) {
            at += cdata ? 3 : 9;
            cdata = !cdata;
        } else if (!cdata && starts_with(at, "<!--") && (end = strstr(at, "-->"))) {
            at = end + 3;
        } else if (seen >= offset) {
            break;
        } else if (!cdata && *at == '&' && (end = strchr(at, ';'))) {
            seen += at[1] == '#'
                        ? character_size(at[2] == 'x' ? strtoul(at + 3, NULL, 16) : strtoul(at + 2, NULL, 10))
                        : 1;
            at = end + 1;
        } else {
            seen += !starts_with(at++, "\r\n");
        }
    }
    return at;
}

void report_in(const struct source *source, size_t offset, const char *format, ...) {
    const char *line = source->xml ? source->xml : source->text;
    const char *place =
        source->xml ? place_in_xml(source->xml + source->xml_start, offset) : source->text + offset;
    unsigned number = source->line, column = 1;
    for (const char *at = line; at < place; at++) {
        column += (*at & 0xc0) != 0x80;
        if (*at == '\n')
            number++, column = 1, line = at + 1;
    }
    va_list args;
    va_start(args, format);
    fprintf(stderr, "%s:%u:%u: error: ", source->name, number, column);
    vfprintf(stderr, format, args);
    va_end(args);
    fprintf(stderr, "\n%5u | %.*s\n      | ", number, (int)strcspn(line, "\r\n"), line);
    for (; line < place; line++)
        if ((*line & 0xc0) != 0x80)
            fputc(*line == '\t' ? '\t' : ' ', stderr);
    fputs("^\n", stderr);
}

/* The length of a backslash with the end of its line, or 0. */
static size_t splice_size(const char *at) {
    size_t size = *at == '\\' ? 1 + strspn(at + 1, " \t\f\v") : 0;
    return !size || !at[size] || !strchr("\r\n", at[size])
               ? 0
               : size + 1 + (starts_with(at + size, "\r\n") || starts_with(at + size, "\n\r"));
}

static void refuse_hidden_tokens(const struct source *source) {
    for (const char *at = source->text; *at; at++) {
        size_t size = splice_size(at);
        if (size && at > source->text && !strchr(" \t),;{}", at[-1]) && !isspace((unsigned char)at[size]))
            FAIL_IN(source, at - source->text, "put a space before this backslash");
        if (starts_with(at, "?\?/"))
            FAIL_IN(source, at - source->text, "trigraphs are not allowed");
    }
}

/* Skips spaces and comments. */
static const char *skip_gap(const struct source *source, const char *at, bool *new_line) {
    for (;;) {
        if (splice_size(at)) {
            at += splice_size(at);
        } else if (isspace((unsigned char)*at)) {
            *new_line |= *at == '\n' || *at == '\r';
            at++;
        } else if (starts_with(at, "//")) {
            while (*at && *at != '\n' && *at != '\r')
                at += splice_size(at) ? splice_size(at) : 1;
        } else if (starts_with(at, "/*")) {
            const char *end = strstr(at + 2, "*/");
            if (!end)
                FAIL_IN(source, at - source->text, "this comment is never closed");
            at = end + 2;
        } else {
            return at;
        }
    }
}

static bool is_word_character(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

static struct token read_token(const struct source *source, const char *at) {
    static const char *const long_symbols[] = {
        "<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "->", "##"};
    struct token token = {.kind = TOKEN_SYMBOL, .offset = at - source->text};
    const char *end = at + 1;
    if (isdigit((unsigned char)at[*at == '.'])) {
        token.kind = TOKEN_NUMBER;
        while (is_word_character(*end) || *end == '.' ||
               ((*end == '+' || *end == '-') && strchr("eEpP", end[-1])))
            end++;
    } else if (is_word_character(*at)) {
        token.kind = TOKEN_WORD;
        while (is_word_character(*end))
            end++;
    } else if (*at & 0x80) {
        FAIL_IN(source, token.offset, "this character is not ASCII; a word processor may have changed it");
    } else if (!isgraph((unsigned char)*at) || strchr("\"'\\$@`", *at) || starts_with(at, "??") ||
               starts_with(at, "%:") || starts_with(at, "<%") || starts_with(at, "%>")) {
        FAIL_IN(source, token.offset, "%s",
                strchr("\"'", *at) ? "a pattern's code cannot have strings"
                                   : "this character is not allowed in a pattern's code");
    }
    for (size_t i = 0; end == at + 1 && i < COUNT(long_symbols); i++)
        if (starts_with(at, long_symbols[i]))
            end = at + strlen(long_symbols[i]);
    token.text = text_of("%.*s", (int)(end - at), at);
    return token;
}

/* Brackets that do not match are left for the compiler to report, as #if may account for them. */
static void pair_brackets(struct tokens tokens) {
    size_t *open = allocate((tokens.count + 1) * sizeof *open), depth = 0;
    for (size_t i = 1; i <= tokens.count; i++) {
        const char *text = tokens.at[i].text, *closing = strchr(")]}", *text);
        if (strchr("([{", *text)) {
            open[depth++] = i;
        } else if (closing && depth &&
                   *tokens.at[open[depth - 1]].text == (*closing == ')' ? '(' : *closing - 2)) {
            tokens.at[i].partner = open[--depth];
            tokens.at[open[depth]].partner = i;
        }
    }
    free(open);
}

static void refuse_include(const struct source *source, struct tokens tokens) {
    const struct token *last = &tokens.at[tokens.count];
    if (tokens.count >= 2 && is(last[-1].text, "#") &&
        is_one_of(last->text, "include include_next import embed"))
        FAIL_IN(source, last[-1].offset, "a pattern's code cannot use #%s", last->text);
}

/* The length of the text at `at`, if that is the message of an #error or #warning. It may have quotes, but
 * nothing that could carry it on to the next line. */
static size_t message_size(struct tokens tokens, const char *at) {
    const struct token *last = &tokens.at[tokens.count];
    if (!is(last[-1].text, "#") || last->starts_line || !is_one_of(last->text, "error warning"))
        return 0;
    size_t size = strcspn(at, "\r\n");
    return memchr(at, '\\', size) || memmem(at, size, "/*", 2) ? 0 : size;
}

struct tokens split_tokens(const struct source *source) {
    if (strlen(source->text) > MAX_CODE_BYTES)
        fail("%s: the rule has %zu bytes of code, over the limit of %d", source->name, strlen(source->text),
             MAX_CODE_BYTES);
    refuse_hidden_tokens(source);
    struct tokens tokens = {0};
    size_t stored = 0;
    APPEND(tokens.at, stored, (struct token){.kind = TOKEN_SYMBOL, .text = ""});
    bool new_line = true;
    for (const char *at = source->text; *(at = skip_gap(source, at, &new_line)); new_line = false) {
        struct token token = read_token(source, at);
        token.starts_line = new_line;
        at += strlen(token.text);
        APPEND(tokens.at, stored, token);
        tokens.count++;
        refuse_include(source, tokens);
        at += message_size(tokens, at);
    }
    APPEND(tokens.at, stored,
           (struct token){
               .kind = TOKEN_SYMBOL, .text = "", .offset = strlen(source->text), .starts_line = true});
    pair_brackets(tokens);
    return tokens;
}

bool has_word(struct tokens tokens, const char *word) {
    for (size_t i = 1; i <= tokens.count; i++)
        if (tokens.at[i].kind == TOKEN_WORD && is(tokens.at[i].text, word))
            return true;
    return false;
}

bool has_any_word(struct tokens tokens, const char *words) {
    for (size_t i = 1; i <= tokens.count; i++)
        if (tokens.at[i].kind == TOKEN_WORD && is_one_of(tokens.at[i].text, words))
            return true;
    return false;
}
