/* What the kernels of random_kernels.py share with random_main.c. */
#include <kiln/kernel.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#define INTEGERS(X) X(int8_t) X(uint8_t) X(int16_t) X(uint16_t) X(int32_t) X(uint32_t) X(int64_t) X(uint64_t)
#define FLOATS(X) X(float) X(double)

enum {
    ITEMS = 1024,
    INPUT_SIZE = 4096,
    TILE_SIZE = 272
}; /* a launch has at most ITEMS, and x is below 256 */

typedef uint32_t quad __attribute__((ext_vector_type(4)));
typedef uint32_t pair __attribute__((ext_vector_type(2)));

#define AS_INPUT(type) type as_##type[INPUT_SIZE];
struct input {
    INTEGERS(AS_INPUT)
    FLOATS(AS_INPUT)
    quad as_quad[INPUT_SIZE];
};

#define AS_OUTPUT(type)                                                                         \
    struct {                                                                                    \
        type rising[ITEMS], falling[ITEMS], shuffled[ITEMS], results[3][ITEMS];                 \
        type by2[2 * ITEMS], by3[3 * ITEMS], by4[4 * ITEMS], runs[4 * ITEMS], rows[13 * ITEMS]; \
        type tallies[2048];                                                                     \
    } as_##type;
struct output {
    INTEGERS(AS_OUTPUT)
    FLOATS(AS_OUTPUT)
    quad quads[ITEMS];
    uint32_t counts[16];
};

#define PARAMETERS struct output *out, const struct input *restrict in, int a, int b

struct row {
    void (*kernel)(PARAMETERS);
    int seed, has_warps, is_hint;
    size_t required[3];
};
#define ROW(number, has_warps, is_hint, x, y, z)    \
    {                                               \
        seed##number, number, has_warps, is_hint, { \
            x, y, z                                 \
        }                                           \
    }
extern const struct row rows[];

#define START(type, id)                                                             \
    type x = id, i = x, lx = kiln_local_id(0);                                      \
    int y = kiln_global_id(1) + kiln_global_size(1) * kiln_global_id(2), u = b & 7; \
    int gy = kiln_group_id(1);                                                      \
    type item = y * (type)kiln_global_size(0) + x

#define START_WARP()                                                 \
    KILN_SHARED uint32_t all_posts[TILE_SIZE];                       \
    unsigned lane = kiln_subgroup_lane(), warp = kiln_subgroup_id(); \
    uint32_t *posts = &all_posts[32 * warp];                         \
    int w = (warp * 37 + a) & 255

#define START_TILE(type)                                                                    \
    KILN_SHARED type tile[TILE_SIZE];                                                       \
    KILN_SHARED uint32_t bins[TILE_SIZE];                                                   \
    int width = kiln_local_size(0), height = kiln_local_size(1);                            \
    int local = ((int)kiln_local_id(2) * height + (int)kiln_local_id(1)) * width + (int)lx; \
    for (int k = local; k < TILE_SIZE; k += width * height * (int)kiln_local_size(2))       \
        tile[k] = bins[k] = k;                                                              \
    kiln_barrier()

static inline int32_t to_integer(double value) {
    return value > -1e9 && value < 1e9 ? (int32_t)value : 7;
}

static inline uint64_t pack(pair halves) {
    uint64_t whole;
    memcpy(&whole, &halves, sizeof whole);
    return whole;
}

static inline uint64_t pack_at(const uint32_t *halves) {
    uint64_t whole;
    memcpy(&whole, halves, sizeof whole);
    return whole;
}

static const unsigned char order[8] = {0, 4, 2, 6, 1, 5, 3, 7};

static inline int overflows(int32_t a, int32_t b) {
    int32_t sum;
    return __builtin_add_overflow(a, b, &sum) ? -1 : sum;
}

/* The lanes that do not divide hold the divisors that would trap. */
#define AS_DIVISIONS(type)                                    \
    static inline type quotient_##type(type a, type b) {      \
        return b == 0 || b == (type)(-1) ? a : (type)(a / b); \
    }                                                         \
    static inline type remainder_##type(type a, type b) {     \
        return b == 0 || b == (type)(-1) ? a : (type)(a % b); \
    }
INTEGERS(AS_DIVISIONS)
