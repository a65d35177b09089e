/* snprintf and its relatives, with glibc's answers where C leaves a choice. */
#include "device/format.h"

enum { NO_ARGUMENT = -1, NEXT_ARGUMENT = 0, MOST_NUMBERED = 64 };
enum { WIDTH, PRECISION, VALUE, PARTS };

static int flag_of(char c) {
    return c == '-' ? LEFT : c == '+' ? PLUS : c == ' ' ? SPACE : c == '#' ? ALTERNATE : c == '0' ? ZEROS : 0;
}

/* 0 unless the letter converts an integer or a pointer. */
static unsigned base_of(char letter) {
    if (letter == 'd' || letter == 'i' || letter == 'u')
        return 10;
    return (letter | 0x20) == 'x' || letter == 'p' ? 16 : letter == 'o' ? 8 : (letter | 0x20) == 'b' ? 2 : 0;
}

static bool is_text_conversion(char letter) {
    return (letter | 0x20) == 's' || (letter | 0x20) == 'c';
}

static long read_amount(const char **text, long *position) {
    if (**text != '*')
        return read_count(text);
    ++*text;
    *position = read_position(text);
    return 0;
}

/* Reads what follows a %, and which argument gives each part of it. Returns the place of its letter. */
static APART const char *read_conversion(const char *text, struct conversion *conversion,
                                         long positions[PARTS]) {
    *conversion = (struct conversion){.precision = -1};
    positions[WIDTH] = positions[PRECISION] = NO_ARGUMENT;
    positions[VALUE] = read_position(&text);
    for (; flag_of(*text) || *text == '\'' || *text == 'I'; text++)
        conversion->flags |= flag_of(*text);
    conversion->width = read_amount(&text, &positions[WIDTH]);
    if (*text == '.') {
        text++;
        conversion->precision = read_amount(&text, &positions[PRECISION]);
    }
    conversion->length = read_length(&text);
    char letter = conversion->letter = *text;
    if (!base_of(letter) && !is_real_conversion(letter) && !is_text_conversion(letter) && letter != 'n')
        positions[VALUE] = NO_ARGUMENT;
    return text;
}

/* ---- Arguments ---- */

struct arguments {
    va_list first, next;
    const char *format;
    long taken;
    uint64_t reals; /* a bit for each numbered argument that is a double, once is_surveyed */
    bool is_surveyed;
};

static void survey(struct arguments *arguments) {
    for (const char *at = arguments->format; *at;) {
        if (*at++ != '%')
            continue;
        struct conversion conversion;
        long positions[PARTS];
        at = read_conversion(at, &conversion, positions);
        at += *at != '\0';
        if (is_real_conversion(conversion.letter) && positions[VALUE] > 0 &&
            positions[VALUE] <= MOST_NUMBERED)
            arguments->reals |= 1UL << (positions[VALUE] - 1);
    }
    arguments->is_surveyed = true;
}

/* Whatever its type, an argument has 64 bits to itself. */
static uint64_t take(struct arguments *arguments, long position, bool is_real) {
    if (position && !arguments->is_surveyed)
        survey(arguments);
    if (position && position <= arguments->taken) {
        va_copy(arguments->next, arguments->first);
        arguments->taken = 0;
    }
    uint64_t word;
    do {
        bool is_skipped = ++arguments->taken < position;
        if (is_skipped ? arguments->reals >> (arguments->taken - 1) & 1 : is_real)
            word = __builtin_bit_cast(uint64_t, va_arg(arguments->next, double));
        else
            word = va_arg(arguments->next, uint64_t);
    } while (arguments->taken < position);
    return word;
}

/* Completes the conversion, and returns its value. */
static uint64_t take_parts(struct arguments *arguments, struct conversion *conversion,
                           const long *positions) {
    uint64_t word = 0;
#pragma clang loop unroll(disable)
    for (int part = 0; part < PARTS; part++) {
        if (positions[part] == NO_ARGUMENT)
            continue;
        word = take(arguments, positions[part], part == VALUE && is_real_conversion(conversion->letter));
        if (part == WIDTH) {
            conversion->flags |= (int)word < 0 ? LEFT : 0;
            conversion->width = __builtin_labs((int)word);
        } else if (part == PRECISION) {
            conversion->precision = (int)word;
        }
    }
    return word;
}

/* ---- Conversions ---- */

static void put_integer(struct sink *sink, struct conversion *conversion, uint64_t value) {
    char letter = conversion->letter, sign = '\0';
    int unused = letter == 'p' || conversion->length >= 8 ? 0 : 64 - 8 * conversion->length;
    bool is_signed = letter == 'd' || letter == 'i', negative = is_signed && (int64_t)(value << unused) < 0;
    value = (negative ? -value : value) << unused >> unused;
    if (is_signed || letter == 'p')
        sign = sign_of(conversion, negative);
    unsigned base = base_of(letter);
    bool alternate = conversion->flags & ALTERNATE || letter == 'p';
    char prefix = !alternate || !value || base == 8 || base == 10 ? '\0' : letter == 'p' ? 'x' : letter;

    char digits[64];
    int count = 0;
    for (uint64_t rest; value; value = rest) {
        rest = base == 10 ? value / 10 : value >> __builtin_ctz(base);
        digits[count++] = digit_letter(value - rest * base, letter == 'X');
    }
    long zeros = (conversion->precision < 0 ? 1 : conversion->precision) - count;
    zeros = zeros > 0 ? zeros : alternate && base == 8;
    if (conversion->precision >= 0)
        conversion->flags &= ~ZEROS;
    long spare = open_field(sink, conversion, sign, prefix, zeros + count);
    fill(sink, '0', zeros);
    while (count)
        put(sink, digits[--count]);
    fill(sink, ' ', spare);
}

/* %s, %c and a null %p. False for a wide character that the "C" locale lacks. */
static bool put_text(struct sink *sink, struct conversion *conversion, uint64_t word) {
    bool is_one = (conversion->letter | 0x20) == 'c';
    bool is_wide = (conversion->length >= 8 || !(conversion->letter & 0x20)) && word;
    const char *text = (const char *)word;
    unsigned long most = conversion->precision;
    if (conversion->letter == 'p')
        text = "(nil)", most = ULONG_MAX;
    else if (!word)
        text = most < sizeof "(null)" - 1 ? "" : "(null)";

    size_t length = is_one;
    unsigned seen = is_one ? word : 0;
    for (unsigned c; !is_one && length < most && (c = is_wide ? ((const int *)text)[length] : text[length]);
         length++)
        seen |= c;
    if (is_wide && seen > 0x7f)
        return false;
    conversion->flags &= ~ZEROS;
    long spare = open_field(sink, conversion, '\0', '\0', length);
    for (size_t i = 0; i < length; i++)
        put(sink, is_one ? (char)word : text[is_wide ? i * sizeof(int) : i]);
    fill(sink, ' ', spare);
    return true;
}

/* Returns 0 or a number for errno. */
static int put_conversion(struct sink *sink, struct conversion *conversion, uint64_t word) {
    char letter = conversion->letter;
    if (letter == 'n')
        store_integer((void *)word, conversion->length, sink->length);
    else if (is_real_conversion(letter))
        kiln_format_real(sink, conversion, word);
    else if (is_text_conversion(letter) || (letter == 'p' && !word))
        return put_text(sink, conversion, word) ? 0 : EILSEQ;
    else
        put_integer(sink, conversion, word);
    return 0;
}

static bool is_supported(const struct conversion *conversion, const long positions[PARTS]) {
    return conversion->letter != 'm' &&
           !(conversion->length == LONG_LONG && is_real_conversion(conversion->letter)) &&
           positions[WIDTH] <= MOST_NUMBERED && positions[PRECISION] <= MOST_NUMBERED &&
           positions[VALUE] <= MOST_NUMBERED;
}

APART struct kiln_outcome kiln_format(char *to, size_t room, const char *format, va_list list,
                                      size_t *stored) {
    struct sink sink = {to, room, 0};
    struct arguments arguments = {.format = format};
    va_copy(arguments.first, list);
    va_copy(arguments.next, list);
    int error = 0;
    for (const char *at = format; *at && !error; at++) {
        if (*at != '%') {
            put(&sink, *at);
            continue;
        }
        struct conversion conversion;
        long positions[PARTS];
        const char *letter = read_conversion(at + 1, &conversion, positions);
        bool supported = is_supported(&conversion, positions);
        uint64_t word = supported ? take_parts(&arguments, &conversion, positions) : 0;
        if (!supported)
            error = UNSUPPORTED;
        else if (conversion.width > INT_MAX || conversion.precision > INT_MAX)
            error = EOVERFLOW;
        else if (positions[VALUE] != NO_ARGUMENT)
            error = put_conversion(&sink, &conversion, word);
        else /* one that is unknown is printed as it stands */
            for (at = *letter == '%' ? letter : at; at <= letter && *at; at++)
                put(&sink, *at);
        at = letter - !*letter;
    }
    *stored = sink.length < room ? sink.length : room;
    error = !error && sink.length > INT_MAX ? EOVERFLOW : error;
    return (struct kiln_outcome){error ? -1 : (int)sink.length, error};
}

/* ---- The public functions ---- */

int vsnprintf(char *restrict to, size_t size, const char *restrict format, va_list list) {
    size_t stored;
    int length = conclude(kiln_format(to, size - (size > 0), format, list, &stored));
    if (size)
        to[stored] = '\0';
    return length;
}

int vsprintf(char *restrict to, const char *restrict format, va_list list) {
    return vsnprintf(to, SIZE_MAX, format, list);
}

/* With _FORTIFY_SOURCE, glibc's headers call these forms, which also get the room at the destination. */
int __vsnprintf_chk(char *to, size_t size, int level, size_t room, const char *format, va_list list) {
    (void)level;
    if (size > room)
        kiln_fail("", "snprintf was given a size larger than its buffer");
    return vsnprintf(to, size, format, list);
}

int __vsprintf_chk(char *to, int level, size_t room, const char *format, va_list list) {
    (void)level;
    int length = vsnprintf(to, room, format, list);
    if (length >= 0 && (size_t)length >= room)
        kiln_fail("", "sprintf would overrun its buffer");
    return length;
}

void *malloc(size_t size);

int vasprintf(char **text, const char *format, va_list list) {
    int length = vsnprintf(NULL, 0, format, list);
    *text = length < 0 ? NULL : malloc(length + 1UL);
    return *text ? vsnprintf(*text, length + 1UL, format, list) : -1;
}

int __vasprintf_chk(char **text, int level, const char *format, va_list list) {
    (void)level;
    return vasprintf(text, format, list);
}

VARIADIC(asprintf, vasprintf(text, format, list), char **text)
VARIADIC(__asprintf_chk, __vasprintf_chk(text, level, format, list), char **text, int level)
VARIADIC(snprintf, vsnprintf(to, size, format, list), char *to, size_t size)
VARIADIC(sprintf, vsprintf(to, format, list), char *to)
VARIADIC(__snprintf_chk, __vsnprintf_chk(to, size, level, room, format, list), char *to, size_t size,
         int level, size_t room)
VARIADIC(__sprintf_chk, __vsprintf_chk(to, level, room, format, list), char *to, int level, size_t room)
