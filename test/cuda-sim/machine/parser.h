/* What the parts of the loader share: tokens (lexer.c), declarations (declarations.c), function bodies
 * (body.c) and mnemonics (mnemonic.c). */
#ifndef SIM_PARSER_H
#define SIM_PARSER_H

#include "module.h"

#include <setjmp.h>

/* What a name means in the current scope. */
struct binding {
    enum { UNBOUND, REGISTER, REGISTER_RANGE, VARIABLE, FUNCTION, LABEL, LABEL_LIST } kind;
    enum type type;
    uint32_t first, count; /* rows, or a position in the code */
    struct region *variable;
    struct function *function;
    struct name **labels;
};

/* There is one for each distinct word. */
struct name {
    const char *text;
    struct name *next;
    struct binding binding;
    struct mnemonic *mnemonic;
};

/* A punctuation mark's kind is its character. */
enum { END, WORD = 256, INTEGER, FLOAT_BITS, REAL, STRING };
struct token {
    int kind;
    unsigned line;
    struct name *name;
    uint64_t value;
    double real;
};

struct shadowed {
    struct name *name;
    struct binding binding;
};

struct label_use {
    struct name *label;
    uint32_t *target;
};

enum { NAME_BUCKETS = 1 << 14 };
struct parser {
    struct module *module;
    struct load_request *request;
    struct kiln_arena scratch;
    jmp_buf failed;

    const char *next;
    unsigned line;
    struct token token;
    struct name *names[NAME_BUCKETS];

    struct KILN_LIST(struct shadowed) shadowed;
    struct KILN_LIST(struct label_use) label_uses;
    struct function *function;
    struct kiln_map constant_rows;
    uint64_t next_address, constant_size;
};

/* Refuses the module, as the driver's compiler would. */
_Noreturn void reject(struct parser *p, CUresult error, const char *format, ...) KILN_PRINTF(3);
#define invalid(p, ...) reject(p, CUDA_ERROR_INVALID_PTX, __VA_ARGS__)

struct name *intern(struct parser *p, const char *text, size_t length);
void advance(struct parser *p);
void skip_line(struct parser *p);
void skip_past(struct parser *p, int kind);
bool accept(struct parser *p, int kind);
bool accept_word(struct parser *p, const char *word);
struct token expect(struct parser *p, int kind);
/* A number with an optional sign, as the bits of the type. */
uint64_t parse_literal(struct parser *p, enum type type);
/* Any number of "+ 4" or "+ -4". */
uint64_t parse_offset(struct parser *p);

void bind(struct parser *p, struct name *name, struct binding binding);
/* Undoes the bindings made since p->shadowed had this length. */
void close_scope(struct parser *p, size_t scope);
/* The address of a variable in its own space, or of a function. The current function now uses it. */
uint64_t address_of(struct parser *p, const struct name *name);
/* Parses a declaration of variables, if one is next. */
bool parse_variables(struct parser *p, bool is_extern);
void parse_body(struct parser *p);

/* UNTYPED and GENERIC stand for words that are neither. */
enum type type_named(const char *word);
enum space space_named(const char *word);
/* Starts an instruction with all that its mnemonic says. */
struct instruction decode_mnemonic(struct parser *p, struct name *mnemonic);
const struct opcode *find_opcode(struct name *mnemonic, const char *shape);

#endif
