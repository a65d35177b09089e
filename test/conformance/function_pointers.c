// Kernels call through pointers, whoever made them.
// RUN: %compile -O2
// RUN: %if thorough %{ %run-everywhere %} %else %{ %run-again && %give-to-drivers %}
// RUN: %quick-compile -O0 -g -no-pie -fexceptions
// RUN: %on-each-quick %t
#include "conformance/harness.h"

#include <math.h>

#pragma clang diagnostic ignored "-Wsource-uses-openmp"
#pragma clang diagnostic ignored "-Wcast-function-type"
#pragma clang diagnostic ignored "-Wdeprecated-non-prototype"

#define ONE KILN_RANGE(.global = {1})
#define EXPECT_FAILURE(text, ...)                              \
    do {                                                       \
        kiln_launch(stream, ONE, __VA_ARGS__);                 \
        EXPECT(kiln_stream_wait(stream) == KILN_DEVICE_ERROR); \
        if (!strstr(kiln_last_error(), text))                  \
            FAIL("%s", kiln_last_error());                     \
    } while (0)

typedef int unary(int);

static int offset = 100;

static int twice(int x) {
    return 2 * x;
}

/* No kernel names these two. */
static int negate(int x) {
    return -x;
}

static int shift(int x) {
    return x + offset;
}

struct job {
    long input;
    unary *step, *optional;
};

static unary *current;

KILN_KERNEL void from_everywhere(int *out, unary *f, struct job job, const struct job *stored) {
    out[0] = f(1);
    out[1] = job.step((int)job.input) + (job.optional ? job.optional(0) : 0);
    out[2] = stored->step((int)stored->input);
    out[3] = current(4);
    out[4] = (f == twice) + 2 * (job.step == twice) + 4 * (stored->step == twice) + 8 * (current == f);
}

TEST(arguments_variables_and_memory) {
    int *out = ARRAY(int, 5);
    struct job *stored = ARRAY(struct job, 1);
    *stored = (struct job){3, twice, NULL};
    current = shift;
    offset = 10;
    LAUNCH(ONE, from_everywhere, ON_DEVICE(out), negate, (struct job){2, shift, NULL}, ON_DEVICE(stored));
    EXPECT_EACH(i, 5, out[i], ((int[]){-1, 12, 6, 14, 4})[i]);
    stored->step = negate;
    current = twice;
    offset = 20;
    LAUNCH(ONE, from_everywhere, ON_DEVICE(out), twice, (struct job){2, twice, shift}, ON_DEVICE(stored));
    EXPECT_EACH(i, 5, out[i], ((int[]){2, 24, -3, 8, 11})[i]);
}

/* No host code names this one. */
static int cube(int x) {
    return x * x * x;
}

KILN_KERNEL void choose(struct job *job, unary *other) {
    job->step = twice;
    job->optional = other;
    current = cube;
}

TEST(stored_by_a_kernel) {
    struct job *job = ARRAY(struct job, 1);
    current = NULL;
    LAUNCH(ONE, choose, ON_DEVICE(job), negate);
    EXPECT(job->step == twice && job->optional == negate && current(3) == 27);
}

enum { CALL_LINE = __LINE__ + 2 };
KILN_KERNEL void call(int *out, unary *f) {
    *out = f(*out);
}

static int opens(int x) {
    return x < 0 ? fopen("none", "r") != NULL : x + 1;
}

static int widens(int x) {
    volatile long double wide = x;
    return (int)wide;
}

static void release(int *x) {
    offset += *x;
}

/* Such host code must not spoil the build of a kernel that could be given it. */
extern int absent(int) __attribute__((weak));

__attribute__((target_clones("avx2", "default"))) static int cloned(int x) {
    return x + 1;
}

static int exotic(int x) {
    __attribute__((cleanup(release), unused)) int held = 1;
#pragma omp atomic
    offset++;
    return getchar() + cloned(x) + (absent ? absent(x) : 0);
}

static double halve(double x) {
    return x / 2;
}

TEST(fails_only_where_it_must) {
    int *out = ARRAY(int, 5);
    struct job *job = ARRAY(struct job, 1);
    *job = (struct job){0, twice, NULL};
    *out = -2;
    int *on_device = ON_DEVICE(out);
    char place[80];
    snprintf(place, sizeof place, "function_pointers.c:%d:12: the pointer that is called is NULL", CALL_LINE);
    EXPECT_FAILURE(place, call, on_device, NULL);
    EXPECT_FAILURE("leads to no function", call, on_device, (unary *)halve);
    EXPECT_FAILURE("'fopen' has no device definition", call, on_device, opens);
    EXPECT_FAILURE("long double is not available", call, on_device, widens);
    EXPECT_FAILURE("'#pragma omp atomic' is ignored", call, on_device, exotic);
    current = (unary *)1234;
    EXPECT_FAILURE("leads to no function", from_everywhere, on_device, twice, (struct job){0, twice, NULL},
                   ON_DEVICE(job));
    *out = 2;
    LAUNCH(ONE, call, ON_DEVICE(out), opens);
    EXPECT_EQ(*out, 3);
}

/* More than a chain of comparisons tells apart, and called from several places. */
#define EACH(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11)
#define DEFINE(n)                              \
    static long step##n(long x, short scale) { \
        return x * scale + n * n;              \
    }
#define NAME(n) step##n,
EACH(DEFINE)
typedef long stepper(long, short);

KILN_KERNEL void many(long *out, stepper *const *steps) {
    size_t i = kiln_global_id(0);
    out[i] = steps[i % 12](steps[i / 12](i, -3), 5);
}

TEST(many_targets) {
    stepper **steps = memcpy(ARRAY(stepper *, 12), (stepper *[]){EACH(NAME)}, 12 * sizeof *steps);
    long *out = ARRAY(long, 144);
    LAUNCH(KILN_RANGE(.global = {144}), many, ON_DEVICE(out), ON_DEVICE(steps));
    EXPECT_EACH(i, 144, out[i], steps[i % 12](steps[i / 12](i, -3), 5));
}

static int seven(void) {
    return 7;
}

static int bump(long *counter) {
    return (int)++*counter;
}

static double mix(double x, long n) {
    return x * (double)n;
}

static int later();

KILN_KERNEL void casts(long *out, void (*ignoring)(long *), int (*extra)(long *, float, int)) {
    int (*volatile bare)() = seven;
    double (*volatile swapped)(long, double) = (double (*)(long, double))mix;
    out[0] = bare();
    out[1] = (long)swapped(4, 2.5);
    out[2] = later(3, out);
    out[3] = 0;
    ignoring(out + 3);
    out[4] = extra(out + 3, 1, 2);
}

static int later(int x, long *more) {
    return x + (int)*more;
}

static int bump_twice(long *counter) {
    return bump(counter) * bump(counter) / 2;
}

TEST(cast_and_unprototyped) {
    long *out = ARRAY(long, 5);
    LAUNCH(ONE, casts, ON_DEVICE(out), (void (*)(long *))bump, (int (*)(long *, float, int))bump_twice);
    EXPECT_EACH(i, 5, out[i], ((long[]){7, 10, 10, 3, 3})[i]);
}

static const struct {
    const char *name;
    float (*apply)(float);
} maths[] = {{"sqrt", sqrtf}, {"floor", floorf}, {"cos", cosf}};

static int descending(const void *a, const void *b) {
    return *(const float *)b > *(const float *)a ? 1 : -1;
}

KILN_KERNEL void library(float *x, const char *name, int (*compare)(const char *, const char *),
                         float (*last)(float), int (*order)(const void *, const void *)) {
    for (size_t i = 0; i < COUNT(maths); i++)
        x[i] = compare(maths[i].name, name) ? maths[i].apply(x[i]) : last(x[i]);
    qsort(x, COUNT(maths), sizeof *x, order);
}

TEST(library_functions) {
    float *x = memcpy(ARRAY(float, 3), (float[]){16, -7.5F, 0}, 3 * sizeof *x);
    char *name = strcpy(ARRAY(char, 8), "floor");
    LAUNCH(ONE, library, ON_DEVICE(x), ON_DEVICE(name), strcmp, fabsf, descending);
    EXPECT_EACH(i, 3, x[i], ((float[]){7.5F, 4, 1})[i]);
}

static long sum(int count, ...) {
    va_list values;
    va_start(values, count);
    long total = 0;
    while (count--)
        total += va_arg(values, int);
    va_end(values);
    return total;
}

static struct {
    void *(*allocate)(size_t), *(*resize)(void *, size_t);
    void (*release)(void *);
} hooks = {NULL, realloc, free};

KILN_KERNEL void hooked(long *out, long (*add)(int, ...)) {
    long *block = hooks.allocate(sizeof *block);
    *block = add(3, 1, 20, 300);
    block = hooks.resize(block, 100 * sizeof *block);
    *out = *block + 4000 * (hooks.allocate == malloc);
    hooks.release(block);
}

TEST(allocators_and_variadics) {
    long *out = ARRAY(long, 1);
    hooks.allocate = malloc;
    LAUNCH(ONE, hooked, ON_DEVICE(out), sum);
    EXPECT_EQ(*out, 4321);
}

/* The kernel that calls it names neither the function, nor a barrier, nor a variable. */
static void reverse(unsigned *values, unsigned count) {
    KILN_SHARED unsigned tile[8];
    size_t i = kiln_local_id(0);
    tile[i] = values[i] + offset;
    kiln_barrier();
    values[i] = tile[count - 1 - i];
}

static void (*in_groups)(unsigned *, unsigned);

KILN_KERNEL void install(void) {
    in_groups = reverse;
}

KILN_KERNEL void run_installed(unsigned *values) {
    in_groups(values + 8 * kiln_group_id(0), 8);
}

TEST(barrier_behind_a_pointer) {
    unsigned *values = ARRAY(unsigned, 16);
    for (unsigned i = 0; i < 16; i++)
        values[i] = i;
    offset = 50;
    LAUNCH(ONE, install);
    LAUNCH(KILN_RANGE(.global = {16}, .local = {8}), run_installed, ON_DEVICE(values));
    EXPECT_EACH(i, 16, values[i], 50 + (i ^ 7));
}
