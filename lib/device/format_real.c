/* %a, %e, %f and %g. Every double is a whole number over a power of ten, so integers give its exact digits. */
#include "device/format.h"

enum { FRACTION_BITS = 52, FRACTION_NIBBLES = 13, BIAS = 1023, NOT_FINITE = 2047 };
enum { LIMB_DIGITS = 9, LIMB = 1000000000, MOST_DIGITS = 768 }; /* those of 2^53 * 5^1074, and a carry */

/* The value is the number in the limbs over 10^scale. A digit's place is its power of ten in that value. */
struct decimal {
    uint32_t limbs[MOST_DIGITS / LIMB_DIGITS + 1]; /* from the lowest */
    int count, scale;
};

static uint32_t power(uint32_t base, int exponent) {
    uint32_t result = 1;
    while (exponent--)
        result *= base;
    return result;
}

/* Multiplies the limbs from `first` on, and adds to that one. */
static void multiply_add(struct decimal *number, int first, uint32_t factor, uint64_t carry) {
    for (int i = first; i < number->count || carry; i++) {
        carry += i < number->count ? (uint64_t)number->limbs[i] * factor : 0;
        number->limbs[i] = carry % LIMB;
        number->count += i == number->count;
        carry /= LIMB;
    }
}

/* Of mantissa * 2^exponent. */
static void expand(struct decimal *number, uint64_t mantissa, int exponent) {
    enum { MOST_FIVES = 13, MOST_TWOS = 31 }; /* in 32 bits */
    number->count = 0;
    number->scale = exponent < 0 ? -exponent : 0;
    multiply_add(number, 0, 1, mantissa);
    for (int left = __builtin_abs(exponent), step; left > 0; left -= step) {
        step = exponent < 0 ? MOST_FIVES : MOST_TWOS;
        step = step < left ? step : left;
        multiply_add(number, 0, exponent < 0 ? power(5, step) : 1U << step, 0);
    }
}

static unsigned digit_at(const struct decimal *number, long place) {
    long index = place + number->scale;
    if (index < 0 || index >= number->count * LIMB_DIGITS)
        return 0;
    return number->limbs[(int)index / LIMB_DIGITS] / power(10, (int)index % LIMB_DIGITS) % 10;
}

static int highest_place(const struct decimal *number) {
    if (!number->count)
        return 0;
    int place = (number->count - 1) * LIMB_DIGITS - number->scale;
    for (uint32_t top = number->limbs[number->count - 1]; top >= 10; top /= 10)
        place++;
    return place;
}

/* To the nearest, or to an even digit. What is below the place means nothing afterwards. */
static void round_at(struct decimal *number, long place) {
    unsigned next = digit_at(number, place - 1);
    if (next < 5)
        return;
    int index = (int)place + number->scale, limb = (index - 1) / LIMB_DIGITS;
    bool up =
        next > 5 || digit_at(number, place) % 2 || number->limbs[limb] % power(10, (index - 1) % LIMB_DIGITS);
    while (!up && limb > 0)
        up = number->limbs[--limb];
    if (up)
        multiply_add(number, index / LIMB_DIGITS, 1, power(10, index % LIMB_DIGITS));
}

/* The digits from place `first` are printed, with the point after `unit`, and `precision` more after that. */
struct layout {
    int first, unit, exponent;
    long precision;
    bool has_exponent;
};

static struct layout lay_out_decimal(struct decimal *number, const struct conversion *conversion) {
    char style = conversion->letter | 0x20;
    long precision = conversion->precision < 0 ? 6 : conversion->precision;
    precision -= style == 'g' && precision > 0;
    round_at(number, (style == 'f' ? 0 : highest_place(number)) - precision);
    int top = highest_place(number);
    struct layout layout = {top, top, top, precision, true};
    if (style == 'f' || (style == 'g' && top >= -4 && top <= precision))
        layout = (struct layout){top > 0 ? top : 0, .precision = style == 'f' ? precision : precision - top};
    if (style == 'g' && !(conversion->flags & ALTERNATE)) {
        if (layout.precision > layout.unit + number->scale)
            layout.precision = layout.unit + number->scale;
        while (layout.precision > 0 && !digit_at(number, layout.unit - layout.precision))
            layout.precision--;
    }
    return layout;
}

static struct layout lay_out_hex(uint64_t *mantissa, int exponent, long precision) {
    if (precision < 0) {
        precision = FRACTION_NIBBLES - __builtin_ctzl(*mantissa | 1UL << FRACTION_BITS) / 4;
    } else if (precision < FRACTION_NIBBLES) {
        int dropped = FRACTION_BITS - 4 * (int)precision;
        *mantissa += (1UL << (dropped - 1)) - 1 + (*mantissa >> dropped & 1);
    }
    return (struct layout){.exponent = exponent, precision, true};
}

static unsigned nibble_at(uint64_t mantissa, long place) {
    return place < -FRACTION_NIBBLES ? 0 : mantissa >> (FRACTION_BITS + 4 * place) & 15;
}

APART void kiln_format_real(struct sink *sink, struct conversion *conversion, uint64_t bits) {
    int biased = bits >> FRACTION_BITS & NOT_FINITE;
    uint64_t fraction = bits & ((1UL << FRACTION_BITS) - 1);
    uint64_t mantissa = fraction | (uint64_t)(biased != 0) << FRACTION_BITS;
    int exponent = mantissa ? (biased ? biased : 1) - BIAS : 0;
    char lower = conversion->letter & 0x20;
    bool is_finite = biased != NOT_FINITE, is_hex = is_finite && (conversion->letter | 0x20) == 'a';

    struct decimal number;
    struct layout layout = {.first = 2}; /* for the three letters of inf and nan */
    if (is_hex) {
        layout = lay_out_hex(&mantissa, exponent, conversion->precision);
    } else if (is_finite) {
        int zeros = __builtin_ctzl(mantissa | 1UL << FRACTION_BITS);
        expand(&number, mantissa >> zeros, exponent - FRACTION_BITS + zeros);
        layout = lay_out_decimal(&number, conversion);
    } else {
        conversion->flags &= ~(ZEROS | ALTERNATE);
    }

    bool has_point = layout.precision || conversion->flags & ALTERNATE;
    unsigned size = __builtin_abs(layout.exponent);
    int exponent_digits = 1 + (size >= 10 || !is_hex) + (size >= 100) + (size >= 1000);
    long spare = open_field(sink, conversion, sign_of(conversion, bits >> 63), is_hex ? 'X' | lower : '\0',
                            layout.first - layout.unit + 1 + has_point + layout.precision +
                                (layout.has_exponent ? 2 + exponent_digits : 0));
    for (long place = layout.first; place >= layout.unit - layout.precision; place--) {
        put(sink, is_finite
                      ? digit_letter(is_hex ? nibble_at(mantissa, place) : digit_at(&number, place), !lower)
                      : "FNINAN"[place + (fraction ? 3 : 0)] | lower);
        if (place == layout.unit && has_point)
            put(sink, '.');
    }
    if (layout.has_exponent) {
        put(sink, (is_hex ? 'P' : 'E') | lower);
        put(sink, layout.exponent < 0 ? '-' : '+');
        for (unsigned unit = power(10, exponent_digits - 1); unit; unit /= 10)
            put(sink, '0' + size / unit % 10);
    }
    fill(sink, ' ', spare);
}
