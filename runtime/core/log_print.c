/* Formats a kernel's printf on the host, one conversion at a time. One that is unknown, or lacks its
 * argument, is printed as it stands. */
#include "runtime/core/log.h"

#include "runtime/base/util.h"
#include <kiln/abi/log.h>

#include <math.h>
#include <stdio.h>

enum { MOST_FLAGS = 8, MOST_LANES = 16 };

struct reader {
    FILE *file;
    const char *bytes; /* of the whole record, which a NUL follows sooner or later */
    struct kiln_log_record record;
    uint32_t next; /* argument */
};

static const char *word_at(const struct reader *reader, uint64_t place) {
    return reader->bytes + sizeof reader->record + place * sizeof(uint64_t);
}

static uint64_t read_bits(const char *at, size_t bytes) {
    uint64_t bits = 0;
    memcpy(&bits, at, bytes);
    return bits;
}

static uint64_t take_word(struct reader *reader) {
    return read_bits(word_at(reader, reader->next++), sizeof(uint64_t));
}

/* Not every C compiler has a half type. */
static double half_value(uint64_t bits) {
    unsigned exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                  : exponent     ? (1024.0 + fraction) * (1U << exponent) * 0x1p-25
                                 : fraction * 0x1p-24;
    return bits >> 15 ? -size : size;
}

static double real_value(uint64_t bits, int bytes) {
    union {
        uint64_t bits;
        float single;
        double whole;
    } value = {bits};
    return bytes == 2 ? half_value(bits) : bytes == 4 ? value.single : value.whole;
}

static void print_value(const struct reader *reader, const char *text, struct kiln_conversion conversion,
                        uint64_t bits) {
    FILE *file = reader->file;
    char letter = conversion.letter, format[MOST_FLAGS + sizeof "%*.*lld"];
    int width = conversion.width, precision = conversion.precision, unused_bits = 64 - 8 * conversion.bytes;
    snprintf(format, sizeof format, "%.*s*.*%s%c", 1 + (int)smaller(conversion.flag_count, MOST_FLAGS), text,
             strchr("diouxX", letter) ? "ll" : "", letter);
    if (letter == 'd' || letter == 'i')
        fprintf(file, format, width, precision, (long long)(bits << unused_bits) >> unused_bits);
    else if (strchr("ouxX", letter))
        fprintf(file, format, width, precision, (unsigned long long)(bits << unused_bits >> unused_bits));
    else if (letter == 'c')
        fprintf(file, format, width, KILN_ABSENT, (int)bits);
    else if (letter == 'p')
        fprintf(file, format, width, KILN_ABSENT, (void *)(uintptr_t)bits);
    else if (letter == 's')
        fprintf(file, format, width, precision,
                bits && bits < reader->record.size ? reader->bytes + bits : "(null)");
    else
        fprintf(file, format, width, precision, real_value(bits, conversion.bytes));
}

/* OpenCL's %v4hlf. Without a length, a lane is an int or a float. */
static bool print_vector(struct reader *reader, const char *text, struct kiln_conversion conversion) {
    size_t size = (size_t)conversion.bytes * (conversion.lanes == 3 ? 4 : conversion.lanes);
    uint64_t word = take_word(reader), place = size > sizeof word ? word : reader->next - 1;
    if (place >= reader->record.words || size > (reader->record.words - place) * sizeof word)
        return false;
    for (int lane = 0; lane < conversion.lanes; lane++) {
        fputs(lane ? "," : "", reader->file);
        print_value(reader, text, conversion,
                    read_bits(word_at(reader, place) + lane * conversion.bytes, conversion.bytes));
    }
    return true;
}

static bool print_conversion(struct reader *reader, const char *text, struct kiln_conversion conversion) {
    if (conversion.letter == '%')
        return fputc('%', reader->file), true;
    bool takes_width = conversion.width == KILN_FROM_ARGUMENT,
         takes_precision = conversion.precision == KILN_FROM_ARGUMENT;
    if (!conversion.letter || reader->next + takes_width + takes_precision >= reader->record.arguments)
        return false;
    conversion.width = takes_width                       ? (int)take_word(reader)
                       : conversion.width == KILN_ABSENT ? 0
                                                         : conversion.width;
    conversion.precision = takes_precision ? (int)take_word(reader) : conversion.precision;

    bool is_real = strchr("aAeEfFgG", conversion.letter),
         is_number = is_real || strchr("diouxX", conversion.letter);
    bool is_other = strchr("csp", conversion.letter) && !conversion.bytes;
    if (is_real && !conversion.lanes)
        conversion.bytes = sizeof(double);
    else if (!conversion.bytes)
        conversion.bytes = sizeof(int);
    if (is_number && conversion.lanes > 0 && conversion.lanes <= MOST_LANES)
        return print_vector(reader, text, conversion);
    uint64_t word = take_word(reader);
    if (conversion.lanes || !(is_number || is_other))
        return false;
    print_value(reader, text, conversion, word);
    return true;
}

static void print_record(struct reader *reader) {
    const char *at = word_at(reader, reader->record.words);
    flockfile(reader->file);
    while (*at) {
        size_t size = strcspn(at, "%");
        bool is_printed = false;
        if (size == 0) {
            struct kiln_conversion conversion = kiln_scan_conversion(at);
            is_printed = print_conversion(reader, at, conversion);
            size = conversion.size;
        }
        if (!is_printed)
            fwrite(at, 1, size, reader->file);
        at += size;
    }
    funlockfile(reader->file);
}

static void print_bytes(struct reader *reader) {
    const char *bytes = word_at(reader, reader->record.words);
    size_t room = reader->record.size - (bytes - reader->bytes);
    fwrite(bytes, 1, smaller(take_word(reader), room), reader->file);
}

void log_print_records(const char *records, size_t size) {
    struct kiln_log_record record;
    for (size_t at = 0; size - at >= sizeof record; at += record.size) {
        memcpy(&record, records + at, sizeof record);
        if (record.size > size - at || record.arguments > record.words ||
            sizeof record + record.words * sizeof(uint64_t) >= record.size)
            break;
        struct reader reader = {record.file & KILN_LOG_STDERR ? stderr : stdout, records + at, record, 0};
        if (record.file & KILN_LOG_BYTES && record.words)
            print_bytes(&reader);
        else
            print_record(&reader);
    }
    fflush(stdout);
}
