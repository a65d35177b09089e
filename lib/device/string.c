/* The functions of <string.h> and <strings.h>, in the "C" locale. */
#include <stddef.h>

#include "device/device.h"

/* The compiler turns most calls of these three into intrinsics, but not with -fno-builtin or through a
 * pointer. */
void *memcpy(void *restrict to, const void *restrict from, size_t size) {
    return __builtin_memcpy(to, from, size);
}

void *memmove(void *to, const void *from, size_t size) {
    return __builtin_memmove(to, from, size);
}

void *memset(void *to, int byte, size_t size) {
    return __builtin_memset(to, byte, size);
}

void *mempcpy(void *restrict to, const void *restrict from, size_t size) {
    return (char *)memcpy(to, from, size) + size;
}

void bzero(void *to, size_t size) {
    memset(to, 0, size);
}

void explicit_bzero(void *to, size_t size) {
    for (size_t i = 0; i < size; i++)
        ((volatile char *)to)[i] = 0;
}

void bcopy(const void *from, void *to, size_t size) {
    memmove(to, from, size);
}

int memcmp(const void *left, const void *right, size_t size) {
    const unsigned char *x = left, *y = right;
    for (size_t i = 0; i < size; i++)
        if (x[i] != y[i])
            return x[i] - y[i];
    return 0;
}

int bcmp(const void *left, const void *right, size_t size) {
    return memcmp(left, right, size);
}

void *memchr(const void *memory, int byte, size_t size) {
    unsigned char *bytes = (unsigned char *)memory;
    for (size_t i = 0; i < size; i++)
        if (bytes[i] == (unsigned char)byte)
            return bytes + i;
    return NULL;
}

void *memrchr(const void *memory, int byte, size_t size) {
    unsigned char *bytes = (unsigned char *)memory;
    while (size--)
        if (bytes[size] == (unsigned char)byte)
            return bytes + size;
    return NULL;
}

void *memmem(const void *haystack, size_t size, const void *needle, size_t needle_size) {
    for (size_t i = 0; i + needle_size <= size; i++)
        if (memcmp((const char *)haystack + i, needle, needle_size) == 0)
            return (char *)haystack + i;
    return NULL;
}

void *memccpy(void *restrict to, const void *restrict from, int byte, size_t size) {
    unsigned char *bytes = to;
    for (size_t i = 0; i < size; i++)
        if ((bytes[i] = ((const unsigned char *)from)[i]) == (unsigned char)byte)
            return bytes + i + 1;
    return NULL;
}

size_t strnlen(const char *text, size_t most) {
    size_t length = 0;
    while (length < most && text[length])
        length++;
    return length;
}

size_t strlen(const char *text) {
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

static int compare(const char *left, const char *right, size_t most, bool any_case) {
    for (size_t i = 0; i < most; i++) {
        int x = (unsigned char)left[i], y = (unsigned char)right[i];
        x += any_case && x >= 'A' && x <= 'Z' ? 'a' - 'A' : 0;
        y += any_case && y >= 'A' && y <= 'Z' ? 'a' - 'A' : 0;
        if (x != y || !x)
            return x - y;
    }
    return 0;
}

int strncmp(const char *left, const char *right, size_t most) {
    return compare(left, right, most, false);
}

int strcmp(const char *left, const char *right) {
    return compare(left, right, SIZE_MAX, false);
}

int strcoll(const char *left, const char *right) {
    return strcmp(left, right);
}

int strncasecmp(const char *left, const char *right, size_t most) {
    return compare(left, right, most, true);
}

int strcasecmp(const char *left, const char *right) {
    return compare(left, right, SIZE_MAX, true);
}

char *stpcpy(char *restrict to, const char *restrict from) {
    while ((*to = *from++))
        to++;
    return to;
}

char *strcpy(char *restrict to, const char *restrict from) {
    stpcpy(to, from);
    return to;
}

char *stpncpy(char *restrict to, const char *restrict from, size_t size) {
    size_t length = strnlen(from, size);
    return memset(mempcpy(to, from, length), 0, size - length);
}

char *strncpy(char *restrict to, const char *restrict from, size_t size) {
    stpncpy(to, from, size);
    return to;
}

char *strcat(char *restrict to, const char *restrict from) {
    stpcpy(to + strlen(to), from);
    return to;
}

char *strncat(char *restrict to, const char *restrict from, size_t most) {
    *(char *)mempcpy(to + strlen(to), from, strnlen(from, most)) = '\0';
    return to;
}

char *strchrnul(const char *text, int c) {
    while (*text && *text != (char)c)
        text++;
    return (char *)text;
}

char *strchr(const char *text, int c) {
    char *found = strchrnul(text, c);
    return *found == (char)c ? found : NULL;
}

char *strrchr(const char *text, int c) {
    return memrchr(text, c, strlen(text) + 1);
}

static char *find(const char *text, const char *wanted, bool any_case) {
    for (size_t length = strlen(wanted); compare(text, wanted, length, any_case) != 0; text++)
        if (!*text)
            return NULL;
    return (char *)text;
}

char *strstr(const char *text, const char *wanted) {
    return find(text, wanted, false);
}

char *strcasestr(const char *text, const char *wanted) {
    return find(text, wanted, true);
}

static size_t span(const char *text, const char *set, bool members) {
    size_t length = 0;
    while (text[length] && (*strchrnul(set, text[length]) != '\0') == members)
        length++;
    return length;
}

size_t strspn(const char *text, const char *set) {
    return span(text, set, true);
}

size_t strcspn(const char *text, const char *set) {
    return span(text, set, false);
}

char *strpbrk(const char *text, const char *set) {
    text += strcspn(text, set);
    return *text ? (char *)text : NULL;
}

char *strsep(char **restrict rest, const char *restrict delimiters) {
    char *token = *rest;
    *rest = token ? strpbrk(token, delimiters) : NULL;
    if (*rest)
        *(*rest)++ = '\0';
    return token;
}

char *strtok_r(char *restrict text, const char *restrict delimiters, char **restrict rest) {
    char *token = text ? text : *rest;
    token += strspn(token, delimiters);
    *rest = token + strcspn(token, delimiters);
    if (!*token)
        return NULL;
    if (**rest)
        *(*rest)++ = '\0';
    return token;
}

char *strtok(char *restrict text, const char *restrict delimiters) {
    static _Thread_local char *rest;
    return text || rest ? strtok_r(text, delimiters, &rest) : NULL;
}

int ffs(int value) {
    return __builtin_ffs(value);
}

int ffsl(long value) {
    return __builtin_ffsl(value);
}

int ffsll(long long value) {
    return __builtin_ffsll(value);
}

/* With _FORTIFY_SOURCE, glibc's headers call these forms, which also get the room at the destination. */
#define CHECKED(Result, name, needed, arguments, ...) \
    Result __##name##_chk(__VA_ARGS__, size_t room) { \
        if (room != SIZE_MAX && (needed) > room)      \
            __builtin_trap();                         \
        return name arguments;                        \
    }

CHECKED(void *, memcpy, size, (to, from, size), void *to, const void *from, size_t size)
CHECKED(void *, memmove, size, (to, from, size), void *to, const void *from, size_t size)
CHECKED(void *, mempcpy, size, (to, from, size), void *to, const void *from, size_t size)
CHECKED(void *, memset, size, (to, byte, size), void *to, int byte, size_t size)
CHECKED(void, explicit_bzero, size, (to, size), void *to, size_t size)
CHECKED(char *, strcpy, strlen(from) + 1, (to, from), char *to, const char *from)
CHECKED(char *, stpcpy, strlen(from) + 1, (to, from), char *to, const char *from)
CHECKED(char *, strncpy, size, (to, from, size), char *to, const char *from, size_t size)
CHECKED(char *, stpncpy, size, (to, from, size), char *to, const char *from, size_t size)
CHECKED(char *, strcat, strlen(to) + strlen(from) + 1, (to, from), char *to, const char *from)
CHECKED(char *, strncat, strlen(to) + strnlen(from, most) + 1, (to, from, most), char *to, const char *from,
        size_t most)
