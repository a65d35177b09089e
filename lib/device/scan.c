/* sscanf. Like glibc's, it looks one character ahead and never steps back, so "1e+" is read whole, as 1. */
#include "device/libc.h"

enum progress { MATCHED, MISMATCHED, EXHAUSTED };

/* The input, as far as a conversion's width lets it see. */
struct field {
    const char *at;
    size_t left;
    int error;
};

static char peek(const struct field *field) {
    return field->left ? *field->at : '\0';
}

static void advance(struct field *field) {
    field->at++;
    field->left--;
}

static bool accept(struct field *field, char c) {
    bool found = (c >= 'a' ? peek(field) | 0x20 : peek(field)) == c;
    if (found)
        advance(field);
    return found;
}

static bool accept_word(struct field *field, const char *word) {
    while (*word && accept(field, *word))
        word++;
    return !*word;
}

/* True for a minus. */
static bool accept_sign(struct field *field) {
    return !accept(field, '+') && accept(field, '-');
}

/* A base of 0 is taken from the text. What is out of range is cut as strtol cuts it. */
static bool scan_integer(struct field *field, int base, bool is_signed, bool is_c23, uint64_t *result) {
    bool negative = accept_sign(field), any = accept(field, '0'), overflow = false;
    if (any && (base == 0 || base == 16) && accept(field, 'x'))
        base = 16;
    else if (any && (base == 2 || (base == 0 && is_c23)) && accept(field, 'b'))
        base = 2;
    else if (base == 0)
        base = any ? 8 : 10;
    uint64_t value = 0, most = is_signed ? (uint64_t)LONG_MAX + negative : ULONG_MAX;
    for (; digit_of(peek(field)) < base; advance(field), any = true)
        overflow |= append_digit(&value, base, peek(field));
    overflow |= value > most;
    if (overflow)
        field->error = ERANGE;
    *result = overflow ? most : negative ? -value : value;
    return any;
}

/* Passes over what may be the start of a number. */
static bool skip_real(struct field *field) {
    accept_sign(field);
    if (accept(field, 'n'))
        return accept_word(field, "an");
    if (accept(field, 'i'))
        return accept_word(field, "nf") && (!accept(field, 'i') || accept_word(field, "nity"));
    bool any = accept(field, '0'), is_hex = any && field->left > 1 && accept(field, 'x'), has_point = false;
    any &= !is_hex;
    for (;; advance(field)) {
        if (digit_of(peek(field)) < (is_hex ? 16 : 10))
            any = true;
        else if (peek(field) == '.' && !has_point)
            has_point = true;
        else
            break;
    }
    if (any && accept(field, is_hex ? 'p' : 'e'))
        for (accept_sign(field); digit_of(peek(field)) < 10;)
            advance(field);
    return any || has_point;
}

static bool scan_real(struct field *field, bool is_double, uint64_t *result) {
    const char *start = field->at;
    if (!skip_real(field))
        return false;
    struct kiln_parsed_real real = kiln_parse_real(start, field->at - start, is_double);
    *result = real.bits;
    field->error = real.error;
    return real.length;
}

/* The set is what follows "%[". Returns the place of its "]", or of the NUL if it has none. */
static const char *end_of_set(const char *set) {
    set += *set == '^';
    set += *set == ']';
    while (*set && *set != ']')
        set++;
    return set;
}

static bool is_in_set(const char *set, const char *end, unsigned char c) {
    bool inverted = *set == '^';
    const unsigned char *members = (const unsigned char *)set + inverted;
    for (long i = 0, count = end - set - inverted; i < count; i++) {
        bool is_range = members[i] == '-' && i > 0 && i + 1 < count && members[i - 1] <= members[i + 1];
        if (is_range ? c >= members[i - 1] && c <= members[i + 1] : c == members[i])
            return !inverted;
    }
    return inverted;
}

/* %c, %s and %[, whose text in the format is from `letter` to `end`. The place may be NULL. */
static bool scan_text(struct field *field, const char *letter, const char *end, int size, char *place) {
    bool is_string = *letter != 'c' && *letter != 'C';
    size_t count = 0;
    for (char c;
         (c = peek(field)) && (*letter == '[' ? is_in_set(letter + 1, end, c) : !is_string || !is_space(c));
         advance(field), count++) {
        if (size > 1 && c < 0) {
            field->error = EILSEQ;
            return false;
        }
        if (place)
            store_integer(place + count * size, size, c);
    }
    if (place && count && is_string)
        store_integer(place + count * size, size, 0);
    return count;
}

/* -1 unless the letter converts an integer or a pointer. */
static int base_of(char letter) {
    if (letter == 'd' || letter == 'u')
        return 10;
    if (letter == 'x' || letter == 'X' || letter == 'p')
        return 16;
    return letter == 'o' ? 8 : letter == 'b' ? 2 : letter == 'i' ? 0 : -1;
}

struct scanner {
    const char *start, *at, *format;
    va_list first, next;
    int assigned, error;
    bool is_c23;
};

static void *take_place(struct scanner *scanner, long position) {
    if (position)
        va_copy(scanner->next, scanner->first);
    void *place;
    do
        place = va_arg(scanner->next, void *);
    while (--position > 0);
    return place;
}

static void skip_spaces(struct scanner *scanner) {
    while (is_space(*scanner->at))
        scanner->at++;
}

static enum progress match(struct scanner *scanner, char c) {
    return !*scanner->at ? EXHAUSTED : *scanner->at++ == c ? MATCHED : MISMATCHED;
}

/* The format is just past a %. */
static enum progress convert(struct scanner *scanner) {
    const char *format = scanner->format;
    long position = read_position(&format);
    bool assigns = true;
    for (; *format == '*' || *format == '\'' || *format == 'I'; format++)
        assigns &= *format != '*';
    long width = read_count(&format);
    int length = read_length(&format);
    char letter = *format;
    if (letter == 'm' || (length == LONG_LONG && is_real_conversion(letter))) {
        scanner->error = UNSUPPORTED;
        return MISMATCHED;
    }
    const char *end = letter == '[' ? end_of_set(format + 1) : format;
    if (!*end)
        return MISMATCHED;
    scanner->format = end + 1;

    bool is_character = letter == 'c' || letter == 'C';
    if (!is_character && letter != '[' && letter != 'n')
        skip_spaces(scanner);
    if (letter == '%')
        return match(scanner, '%');
    if (!*scanner->at && letter != 'n')
        return EXHAUSTED;
    void *place = assigns ? take_place(scanner, position) : NULL;
    struct field field = {scanner->at, width ? (size_t)width : is_character ? 1 : SIZE_MAX, 0};
    uint64_t value = scanner->at - scanner->start;
    bool matched = letter == 'n';
    if (is_character || letter == 's' || letter == 'S' || letter == '[') {
        matched =
            scan_text(&field, format, end, length >= 8 || letter == 'C' || letter == 'S' ? 4 : 1, place);
        length = 0;
    } else if (is_real_conversion(letter)) {
        length = length == 8 ? 8 : 4;
        matched = scan_real(&field, length == 8, &value);
    } else if (letter == 'p' && accept(&field, '(')) {
        matched = accept_word(&field, "nil)");
        value = 0;
    } else if (base_of(letter) >= 0) {
        matched =
            scan_integer(&field, base_of(letter), letter == 'd' || letter == 'i', scanner->is_c23, &value);
    }
    scanner->error = field.error ? field.error : scanner->error;
    if (!matched)
        return MISMATCHED;
    if (place)
        store_integer(place, letter == 'p' ? 8 : length, value);
    scanner->at = field.at;
    scanner->assigned += assigns && letter != 'n';
    return MATCHED;
}

APART struct kiln_outcome kiln_scan(const char *text, const char *format, va_list list, bool is_c23) {
    struct scanner scanner = {text, text, format, .is_c23 = is_c23};
    va_copy(scanner.first, list);
    va_copy(scanner.next, list);
    enum progress progress = MATCHED;
    while (*scanner.format && progress == MATCHED) {
        char c = *scanner.format++;
        if (is_space(c))
            skip_spaces(&scanner);
        else
            progress = c == '%' ? convert(&scanner) : match(&scanner, c);
    }
    return (struct kiln_outcome){progress == EXHAUSTED && !scanner.assigned ? EOF : scanner.assigned,
                                 scanner.error};
}

/* glibc's headers pick a name by the version of C. In C23, %i knows "0b". */
#define SCANNERS(prefix, is_c23)                                              \
    int prefix##vsscanf(const char *text, const char *format, va_list list) { \
        return conclude(kiln_scan(text, format, list, is_c23));               \
    }                                                                         \
    VARIADIC(prefix##sscanf, conclude(kiln_scan(text, format, list, is_c23)), const char *text)

SCANNERS(, false)
SCANNERS(__isoc99_, false)
SCANNERS(__isoc23_, true)
