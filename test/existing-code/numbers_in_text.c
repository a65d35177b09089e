// snprintf, sscanf and strtod give in a kernel what glibc gives on the host.
// RUN: %kilncc %quick-targets -O2 -w %s -o %t
// RUN: %on-each-quick %t
// RUN: %kilncc -O0 -g --targets=host -w %s -o %t.O0
// RUN: %on-host %t.O0
#include "conformance/harness.h"

#include <errno.h>
#include <float.h>
#include <math.h>

#define PICK(...) ((const char *[]){__VA_ARGS__})[random_bits() % COUNT(((const char *[]){__VA_ARGS__}))]

enum action { PRINT, SCAN, PARSE };

struct trial {
    enum action action;
    char format[44], input[1024];
    size_t size;
    uint64_t word;
    double real;
    struct outcome {
        int result, error;
        char output[4][128];
    } outcome;
};

static void perform(struct trial *trial) {
    char(*out)[128] = trial->outcome.output, *end;
    errno = 0;
    if (trial->action == PRINT) {
        /* A format takes the real or the word first, whichever it needs: they travel apart. */
        trial->outcome.result = snprintf((char *)&trial->outcome.output, trial->size, trial->format,
                                         trial->word, trial->real, "text", L"wide", out[3] + 120);
    } else if (trial->action == SCAN) {
        trial->outcome.result = sscanf(trial->input, trial->format, out[0], out[1], out[2], out[3]);
        errno = 0;
    } else if (trial->word & 1) {
        memcpy(out[0], &(double){strtod(trial->input, &end)}, sizeof(double));
        trial->outcome.result = (int)(end - trial->input);
    } else {
        memcpy(out[0], &(float){strtof(trial->input, &end)}, sizeof(float));
        trial->outcome.result = (int)(end - trial->input);
    }
    trial->outcome.error = errno;
}

KILN_KERNEL void perform_all(struct trial *trials) {
    perform(&trials[kiln_global_id(0)]);
}

static void compare(enum action action, void make(struct trial *)) {
    int count = getenv("TRIALS") ? atoi(getenv("TRIALS")) : 512;
    struct trial *trials = ARRAY(struct trial, count);
    for (int i = 0; i < count; i++) {
        trials[i].action = action;
        trials[i].format[0] = trials[i].input[0] = '\0';
        trials[i].size = random_bits() % 4 ? 500 : random_bits() % 12;
        trials[i].word = random_bits() % 9 ? (int64_t)random_bits() >> random_bits() % 64 : 0;
        make(&trials[i]);
    }
    struct trial *expected = memcpy(ARRAY(struct trial, count), trials, count * sizeof *trials);
    LAUNCH(KILN_RANGE(.global = {count}, .local = {32}), perform_all, ON_DEVICE(trials));
    for (int i = 0; i < count; i++) {
        perform(&expected[i]);
        const struct outcome *got = &trials[i].outcome, *right = &expected[i].outcome;
        if (memcmp(got, right, sizeof *got) != 0)
            FAIL("'%s' with '%s', %#lx and %a gives %d, errno %d and '%.99s', not %d, %d and '%.99s'",
                 trials[i].format, trials[i].input, trials[i].word, trials[i].real, got->result, got->error,
                 got->output[0], right->result, right->error, right->output[0]);
    }
}

static double random_real(void) {
    static const double edges[] = {0,       -0.0,    INFINITY,     -NAN,
                                   DBL_MAX, DBL_MIN, DBL_TRUE_MIN, 0x1.fffffffffffffp-1022};
    uint64_t bits = random_bits();
    switch (random_bits() % 6) {
    case 0:
        return edges[bits % COUNT(edges)];
    case 1: /* ties */
        return ldexp((double)(bits % 20000), -(int)(random_bits() % 12));
    case 2: /* carries */
        return pow(10, (int)(bits % 30) - 12) * (1 - pow(10, -(double)(random_bits() % 17)) / 2);
    case 3:
        return (int)bits / 1000.0;
    default:
        return __builtin_bit_cast(double, bits);
    }
}

static void make_format(struct trial *trial, const char *flags, const char *length, const char *letter) {
    char *at = stpcpy(trial->format, "<%");
    for (int n = random_bits() % 4; n--;)
        *at++ = flags[random_bits() % strlen(flags)];
    if (random_bits() % 2)
        at += sprintf(at, "%d", (int)(random_bits() % 30 + 1));
    if (random_bits() % 3)
        at += sprintf(at, ".%d", (int)(random_bits() % (random_bits() % 9 ? 20 : 1100)));
    sprintf(at, "%s%s>", length, letter);
}

/* glibc's %#g loses its zeros when rounding carries into the exponent. */
static void make_printed_real(struct trial *trial) {
    const char *letter = PICK("f", "e", "g", "a", "F", "E", "G", "A");
    make_format(trial, (*letter | 0x20) == 'g' ? "-+ 0" : "-+ 0#", "", letter);
    trial->real = random_real();
}

static void make_printed_integer(struct trial *trial) {
    make_format(trial, "-+ 0#", PICK("", "h", "hh", "l", "ll", "z", "j", "t"),
                PICK("d", "i", "u", "o", "x", "X"));
}

static void make_printed_other(struct trial *trial) {
    strcpy(trial->format, PICK("%8p|%-7s|%.2ls%n", "%c%5.3s%%%6ls%hhn", "%lc", "%*s|", "%.*f", "%#*g",
                               "%3$s %2$*1$.*1$f %1$d %2$a", "%d %y"));
    trial->word = random_bits() % 4 ? random_bits() % 40 - 20 : 0;
    trial->real = 2.5;
}

TEST(printing) {
    compare(PRINT, make_printed_real);
    compare(PRINT, make_printed_integer);
    compare(PRINT, make_printed_other);
}

static void make_near_miss(struct trial *trial) {
    for (int n = random_bits() % 6; n--;)
        strcat(trial->input, PICK("0", "1", "9", ".", "e", "-", "+", "x", "0x", "p", "f", "inf", "inity",
                                  "NaN", " ", ",", "]", "%", "(7)", "99999999999999999999"));
}

/* Halfway between two neighbours, to some number of digits. */
static void make_hard_number(struct trial *trial) {
    double x = random_real();
    long double tie = trial->word & 1 ? ((long double)x + nextafter(x, 0)) / 2
                                      : ((long double)(float)x + nextafterf((float)x, 0)) / 2;
    /* Some versions of glibc round subnormal numbers wrongly, when they are written in hexadecimal. */
    bool may_be_hex = fabs(x) > FLT_MIN && random_bits() % 4 == 0;
    sprintf(trial->input, may_be_hex ? "%.*La" : "%.*Le",
            (int)(random_bits() % (random_bits() % 4 ? 25 : 900)), tie);
}

TEST(parsing) {
    compare(PARSE, make_hard_number);
    compare(PARSE, make_near_miss);
}

static void make_scanned(struct trial *trial) {
    make_near_miss(trial);
    for (int n = random_bits() % 3 + 1; n--;)
        sprintf(trial->format + strlen(trial->format), "%s%%%s%s", PICK("", "", "", " ", ",", "%%"),
                PICK("", "", "*", "2", "5"),
                PICK("d", "i", "u", "x", "o", "hhd", "lu", "lli", "f", "lg", "s", "c", "n", "[0-9]", "[^ ,]",
                     "[]a-f-]"));
    strcat(trial->format, "%n");
}

TEST(scanning) {
    compare(SCAN, make_scanned);
}
