#include "analysis/offsets.h"

#include <stdlib.h>
#include <string.h>

#include "ir/address.h"
#include "ir/inspect.h"

static int64_t gcd(int64_t x, int64_t y) {
    return y ? gcd(y, x % y) : llabs(x);
}

static bool is_near(int64_t offset) {
    return offset > -KILN_FAR && offset < KILN_FAR;
}

struct kiln_offsets kiln_any_offset(void) {
    return (struct kiln_offsets){0, 1, -KILN_FAR, KILN_FAR};
}

struct kiln_offsets kiln_exact_offset(int64_t offset) {
    return is_near(offset) ? (struct kiln_offsets){offset, 0, offset, offset} : kiln_any_offset();
}

static int64_t add_bounds(int64_t x, int64_t y, int64_t none) {
    return is_near(x) && is_near(y) && is_near(x + y) ? x + y : none;
}

struct kiln_offsets kiln_add_offsets(struct kiln_offsets x, struct kiln_offsets y) {
    if (!is_near(x.anchor + y.anchor))
        return kiln_any_offset();
    return (struct kiln_offsets){x.anchor + y.anchor, gcd(x.stride, y.stride),
                                 add_bounds(x.low, y.low, -KILN_FAR), add_bounds(x.high, y.high, KILN_FAR)};
}

struct kiln_offsets kiln_negate_offsets(struct kiln_offsets x) {
    return (struct kiln_offsets){-x.anchor, x.stride, -x.high, -x.low};
}

/* An array of one element or none may be the open end of a struct. */
static struct kiln_offsets offsets_of_index(struct gep_index index) {
    int64_t size = index.bytes, times = 1, offset;
    if (index.is_member || kiln_read_constant(index.value, &times))
        return __builtin_mul_overflow(times, size, &offset) ? kiln_any_offset() : kiln_exact_offset(offset);
    if (index.length > 1)
        return (struct kiln_offsets){0, size, 0, (int64_t)(index.length - 1) * size};
    return (struct kiln_offsets){0, size, -KILN_FAR, KILN_FAR};
}

struct kiln_offsets kiln_offsets_of_gep(struct kiln_job *job, LLVMValueRef gep) {
    struct kiln_offsets sum = kiln_exact_offset(0);
    if (!kiln_is_pointer(gep))
        return kiln_any_offset();
    kiln_each_gep_index(index, job, gep)
        sum = kiln_add_offsets(sum, offsets_of_index(index));
    return sum;
}

bool kiln_widen_offsets(struct kiln_offsets *set, struct kiln_offsets more) {
    struct kiln_offsets old = *set;
    if (memcmp(&old, &more, sizeof old) == 0)
        return false;
    set->stride = gcd(gcd(old.stride, more.stride), old.anchor - more.anchor);
    set->low = more.low < old.low ? -KILN_FAR : old.low;
    set->high = more.high > old.high ? KILN_FAR : old.high;
    return set->stride != old.stride || set->low != old.low || set->high != old.high;
}

bool kiln_may_overlap(struct kiln_offsets x, int64_t x_size, struct kiln_offsets y, int64_t y_size) {
    if (x.low >= y.high + y_size || y.low >= x.high + x_size)
        return false;
    int64_t period = gcd(x.stride, y.stride);
    if (!period)
        return true;
    int64_t ahead = ((y.anchor - x.anchor) % period + period) % period; /* from an x to the next y */
    return ahead < x_size || period - ahead < y_size;
}
