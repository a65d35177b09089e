/* What the back end calls to round to bfloat. The result is in the low 16 bits of the register. */
#include <stdint.h>

union single {
    float value;
    uint32_t bits;
};

/* The back end also calls this for a bfloat that it has only moved, so a NaN keeps its bits if it can. */
float __truncsfbf2(float x) { // NOLINT(bugprone-reserved-identifier)
    uint32_t bits = (union single){x}.bits, upper = bits >> 16;
    if (x == x)
        upper = (bits + 0x7fff + (upper & 1)) >> 16;
    else if (bits & 0xffff)
        upper |= 0x40;
    return (union single){.bits = upper}.value;
}

/* Ten bits of the fraction fit a float exactly. The last stands for all the rest, so only one rounding counts. */
float __truncdfbf2(double x) { // NOLINT(bugprone-reserved-identifier)
    union {
        double value;
        uint64_t bits;
    } wide = {x};
    uint64_t rest = (UINT64_C(1) << 42) - 1;
    wide.bits = (wide.bits | ((wide.bits & rest) + rest)) & ~rest;
    return __truncsfbf2((float)wide.value);
}
