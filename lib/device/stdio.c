/* Output to stdout and stderr, where kiln-lower-printf cannot leave the formatting to the host: the file is a
 * value, the arguments are a va_list, or the call is through a pointer. The text goes to the log as it is. */
#include "device/libc.h"
#include "device/log.h"

typedef struct file FILE;

/* kiln-lower-printf puts this in the place of stdout and stderr. They have the host's values, so those that
 * the host hands over are the same. Without Kiln's runtime they are 1 and 2. */
FILE *kiln_standard_file(enum kiln_log_file file) {
    struct kiln_log *log = kiln_log_of_launch();
    uint64_t address = is_usable(log) ? *kiln_log_file_address(log, file) : 0;
    return (FILE *)(address ? address : file);
}

static enum kiln_log_file identify(FILE *file) {
    if (file == kiln_standard_file(KILN_LOG_STDOUT))
        return KILN_LOG_STDOUT;
    if (file != kiln_standard_file(KILN_LOG_STDERR))
        kiln_fail("", "a kernel can write to no file but stdout and stderr");
    return KILN_LOG_STDERR;
}

APART void kiln_write_bytes(struct kiln_log *log, unsigned file, const char *bytes, size_t size,
                            bool ends_line) {
    char *place = kiln_log_bytes(log, file, size + ends_line);
    for (size_t i = 0; place && i < size + ends_line; i++)
        place[i] = i < size ? bytes[i] : '\n';
}

static void write_bytes(FILE *file, const char *bytes, size_t size, bool ends_line) {
    kiln_write_bytes(kiln_log_of_launch(), identify(file), bytes, size, ends_line);
}

/* The first turn measures. It is a loop so that a driver which inlines everything has one copy. */
APART struct kiln_outcome kiln_write_formatted(struct kiln_log *log, unsigned file, const char *format,
                                               va_list list) {
    char *place = NULL;
#pragma clang loop unroll(disable)
    for (int length = 0;;) {
        size_t stored;
        struct kiln_outcome outcome = kiln_format(place, length, format, list, &stored);
        length = outcome.result;
        if (place || length <= 0 || !(place = kiln_log_bytes(log, file, length)))
            return outcome;
    }
}

size_t fwrite(const void *restrict items, size_t size, size_t count, FILE *restrict file) {
    write_bytes(file, items, size * count, false);
    return size ? count : 0;
}

int fputs(const char *restrict text, FILE *restrict file) {
    write_bytes(file, text, strlen(text), false);
    return 1;
}

int puts(const char *text) {
    size_t length = strlen(text);
    write_bytes(kiln_standard_file(KILN_LOG_STDOUT), text, length, true);
    return length + 1;
}

int fputc(int c, FILE *file) {
    write_bytes(file, &(char){c}, 1, false);
    return (unsigned char)c;
}

int putc(int c, FILE *file) {
    return fputc(c, file);
}

int putchar(int c) {
    return fputc(c, kiln_standard_file(KILN_LOG_STDOUT));
}

/* The host prints the log when the launch is done, and no sooner. */
int fflush(FILE *file) {
    if (file)
        identify(file);
    return 0;
}

int setvbuf(FILE *file, char *buffer, int mode, size_t size) {
    (void)buffer, (void)mode, (void)size;
    return fflush(file);
}

void setbuf(FILE *file, char *buffer) {
    setvbuf(file, buffer, 0, 0);
}

int ferror(FILE *file) {
    identify(file);
    return 0;
}

int vfprintf(FILE *restrict file, const char *restrict format, va_list list) {
    return conclude(kiln_write_formatted(kiln_log_of_launch(), identify(file), format, list));
}

int vprintf(const char *restrict format, va_list list) {
    return vfprintf(kiln_standard_file(KILN_LOG_STDOUT), format, list);
}

int __vfprintf_chk(FILE *file, int level, const char *format, va_list list) {
    (void)level;
    return vfprintf(file, format, list);
}

int __vprintf_chk(int level, const char *format, va_list list) {
    (void)level;
    return vprintf(format, list);
}

VARIADIC(printf, vprintf(format, list), )
VARIADIC(fprintf, vfprintf(file, format, list), FILE *file)
VARIADIC(__printf_chk, __vprintf_chk(level, format, list), int level)
VARIADIC(__fprintf_chk, __vfprintf_chk(file, level, format, list), FILE *file, int level)

void perror(const char *subject) {
    bool has_subject = subject && *subject;
    const uint64_t words[] = {(uintptr_t)(has_subject ? subject : ""), (uintptr_t)strerror(errno)};
    kiln_print(KILN_LOG_STDERR, has_subject ? "%s: %s\n" : "%s%s\n", words, 2, 2);
}
