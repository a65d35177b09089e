/* Powers, roots and logarithms are exact where the type can hold the result. The cases are built backwards
 * from such results, with products that a long double holds exactly. */
// RUN: %compile -O2 -lm && %run-everywhere
#include <kiln/builtins.h>

#include "harness.h"

enum function { POW, POWN, POWR, ROOTN, CBRT, EXP2, LOG2, EXP10, LOG10, HYPOT, TGAMMA };
enum { MOST_CASES = 20000 };

static struct row {
    enum function function;
    long double x, y, result;
} rows[MOST_CASES];
static int row_count;

static void add(enum function function, long double x, long double y, long double result) {
    EXPECT(row_count < MOST_CASES);
    rows[row_count++] = (struct row){function, x, y, result};
}

static void add_powers_of(long double base) {
    long double powers[34] = {1};
    int count = 1;
    for (; count < 34 && fmal(powers[count - 1], base, -(double)(powers[count - 1] * base)) == 0; count++)
        powers[count] = powers[count - 1] * base;
    for (int n = 0; n < count; n++) {
        add(POW, base, n, powers[n]);
        add(POWN, -base, n, n % 2 ? -powers[n] : powers[n]);
        if (n)
            add(ROOTN, powers[n], n, base);
        for (int root = 2; root < count && n % 2; root *= 2)
            add(POWR, powers[root], (long double)n / root, powers[n]);
    }
    if (count > 3)
        add(CBRT, -powers[3], 0, -base);
}

static void add_cases(void) {
    static const long double large[] = {255,     4095,   4097,     208063,        94906265,
                                        0x3p-50, 0x5p40, 0x7p-340, 0x1.fffffep127};
    row_count = 0;
    for (int base = 2; base < 50; base++)
        add_powers_of(base), add_powers_of(base / 64.0L);
    for (size_t i = 0; i < COUNT(large); i++)
        add_powers_of(large[i]);
    for (int n = -1022; n < 1024; n += abs(n) < 130 ? 1 : 7) {
        add(EXP2, n, 0, ldexpl(1, n));
        add(LOG2, ldexpl(1, n), 0, n);
        add(POW, 0.25, n / -2.0, ldexpl(1, n));
        add(POW, ldexpl(1, n), -1, ldexpl(1, -n));
    }
    long double power = 1, factorial = 1;
    for (int n = 0; n <= 22; power *= 10, factorial *= ++n) {
        add(EXP10, n, 0, power);
        add(LOG10, power, 0, n);
        add(TGAMMA, n + 1, 0, factorial);
    }
    for (int i = 0; i < 1500; i++) {
        long limit = (long[]){30, 2800, 60000000}[i % 3];
        long m = random_bits() % limit + 1, n = random_bits() % limit + 1;
        add(HYPOT, m * m - n * n, 2 * m * n, m * m + n * n);
    }
}

#define TEST_TYPE(T)                                                                                     \
    KILN_KERNEL void apply_##T(T *values, const T *others, const int *functions, int count) {            \
        int i = kiln_global_id(0);                                                                       \
        if (i >= count)                                                                                  \
            return;                                                                                      \
        T x = values[i], y = others[i];                                                                  \
        enum function f = functions[i];                                                                  \
        values[i] = f == POW     ? pow(x, y)                                                             \
                    : f == POWN  ? pown(x, (int)y)                                                       \
                    : f == POWR  ? powr(x, y)                                                            \
                    : f == ROOTN ? rootn(x, (int)y)                                                      \
                    : f == CBRT  ? cbrt(x)                                                               \
                    : f == EXP2  ? exp2(x)                                                               \
                    : f == LOG2  ? log2(x)                                                               \
                    : f == EXP10 ? exp10(x)                                                              \
                    : f == LOG10 ? log10(x)                                                              \
                    : f == HYPOT ? hypot(x, y)                                                           \
                                 : tgamma(x);                                                            \
    }                                                                                                    \
    static bool fits_##T(long double x) { /* a driver may flush subnormals */                            \
        return (T)x == x && (x == 0 || __builtin_isnormal((T)x));                                        \
    }                                                                                                    \
    TEST(exact_##T) {                                                                                    \
        T *values = ARRAY(T, MOST_CASES), *others = ARRAY(T, MOST_CASES);                                \
        int *functions = ARRAY(int, MOST_CASES), count = 0;                                              \
        add_cases();                                                                                     \
        for (const struct row *row = rows; row < rows + row_count; row++)                                \
            if (fits_##T(row->x) && fits_##T(row->y) && fits_##T(row->result)) {                         \
                values[count] = row->x, others[count] = row->y, functions[count] = row->function;        \
                rows[count++] = *row;                                                                    \
            }                                                                                            \
        EXPECT(count > 4000);                                                                            \
        LAUNCH(KILN_RANGE(.global = {count}), apply_##T, ON_DEVICE(values), ON_DEVICE(others),           \
               ON_DEVICE(functions), count);                                                             \
        for (int i = 0; i < count; i++)                                                                  \
            if (values[i] != rows[i].result)                                                             \
                FAIL("function %d of %La and %Lg is %a, not %a", rows[i].function, rows[i].x, rows[i].y, \
                     (double)values[i], (double)rows[i].result);                                         \
    }
TEST_TYPE(float)
TEST_TYPE(double)
