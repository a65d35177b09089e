// Unions that mix pointers to variables with other members. What is left of an old pointer must change no member.
// RUN: %compile -O2 && %run-everywhere
// RUN: %compile -O0 -g && %run-again
// With this layout, functions lie among the strings.
// RUN: %compile -O1 -no-pie -Wl,-z,noseparate-code && %run-again
#include "conformance/harness.h"

#define ONE KILN_RANGE(.global = {1})

union value {
    int *link;
    unsigned char byte;
    short small;
    int whole;
    float real;
    long wide;
    char text[8];
    struct {
        short x, y;
    } point;
    struct {
        unsigned low : 5, high : 12;
    } field;
};

/* Whatever the two lowest bytes of a pointer to its middle become, the pointer stays inside. */
static int pool[1 << 16];
static int *const middle = pool + COUNT(pool) / 2;

/* Four bytes that leave it inside too. */
static int near_middle(int step) {
    return (int)(uintptr_t)(middle + step);
}

static float as_float(int bits) {
    return (union value){.whole = bits}.real;
}

enum { BYTE, SMALL, WHOLE, REAL, TEXT, POINT, FIELD, LINK, KINDS };
struct tagged {
    short kind;
    union value as;
};
struct list {
    struct tagged at[KINDS];
};

static void fill(struct tagged *item, int kind, int whole) {
    item->kind = (short)kind;
    item->as.link = middle;
    if (kind == BYTE)
        item->as.byte = 7;
    else if (kind == SMALL)
        item->as.small = 5;
    else if (kind == WHOLE)
        item->as.whole = whole;
    else if (kind == REAL)
        item->as.real = as_float(whole);
    else if (kind == TEXT)
        strcpy(item->as.text, "k");
    else if (kind == POINT)
        item->as.point.x = 300;
    else if (kind == FIELD)
        item->as.field.low = 3, item->as.field.high = (unsigned)whole >> 5;
}

static long read_value(int kind, union value as) {
    switch (kind) {
    case BYTE:
        return as.byte;
    case SMALL:
        return as.small;
    case WHOLE:
        return as.whole;
    case REAL:
        return (union value){.real = as.real}.whole;
    case TEXT:
        return (long)strlen(as.text) + as.text[0];
    case POINT:
        return as.point.x;
    case FIELD:
        return as.field.low + as.field.high;
    default:
        return *as.link + (as.link == middle);
    }
}

static struct list list, copies;

static struct list make_list(void) {
    struct list made;
    *middle = 41;
    for (int kind = 0; kind < KINDS; kind++)
        fill(&made.at[kind], kind, near_middle(3));
    return made;
}

KILN_KERNEL void read_lists(long *out, struct list given, const struct tagged *pointed) {
    size_t i = kiln_global_id(0);
    out[i] = read_value(list.at[i].kind, list.at[i].as);
    out[KINDS + i] = read_value(given.at[i].kind, given.at[i].as);
    out[2L * KINDS + i] = read_value(pointed[i].kind, pointed[i].as);
}

TEST(to_the_device) {
    long *out = ARRAY(long, 3L * KINDS);
    copies = list = make_list();
    LAUNCH(KILN_RANGE(.global = {KINDS}), read_lists, ON_DEVICE(out), list, copies.at);
    EXPECT_EACH(i, 3L * KINDS, out[i], read_value(i % KINDS, list.at[i % KINDS].as));
}

KILN_KERNEL void fill_lists(int whole) {
    size_t i = kiln_global_id(0);
    struct tagged local;
    fill(&list.at[i], (int)i, whole);
    fill(&local, (int)i, whole);
    copies.at[i] = local;
}

TEST(from_the_device) {
    struct list expected = make_list();
    copies = list = (struct list){0};
    LAUNCH(KILN_RANGE(.global = {KINDS}), fill_lists, near_middle(3));
    EXPECT_EACH(i, KINDS, read_value(i, list.at[i].as), read_value(i, expected.at[i].as));
    EXPECT_EACH(i, KINDS, read_value(i, copies.at[i].as), read_value(i, expected.at[i].as));
}

static union value one, other;

KILN_KERNEL void read_alone(long *out, union value given, int kind, const short *member) {
    out[0] = read_value(kind, given), out[1] = *member;
}

TEST(in_a_register_and_by_the_address_of_a_member) {
    long *out = ARRAY(long, 2);
    one.link = middle, one.small = 5;
    LAUNCH(ONE, read_alone, ON_DEVICE(out), one, SMALL, &one.small);
    EXPECT(out[0] == 5 && out[1] == 5);
    *middle = 8;
    LAUNCH(ONE, read_alone, ON_DEVICE(out), (union value){middle}, LINK, &one.small);
    EXPECT_EQ(out[0], 9);
}

KILN_KERNEL void share_word(void) {
    if (kiln_global_id(0) < 2)
        one.text[kiln_global_id(0)] = (char)(1 + kiln_global_id(0));
    kiln_atomic_add(&other.whole, 4);
}

TEST(neighbours_write_one_word) {
    one.link = other.link = middle;
    LAUNCH(KILN_RANGE(.global = {64}), share_word);
    EXPECT(one.small == 0x0201 && other.whole == near_middle(64));
}

/* Recursion keeps the calls. */
static union value pass_on(union value value, int depth) {
    union value passed = depth ? pass_on(value, depth - 1) : value;
    pool[depth]++;
    return passed;
}

static void advance(int **pointer) {
    ++*pointer;
}

KILN_KERNEL void move_about(int depth) {
    one = pass_on(one, depth);
    other = pass_on(other, depth);
    advance(&other.link);
    *other.link = one.small;
}

TEST(through_helpers) {
    other.link = one.link = middle, one.small = 5;
    LAUNCH(ONE, move_about, 3);
    EXPECT(one.small == 5 && other.link == middle + 1 && middle[1] == 5);
}

KILN_KERNEL void locate(long *out) {
    *out = (char *)middle - (char *)out;
}

/* What is left of a pointer to allocated memory may pass for the address of a variable's copy. */
TEST(a_device_address_is_a_number_too) {
    long *out = ARRAY(long, 1), *on_device = ON_DEVICE(out);
    LAUNCH(ONE, locate, on_device);
    long number = one.wide = (long)on_device + *out;
    other.link = middle;
    LAUNCH(ONE, move_about, 2);
    EXPECT(one.wide == number && middle[1] == (short)number);
}

KILN_KERNEL void compare(long *out, union value a, union value b, bool are_links) {
    out[0] = are_links ? *a.link + *b.link : a.wide - b.wide;
    out[1] = a.wide < b.wide;
    out[2] = *(int *)(one.wide & ~3L);
    other.wide = (long)(middle + 2) | 1;
}

TEST(as_integers) {
    long *out = ARRAY(long, 3);
    union value a = {.wide = (long)middle}, b = {.wide = a.wide + 100000000};
    *middle = 6, one.wide = (long)middle | 2;
    LAUNCH(ONE, compare, ON_DEVICE(out), a, b, false);
    EXPECT(out[0] == -100000000 && out[1] && out[2] == 6 && other.wide == ((long)(middle + 2) | 1));
}

struct range {
    const int *begin, *end;
};
static union {
    struct range range;
    short small;
} held;
static struct range plain;
static const struct tagged constants[] = {{SMALL, {.small = 4}}, {LINK, {pool + 1}}};

KILN_KERNEL void copy_ranges(long *out, struct range given, const struct tagged *constant) {
    plain = held.range;
    held.range = given;
    out[0] = 0;
    for (const int *at = plain.begin; at < plain.end; at++)
        out[0] += *at;
    out[1] = given.end - given.begin + *given.begin;
    out[2] = constant[0].as.small + *constant[1].as.link;
}

TEST(copied_to_and_from_other_types) {
    long *out = ARRAY(long, 3);
    pool[0] = 1, pool[1] = 2, pool[2] = 30;
    held.range = (struct range){pool, pool + 2};
    LAUNCH(ONE, copy_ranges, ON_DEVICE(out), (struct range){pool + 2, pool + COUNT(pool)}, constants);
    EXPECT(out[0] == 3 && out[1] == COUNT(pool) + 28 && out[2] == 6);
    EXPECT(plain.end == pool + 2 && held.range.begin == pool + 2 && held.range.end == pool + COUNT(pool));
}

KILN_KERNEL void step_down(void) {
    held.range.end--;
}

KILN_KERNEL void measure(long *out) {
    out[0] = held.range.end - held.range.begin, out[1] = held.range.end < held.range.begin;
    out[2] = *++held.range.end;
}

/* C does not allow it, but stacks are written so. */
TEST(just_before_the_start) {
    long *out = ARRAY(long, 3);
    pool[0] = 9;
    held.range = (struct range){pool, pool};
    LAUNCH(ONE, step_down);
    LAUNCH(ONE, measure, ON_DEVICE(out));
    EXPECT(out[0] == -1 && out[1] && out[2] == 9 && held.range.end == pool);
}

static struct cell {
    bool is_link;
    union __attribute__((packed)) {
        struct cell *link;
        short number;
    };
} cells[2];

KILN_KERNEL void resolve(long *out) {
    const struct cell *cell = &cells[kiln_global_id(0)];
    out[kiln_global_id(0)] = cell->is_link ? cell->link->number : cell->number;
}

TEST(packed) {
    long *out = ARRAY(long, 2);
    cells[0] = (struct cell){true, .link = &cells[1]};
    cells[1].link = (struct cell *)middle, cells[1].number = 77;
    LAUNCH(KILN_RANGE(.global = {2}), resolve, ON_DEVICE(out));
    EXPECT(out[0] == 77 && out[1] == 77);
}

static int twice(int x) {
    return 2 * x;
}

static union {
    int (*function)(int);
    const char *name;
    short small;
} callable[2];

KILN_KERNEL void call_and_swap(long *out) {
    *out = callable[0].function((int)strlen(callable[1].name));
    callable[1].function = callable[0].function;
    callable[0].name = "new";
}

TEST(functions_and_strings) {
    long *out = ARRAY(long, 1);
    callable[0].function = twice, callable[1].name = "three";
    LAUNCH(ONE, call_and_swap, ON_DEVICE(out));
    EXPECT(*out == 10 && callable[1].function == twice && strcmp(callable[0].name, "new") == 0);
}
