/* <ctype.h> in the "C" locale. glibc's macros index three tables by any char, signed or not, and by EOF. */
#include "device/device.h"

/* The bits as glibc's header has them on a little-endian machine. */
enum {
    BLANK = 0x1,
    CNTRL = 0x2,
    PUNCT = 0x4,
    ALNUM = 0x8,
    UPPER = 0x100,
    LOWER = 0x200,
    ALPHA = 0x400,
    DIGIT = 0x800,
    XDIGIT = 0x1000,
    SPACE = 0x2000,
    PRINT = 0x4000,
    GRAPH = 0x8000,
};

#define IN(c, first, last) ((c) >= (first) && (c) <= (last))
#define IS_ALNUM(c) (IN(c, '0', '9') || IN(c, 'A', 'Z') || IN(c, 'a', 'z'))
#define CLASSES(c)                                                                                \
    (IN(c, 'A', 'Z') * (UPPER | ALPHA) | IN(c, 'a', 'z') * (LOWER | ALPHA) |                      \
     IN(c, '0', '9') * (DIGIT | XDIGIT) | IN((c) | 0x20, 'a', 'f') * XDIGIT |                     \
     IN(c, '!', '~') * (PRINT | GRAPH | (IS_ALNUM(c) ? ALNUM : PUNCT)) |                          \
     ((c) == ' ') * (PRINT | SPACE | BLANK) | ((c) == '\t') * BLANK | IN(c, '\t', '\r') * SPACE | \
     (IN(c, 0, 0x1f) || (c) == 0x7f) * CNTRL)
#define AS_UNSIGNED(c) (IN(c, -128, -2) ? (c) + 256 : (c))
#define TO_LOWER(c) (IN(c, 'A', 'Z') ? (c) + ('a' - 'A') : AS_UNSIGNED(c))
#define TO_UPPER(c) (IN(c, 'a', 'z') ? (c) - ('a' - 'A') : AS_UNSIGNED(c))

#define ROWS_4(f, c) f(c), f((c) + 1), f((c) + 2), f((c) + 3)
#define ROWS_16(f, c) ROWS_4(f, c), ROWS_4(f, (c) + 4), ROWS_4(f, (c) + 8), ROWS_4(f, (c) + 12)
#define ROWS_64(f, c) ROWS_16(f, c), ROWS_16(f, (c) + 16), ROWS_16(f, (c) + 32), ROWS_16(f, (c) + 48)
#define ROWS_128(f, c) ROWS_64(f, c), ROWS_64(f, (c) + 64)
#define TABLE(T, function, f)                                                           \
    const T *const *function(void) {                                                    \
        static const T table[] = {ROWS_128(f, -128), ROWS_128(f, 0), ROWS_128(f, 128)}; \
        static const T *const zero = table + 128;                                       \
        return &zero;                                                                   \
    }

TABLE(uint16_t, __ctype_b_loc, CLASSES)
TABLE(int32_t, __ctype_tolower_loc, TO_LOWER)
TABLE(int32_t, __ctype_toupper_loc, TO_UPPER)

#define CLASS(name, bit)         \
    int is##name(int c) {        \
        return CLASSES(c) & bit; \
    }

CLASS(alnum, ALNUM)
CLASS(alpha, ALPHA)
CLASS(blank, BLANK)
CLASS(cntrl, CNTRL)
CLASS(digit, DIGIT)
CLASS(graph, GRAPH)
CLASS(lower, LOWER)
CLASS(print, PRINT)
CLASS(punct, PUNCT)
CLASS(space, SPACE)
CLASS(upper, UPPER)
CLASS(xdigit, XDIGIT)

int tolower(int c) {
    return TO_LOWER(c);
}

int toupper(int c) {
    return TO_UPPER(c);
}

int isascii(int c) {
    return IN(c, 0, 0x7f);
}

int toascii(int c) {
    return c & 0x7f;
}
