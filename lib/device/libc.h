/* What the files of the C library share. They are compiled without the system's headers. */
#ifndef KILN_DEVICE_LIBC_H
#define KILN_DEVICE_LIBC_H

#include <limits.h>
#include <stdarg.h>
#include <stddef.h>

#include "device/device.h"

/* A large routine stays a call. So it leaves errno and failing to its caller: a helper that depends on its
 * work-item is inlined into a small kernel. */
#define APART __attribute__((noinline))

enum { EOF = -1 };
enum { ENOMEM = 12, EINVAL = 22, ERANGE = 34, EOVERFLOW = 75, EILSEQ = 84 }; /* Linux's numbers */
enum { UNSUPPORTED = -1 }; /* in the place of such a number */
int *__errno_location(void) __attribute__((const));
#define errno (*__errno_location())

size_t strlen(const char *text);
int strcmp(const char *left, const char *right);
int strncmp(const char *left, const char *right, size_t most);
char *strerror(int number);

static inline bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* In any base up to 36. */
static inline int digit_of(char c) {
    return c >= '0' && c <= '9'                     ? c - '0'
           : (c | 0x20) >= 'a' && (c | 0x20) <= 'z' ? (c | 0x20) - 'a' + 10
                                                    : INT_MAX;
}

/* True if the value overflows. */
static inline bool append_digit(uint64_t *value, int base, char c) {
    bool overflow = __builtin_mul_overflow(*value, (uint64_t)base, value);
    return __builtin_add_overflow(*value, (uint64_t)digit_of(c), value) || overflow;
}

/* Reads the digits of a width or a position, and stops growing past INT_MAX. */
static inline long read_count(const char **text) {
    long count = 0;
    for (; **text >= '0' && **text <= '9'; ++*text)
        count = count > INT_MAX ? count : 10 * count + (**text - '0');
    return count;
}

/* Reads the n of "n$", or gives 0 and reads nothing. */
static inline long read_position(const char **text) {
    const char *end = *text;
    long position = read_count(&end);
    if (!position || *end != '$')
        return 0;
    *text = end + 1;
    return position;
}

enum { LONG_LONG = 16 }; /* or long double */

/* Reads the length of a conversion of printf or scanf, as the bytes of its integer, or LONG_LONG. */
static inline int read_length(const char **text) {
    char c = **text;
    if (c != 'h' && c != 'l' && c != 'L' && c != 'q' && c != 'j' && c != 'z' && c != 'Z' && c != 't')
        return sizeof(int);
    bool twice = (c == 'h' || c == 'l') && (*text)[1] == c;
    *text += 1 + twice;
    return c == 'h' ? 2 - twice : twice || c == 'L' || c == 'q' ? LONG_LONG : sizeof(long);
}

static inline void store_integer(void *place, int length, uint64_t value) {
    for (int i = 0; i < length && i < (int)sizeof value; i++)
        ((unsigned char *)place)[i] = value >> 8 * i;
}

static inline bool is_real_conversion(char letter) {
    letter |= 0x20;
    return letter == 'a' || (letter >= 'e' && letter <= 'g');
}

/* Defines a function of these parameters, a `format` and more, whose result is a call that takes them as `list`. */
#define VARIADIC(name, call, ...)                                  \
    int name(__VA_ARGS__ __VA_OPT__(, ) const char *format, ...) { \
        va_list list;                                              \
        va_start(list, format);                                    \
        int result = call;                                         \
        va_end(list);                                              \
        return result;                                             \
    }

struct kiln_outcome {
    int result, error;
};

static inline int conclude(struct kiln_outcome outcome) {
    if (outcome.error == UNSUPPORTED)
        kiln_fail("", "a kernel's format cannot have a long double, %m, or more than 64 numbered arguments");
    if (outcome.error)
        errno = outcome.error;
    return outcome.result;
}

/* vsnprintf without the NUL: it stores at most `room` characters, says how many, and leaves the list as it was. */
struct kiln_outcome kiln_format(char *to, size_t room, const char *format, va_list list, size_t *stored);

struct kiln_parsed_real {
    uint64_t bits; /* of a float or a double */
    size_t length; /* 0 if the text starts with no number */
    int error;
};

/* strtod or strtof, on at most `limit` characters. */
struct kiln_parsed_real kiln_parse_real(const char *text, size_t limit, bool is_double);

#endif
