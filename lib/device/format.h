/* What the two halves of the formatter share. */
#ifndef KILN_DEVICE_FORMAT_H
#define KILN_DEVICE_FORMAT_H

#include "device/libc.h"

struct sink {
    char *text;
    size_t room, length; /* the length counts what did not fit too */
};

enum { LEFT = 1, PLUS = 2, SPACE = 4, ALTERNATE = 8, ZEROS = 16 };

struct conversion {
    long width, precision; /* the precision is negative if there is none */
    int flags, length;
    char letter;
};

static inline void put(struct sink *sink, char c) {
    if (sink->length < sink->room)
        sink->text[sink->length] = c;
    sink->length++;
}

static inline void fill(struct sink *sink, char c, long count) {
    size_t end = sink->length + (count > 0 ? count : 0);
    for (size_t i = sink->length; i < end && i < sink->room; i++)
        sink->text[i] = c;
    sink->length = end;
}

static inline char sign_of(const struct conversion *conversion, bool negative) {
    return negative ? '-' : conversion->flags & PLUS ? '+' : conversion->flags & SPACE ? ' ' : '\0';
}

static inline char digit_letter(unsigned digit, bool upper) {
    return digit < 10 ? '0' + digit : (upper ? 'A' : 'a') + digit - 10;
}

/* Puts what comes before `size` characters: padding, a sign, and a prefix such as "0x" for the base's letter.
 * Either character may be NUL. Returns how many spaces must follow. */
static inline long open_field(struct sink *sink, const struct conversion *conversion, char sign, char base,
                              long size) {
    long spare = conversion->width - size - (sign != '\0') - 2 * (base != '\0');
    int side = conversion->flags & LEFT ? LEFT : conversion->flags & ZEROS;
    fill(sink, ' ', side ? 0 : spare);
    if (sign)
        put(sink, sign);
    if (base) {
        put(sink, '0');
        put(sink, base);
    }
    fill(sink, '0', side == ZEROS ? spare : 0);
    return side == LEFT ? spare : 0;
}

void kiln_format_real(struct sink *sink, struct conversion *conversion, uint64_t bits);

#endif
