/* What the reference's code calls to round to __bf16, as libgcc has it only from version 13. These are static, so
 * that a kernel which lacks its own does not link. */

// NOLINTBEGIN(bugprone-reserved-identifier)
/* A _Float16 is returned in the same register as a __bf16. */
static _Float16 upper_half(float x) {
    _Float16 upper;
    memcpy(&upper, (char *)&x + 2, sizeof upper);
    return upper;
}

__attribute__((used)) static _Float16 __truncdfbf2(double x) {
    int unit = x == 0 || !isfinite(x) || ilogb(x) < -126 ? -133 : ilogb(x) - 7;
    return upper_half((float)ldexp(rint(ldexp(x, -unit)), unit));
}

/* A __bf16 that is only moved passes through here too, and must keep its bits. */
__attribute__((used)) static _Float16 __truncsfbf2(float x) {
    return __builtin_bit_cast(unsigned, x) & 0xffff ? __truncdfbf2(x) : upper_half(x);
}
// NOLINTEND(bugprone-reserved-identifier)
