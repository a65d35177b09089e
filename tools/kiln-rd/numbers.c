#include "numbers.h"

#include "util.h"

static const struct number_type types[] = {
    {"Int8 int8 char", 1, SIGNED},      {"UInt8 uint8 uchar", 1, UNSIGNED},
    {"Int16 int16 short", 2, SIGNED},   {"UInt16 uint16 ushort", 2, UNSIGNED},
    {"Int32 int32 int", 4, SIGNED},     {"UInt32 uint32 uint", 4, UNSIGNED},
    {"Int64 int64", 8, SIGNED},         {"UInt64 uint64", 8, UNSIGNED},
    {"Float32 float32 float", 4, REAL}, {"Float64 float64 double", 8, REAL},
};

const struct number_type *find_number_type(const char *name) {
    for (size_t i = 0; i < COUNT(types); i++)
        if (is_one_of(name, types[i].names))
            return &types[i];
    return NULL;
}

uint64_t decode_bits(const unsigned char *bytes, size_t size, bool big_endian) {
    uint64_t bits = 0;
    for (size_t i = 0; i < size; i++)
        bits = bits << 8 | bytes[big_endian ? i : size - 1 - i];
    return bits;
}

double decode_number(const struct number_type *type, const unsigned char *bytes, bool big_endian) {
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } value = {decode_bits(bytes, type->size, big_endian)};
    uint64_t sign = (uint64_t)1 << (8 * type->size - 1);
    if (type->kind == REAL)
        return type->size == 8 ? value.wide : value.narrow;
    return type->kind == SIGNED ? (double)(int64_t)((value.bits ^ sign) - sign) : (double)value.bits;
}
