/* Cuts PTX into tokens. A word keeps its inner dots, so a mnemonic is one token. */
#include "parser.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void reject(struct parser *p, CUresult error, const char *format, ...) {
    va_list args;
    va_start(args, format);
    snprintf(p->request->log, sizeof p->request->log, "ptxas application ptx input, line %u; error   : %s",
             p->token.line, kiln_vformat(&p->scratch, format, args));
    va_end(args);
    longjmp(p->failed, error);
}

struct name *intern(struct parser *p, const char *text, size_t length) {
    size_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = hash * 31 + (unsigned char)text[i];
    struct name **bucket = &p->names[hash % NAME_BUCKETS];
    for (struct name *name = *bucket; name; name = name->next)
        if (strncmp(name->text, text, length) == 0 && !name->text[length])
            return name;

    struct name *name = kiln_new(&p->scratch, struct name, 1);
    name->text = memcpy(kiln_new(&p->module->arena, char, length + 1), text, length);
    name->next = *bucket;
    return *bucket = name;
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_word_part(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' || c == '$';
}

static void skip_blanks(struct parser *p) {
    for (;;) {
        const char *end = p->next + 1;
        if (p->next[0] == '/' && p->next[1] == '/') {
            end = strchrnul(p->next, '\n');
        } else if (p->next[0] == '/' && p->next[1] == '*') {
            if (!(end = strstr(p->next + 2, "*/")))
                invalid(p, "a comment does not end");
            end += 2;
        } else if (*p->next != ' ' && *p->next != '\t' && *p->next != '\n' && *p->next != '\r') {
            return;
        }
        for (; p->next < end; p->next++)
            p->line += *p->next == '\n';
    }
}

static void read_word(struct parser *p) {
    const char *start = p->next++;
    bool is_directive = *start == '.'; /* ".reg.b32" is two words */
    for (;; p->next++) {
        if (p->next[0] == ':' && p->next[1] == ':')
            p->next++;
        else if (!is_word_part(*p->next) && (*p->next != '.' || is_directive))
            break;
    }
    p->token.kind = WORD;
    p->token.name = intern(p, start, p->next - start);
}

static void read_number(struct parser *p) {
    struct token *token = &p->token;
    const char *start = p->next;
    char *end;
    if (start[0] == '0' && (start[1] == 'f' || start[1] == 'F')) {
        token->kind = FLOAT_BITS;
        token->value = strtoull(start + 2, &end, 16);
    } else if (start[0] == '0' && (start[1] == 'd' || start[1] == 'D')) {
        token->kind = REAL;
        token->value = strtoull(start + 2, &end, 16);
        memcpy(&token->real, &token->value, sizeof token->real);
    } else {
        token->kind = INTEGER;
        token->value = strtoull(start, &end, 0);
    }
    if (*end == '.') { /* by hand, since strtod follows the program's locale */
        double digits = token->value, scale = 1;
        for (end++; is_digit(*end); end++, scale *= 10)
            digits = digits * 10 + (*end - '0');
        token->kind = REAL;
        token->real = digits / scale;
    }
    p->next = end + (*end == 'U');
}

void advance(struct parser *p) {
    skip_blanks(p);
    char c = *p->next;
    p->token = (struct token){.kind = (unsigned char)c, .line = p->line};
    if (is_digit(c)) {
        read_number(p);
    } else if (is_word_part(c) || c == '.' || c == '%') {
        read_word(p);
    } else if (c == '"') {
        const char *end = strchr(p->next + 1, '"');
        if (!end)
            invalid(p, "a string does not end");
        p->token.kind = STRING;
        p->next = end + 1;
    } else if (c) {
        p->next++;
    }
}

void skip_line(struct parser *p) {
    p->next = strchrnul(p->next, '\n');
    advance(p);
}

void skip_past(struct parser *p, int kind) {
    while (p->token.kind != kind && p->token.kind != END)
        advance(p);
    expect(p, kind);
}

bool accept(struct parser *p, int kind) {
    if (p->token.kind != kind)
        return false;
    advance(p);
    return true;
}

bool accept_word(struct parser *p, const char *word) {
    return p->token.kind == WORD && strcmp(p->token.name->text, word) == 0 && accept(p, WORD);
}

struct token expect(struct parser *p, int kind) {
    struct token token = p->token;
    if (!accept(p, kind))
        invalid(p, "syntax error near '%.20s'",
                token.name ? token.name->text : p->next - (token.kind != END));
    return token;
}

uint64_t parse_literal(struct parser *p, enum type type) {
    bool negative = accept(p, '-');
    if (p->token.kind == FLOAT_BITS)
        return expect(p, FLOAT_BITS).value ^ (uint64_t)negative << 31;
    if (p->token.kind != REAL)
        return negative ? -expect(p, INTEGER).value : expect(p, INTEGER).value;

    union {
        uint64_t bits;
        double wide;
        float narrow;
    } value = {0};
    double real = negative ? -expect(p, REAL).real : expect(p, REAL).real;
    if (type == F32)
        value.narrow = (float)real;
    else
        value.wide = real;
    return value.bits;
}

uint64_t parse_offset(struct parser *p) {
    uint64_t offset = 0;
    while (accept(p, '+') || p->token.kind == '-')
        offset += parse_literal(p, S64);
    return offset;
}
