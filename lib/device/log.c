/* printf and assert, as entries in the launch's log. kiln-lower-printf makes the calls of kiln_print. */
#include "device/log.h"

/* kiln-bind-log lowers this. */
_Noreturn void kiln_leave_kernel(void);

/* Not every device has 64-bit atomics. So only the low half of a counter grows, and it stops soon after
 * KILN_LOG_COUNT_LIMIT. Each running work-item may add a small amount past that, and two million of them would
 * still not wrap it. A large amount is cut to fit. Returns the count before, and leaves what was added. */
static uint32_t count(uint64_t *counter, uint64_t *amount) {
    enum { SMALL = 1024 };
    uint32_t *halves = (uint32_t *)counter;
    uint32_t before = halves[1] ? KILN_LOG_COUNT_LIMIT : kiln_atomic_load(halves);
    while (before < KILN_LOG_COUNT_LIMIT) {
        if (*amount <= SMALL)
            return kiln_atomic_add(halves, (uint32_t)*amount);
        uint32_t room = KILN_LOG_COUNT_LIMIT - before, step = *amount < room ? *amount : room;
        uint32_t found = kiln_atomic_compare_exchange(halves, before, before + step);
        if (found == before)
            return *amount = step, before;
        before = found;
    }
    return *amount = 0, before;
}

/* Copies at most `limit` characters and a NUL, and returns that size. With a negative offset it only
 * measures. */
static long copy_text(char *base, long offset, const char *text, unsigned limit) {
    unsigned length = 0;
    for (; length < limit && text[length]; length++)
        if (offset >= 0)
            base[offset + length] = text[length];
    if (offset >= 0)
        base[offset + length] = '\0';
    return length + 1L;
}

/* Places the format and the strings that it prints from `end` on, and returns where they end. */
static long add_texts(char *record, bool writing, long end, long limit, const char *format,
                      const uint64_t *words, unsigned arguments) {
    uint64_t *stored = (uint64_t *)(record + sizeof(struct kiln_log_record));
    end += copy_text(record, writing ? end : -1, format, limit - end - 1);
    unsigned next = 0;
    for (long at = 0; format[at] && end < limit;) {
        if (format[at] != '%') {
            at++;
            continue;
        }
        struct kiln_conversion conversion = kiln_scan_conversion(format + at);
        at += conversion.size;
        next += (conversion.width == KILN_FROM_ARGUMENT) + (conversion.precision == KILN_FROM_ARGUMENT);
        if (conversion.letter == 's' && !conversion.bytes && next < arguments && words[next]) {
            unsigned most =
                conversion.precision == KILN_FROM_ARGUMENT ? words[next - 1] : conversion.precision;
            if (writing)
                stored[next] = end;
            end += copy_text(record, writing ? end : -1, (const char *)words[next],
                             most < limit - end - 1 ? most : limit - end - 1);
        }
        next += conversion.letter != '%';
    }
    return end;
}

/* False if the log lacks room for a record of that size. */
static inline __attribute__((always_inline)) bool reserve(struct kiln_log *log, uint64_t *size,
                                                          uint64_t *offset) {
    *offset = count(&log->reserved, size);
    if (*offset + *size > log->capacity || *offset + *size >= KILN_LOG_COUNT_LIMIT) {
        kiln_atomic_add((uint32_t *)&log->lost, (uint32_t)*size);
        return false;
    }
    return true;
}

__attribute__((noinline)) char *kiln_log_bytes(struct kiln_log *log, unsigned file, size_t length) {
    uint64_t offset, size = (sizeof(struct kiln_log_record) + sizeof(uint64_t) + length + 8) / 8 * 8;
    if (!is_usable(log) || length >= KILN_LOG_COUNT_LIMIT || !reserve(log, &size, &offset))
        return NULL;
    struct kiln_log_record *record = (struct kiln_log_record *)((char *)(log + 1) + offset);
    *record = (struct kiln_log_record){size, file | KILN_LOG_BYTES, 1, 1};
    *(uint64_t *)(record + 1) = length;
    return (char *)(record + 1) + sizeof(uint64_t);
}

/* The second walk stays within what the first measured, even if another work-item lengthens a string. */
__attribute__((noinline)) void kiln_log_record(struct kiln_log *log, unsigned file, const char *format,
                                               const uint64_t *words, unsigned arguments,
                                               unsigned word_count) {
    if (!is_usable(log))
        return;
    long texts = sizeof(struct kiln_log_record) + word_count * sizeof *words;
    uint64_t size = (add_texts((char *)log, false, texts, INT32_MAX, format, words, arguments) + 7) / 8 * 8;
    uint64_t offset;
    if (!reserve(log, &size, &offset))
        return;
    struct kiln_log_record *record = (struct kiln_log_record *)((char *)(log + 1) + offset);
    *record = (struct kiln_log_record){size, file, arguments, word_count};
    for (unsigned i = 0; i < word_count; i++)
        ((uint64_t *)(record + 1))[i] = words[i];
    add_texts((char *)record, true, texts, size, format, words, arguments);
}

void kiln_print(unsigned file, const char *format, const uint64_t *words, unsigned arguments,
                unsigned word_count) {
    kiln_log_record(kiln_log_of_launch(), file, format, words, arguments, word_count);
}

/* True for the first failure, whose caller then adds its ids. */
__attribute__((noinline)) bool kiln_log_failure(struct kiln_log *log, const char *condition, const char *file,
                                                unsigned line, const char *function) {
    if (!is_usable(log) || count(&log->failures, &(uint64_t){1}) != 0)
        return false;
    log->failure.line = line;
    copy_text(log->failure.file, 0, file, KILN_LOG_TEXT_SIZE - 1);
    copy_text(log->failure.function, 0, function, KILN_LOG_TEXT_SIZE - 1);
    copy_text(log->failure.condition, 0, condition, KILN_LOG_TEXT_SIZE - 1);
    return true;
}

/* What glibc's assert calls. */
_Noreturn void __assert_fail(const char *condition, const char *file, unsigned line, const char *function) {
    struct kiln_log *log = kiln_log_of_launch();
    if (kiln_log_failure(log, condition, file, line, function)) {
#pragma clang loop unroll(full)
        for (unsigned d = 0; d < 3; d++) {
            log->failure.global_id[d] = kiln_global_id(d);
            log->failure.group_id[d] = kiln_group_id(d);
        }
    }
    kiln_leave_kernel();
}

_Noreturn void abort(void) {
    __assert_fail("", "", 0, "");
}

/* kiln-lower-traps makes the calls of this. */
_Noreturn void kiln_trap(const char *place) {
    __assert_fail("", place, 0, "");
}

_Noreturn void kiln_fail(const char *place, const char *message) {
    __assert_fail(message, place, 0, "");
}

__attribute__((noinline)) void kiln_describe_exit(char *message, int status) {
    static const char words[] = "exit was called with status -";
    long end = copy_text(message, 0, words, sizeof words - 1 - (status >= 0)) - 1;
    unsigned size = status < 0 ? -(unsigned)status : (unsigned)status, power = 1;
    while (size / power >= 10)
        power *= 10;
    for (; power; power /= 10)
        message[end++] = (char)('0' + size / power % 10);
    message[end] = '\0';
}

uint32_t *kiln_exit_flag(void) KILN_PURE_;

_Noreturn void exit(int status) {
    if (status == 0) {
        kiln_atomic_store(kiln_exit_flag(), 1);
        kiln_leave_kernel();
    }
    char message[48];
    kiln_describe_exit(message, status);
    kiln_fail("", message);
}

_Noreturn void _exit(int status) {
    exit(status);
}

_Noreturn void _Exit(int status) {
    exit(status);
}

_Noreturn void quick_exit(int status) {
    exit(status);
}
