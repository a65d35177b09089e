/* Ready's initial_pattern_generator: overlays, each of an operation, a fill and some shapes. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "pattern.h"

enum { MAX_OCTAVES = 64 };

enum kind {
    OVERWRITE,
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    CONSTANT,
    PARAMETER,
    OTHER_CHEMICAL,
    WHITE_NOISE,
    PERLIN_NOISE,
    LINEAR_GRADIENT,
    RADIAL_GRADIENT,
    GAUSSIAN,
    SINE,
    EVERYWHERE,
    RECTANGLE,
    CIRCLE,
    PIXEL,
    KIND_COUNT
};

static const struct {
    const char *name;
    unsigned points;
    const char *numbers[3];
    double defaults[3]; /* 0 for a number that is required */
} kinds[KIND_COUNT] = {
    [OVERWRITE] = {.name = "overwrite"},
    [ADD] = {.name = "add"},
    [SUBTRACT] = {.name = "subtract"},
    [MULTIPLY] = {.name = "multiply"},
    [DIVIDE] = {.name = "divide"},
    [CONSTANT] = {"constant", .numbers = {"value"}},
    [PARAMETER] = {.name = "parameter"},
    [OTHER_CHEMICAL] = {.name = "other_chemical"},
    [WHITE_NOISE] = {"white_noise", .numbers = {"low", "high"}},
    [PERLIN_NOISE] = {"perlin_noise", .numbers = {"scale", "num_octaves"}, .defaults = {64, 8}},
    [LINEAR_GRADIENT] = {"linear_gradient", .points = 2, .numbers = {"val1", "val2"}},
    [RADIAL_GRADIENT] = {"radial_gradient", .points = 2, .numbers = {"val1", "val2"}},
    [GAUSSIAN] = {"gaussian", .points = 1, .numbers = {"height", "sigma"}},
    [SINE] = {"sine", .points = 2, .numbers = {"amplitude", "phase"}},
    [EVERYWHERE] = {.name = "everywhere"},
    [RECTANGLE] = {"rectangle", .points = 2},
    [CIRCLE] = {"circle", .points = 1, .numbers = {"radius"}},
    [PIXEL] = {"pixel", .numbers = {"x", "y", "z"}},
};

/* An operation, a fill or a shape. */
struct part {
    enum kind kind;
    double numbers[3], p[3], q[3];
};

struct overlay {
    struct part operation, fill, *shapes;
    size_t shape_count;
    uint64_t seed;
};

struct cell {
    const struct grid *grid;
    size_t index;
    double at[3], size[3], longest;
};

static int read_chemical(const xmlNode *element) {
    const char *name = required_attribute(element, "chemical");
    int chemical = chemical_number(name, strlen(name));
    if (chemical < 0)
        fail_at(element, "\"%s\" is not the name of a chemical; those are a, b, c and so on", name);
    return chemical;
}

static void read_points(xmlNode *element, struct part *part) {
    xmlNode *point = xmlFirstElementChild(element);
    for (unsigned i = 0; i < kinds[part->kind].points; i++, point = xmlNextElementSibling(point)) {
        if (!point)
            fail_at(element, "<%s> needs %u <point3D> elements", element->name, kinds[part->kind].points);
        for (int d = 0; d < 3; d++)
            (i ? part->q : part->p)[d] = (float)number_attribute(point, (char[]){(char)('x' + d), 0});
    }
}

static struct part read_part(const struct pattern *pattern, xmlNode *element) {
    struct part part = {0};
    struct suggestion suggestion = {.word = (const char *)element->name};
    for (; part.kind < KIND_COUNT && !is_element(element, kinds[part.kind].name); part.kind++)
        consider(&suggestion, kinds[part.kind].name);
    if (part.kind == KIND_COUNT)
        fail_at(element, "<%s> is not an operation, a fill or a shape%s", element->name,
                did_you_mean(&suggestion));
    for (int i = 0; i < 3 && kinds[part.kind].numbers[i]; i++) {
        const char *name = kinds[part.kind].numbers[i];
        double fallback = kinds[part.kind].defaults[i];
        part.numbers[i] = fallback ? number_or(element, name, fallback) : number_attribute(element, name);
    }
    read_points(element, &part);

    if (part.kind == PERLIN_NOISE && (part.numbers[1] > MAX_OCTAVES || fabs(part.numbers[0]) < 1e-9))
        fail_at(element, "Perlin noise needs a scale other than 0, and at most %d octaves", MAX_OCTAVES);
    if (part.kind == OTHER_CHEMICAL && (part.numbers[0] = read_chemical(element)) >= pattern->grid.chemicals)
        fail_at(element, "there is no chemical '%s'", attribute(element, "chemical"));
    if (part.kind == PARAMETER) {
        const struct parameter *parameter = find_parameter(pattern, required_attribute(element, "name"));
        if (!parameter)
            fail_at(element, "there is no parameter '%s'", attribute(element, "name"));
        part.numbers[0] = parameter->value;
    }
    return part;
}

static struct overlay read_overlay(const struct pattern *pattern, xmlNode *element, uint64_t seed) {
    struct overlay overlay = {.seed = seed};
    unsigned operations = 0, fills = 0;
    EACH_CHILD(child, element) {
        struct part part = read_part(pattern, child);
        if (part.kind < CONSTANT)
            overlay.operation = part, operations++;
        else if (part.kind < EVERYWHERE)
            overlay.fill = part, fills++;
        else
            APPEND(overlay.shapes, overlay.shape_count, part);
    }
    if (operations != 1 || fills != 1 || !overlay.shape_count)
        fail_at(element,
                "an overlay needs one operation, one fill and at least one shape; this has %u, %u and %zu",
                operations, fills, overlay.shape_count);
    return overlay;
}

/* In cells, from a point that is given as fractions of the grid. */
static double distance(const struct cell *cell, const double at[3], const double point[3], unsigned axes) {
    double sum = 0;
    for (unsigned d = 0; d < axes; d++)
        sum += pow(at[d] - point[d] * cell->size[d], 2);
    return sqrt(sum);
}

/* 0 at the fill's first point, and 1 at its second. */
static double along(const struct cell *cell, const struct part *fill) {
    double dot = 0, square = 0;
    for (int d = 0; d < 3; d++) {
        dot += (cell->at[d] / cell->size[d] - fill->p[d]) * (fill->q[d] - fill->p[d]);
        square += pow(fill->q[d] - fill->p[d], 2);
    }
    return dot / square;
}

static double octaves(const struct cell *cell, uint64_t seed, double scale, double count) {
    double sum = 0;
    for (int k = 0; k < count; k++) {
        double frequency = ldexp(1 / scale, k);
        sum += ldexp(perlin_noise(seed, (double[]){cell->at[0] * frequency, cell->at[1] * frequency,
                                                   cell->at[2] * frequency}),
                     -k);
    }
    return fmin(fmax(0.5 + 0.5 * sum, 0), 1);
}

static double fill_value(const struct cell *cell, const struct part *fill, uint64_t seed) {
    double first = fill->numbers[0], second = fill->numbers[1];
    const double *size = cell->size,
                 edge[] = {fill->q[0] * size[0], fill->q[1] * size[1], fill->q[2] * size[2]};
    switch (fill->kind) {
    case OTHER_CHEMICAL:
        return get_value(cell->grid, (unsigned)first, cell->index);
    case WHITE_NOISE:
        return first + (second - first) * white_noise(seed, cell->index);
    case PERLIN_NOISE:
        return octaves(cell, seed, first, second);
    case LINEAR_GRADIENT:
        return first + (second - first) * along(cell, fill);
    case RADIAL_GRADIENT:
        return first +
               (second - first) * distance(cell, cell->at, fill->p, 3) / distance(cell, edge, fill->p, 3);
    case GAUSSIAN:
        return first * exp(-0.5 * pow(distance(cell, cell->at, fill->p, 3) / (second * cell->longest), 2));
    case SINE:
        return first * sin(2 * M_PI * along(cell, fill) - second);
    default:
        return first;
    }
}

static bool contains(const struct part *shape, const struct cell *cell, unsigned axes) {
    if (shape->kind == CIRCLE)
        return distance(cell, cell->at, shape->p, axes) < shape->numbers[0] * cell->longest;
    bool inside = true;
    for (unsigned d = 0; d < axes && shape->kind != EVERYWHERE; d++) {
        double fraction = cell->at[d] / cell->size[d];
        inside &= shape->kind == PIXEL ? cell->at[d] == trunc(shape->numbers[d])
                                       : shape->p[d] <= fraction && fraction <= shape->q[d];
    }
    return inside;
}

static double operate(enum kind operation, double old, double fill) {
    switch (operation) {
    case ADD:
        return old + fill;
    case SUBTRACT:
        return old - fill;
    case MULTIPLY:
        return old * fill;
    case DIVIDE:
        return old / fill;
    default:
        return fill;
    }
}

static void apply(struct grid *grid, unsigned chemical, const struct overlay *overlay) {
    struct cell cell = {.grid = grid, .size = {grid->size[0], grid->size[1], grid->size[2]}};
    cell.longest = fmax(cell.size[0], fmax(cell.size[1], cell.size[2]));
    unsigned axes = dimensions_of(grid);
    for (size_t count = cell_count(grid); cell.index < count; cell.index++) {
        double value = get_value(grid, chemical, cell.index);
        for (size_t s = 0; s < overlay->shape_count; s++)
            if (contains(&overlay->shapes[s], &cell, axes))
                value = operate(overlay->operation.kind, value,
                                fill_value(&cell, &overlay->fill,
                                           overlay->seed + (overlay->fill.kind == WHITE_NOISE ? s : 0)));
        set_value(grid, chemical, cell.index, value);
        for (int d = 0; d < 3 && ++cell.at[d] == cell.size[d]; d++)
            cell.at[d] = 0;
    }
}

static xmlNode *generator_of(const struct pattern *pattern) {
    return child_named(pattern->rd, "initial_pattern_generator");
}

bool has_generator(const struct pattern *pattern) {
    return child_named(generator_of(pattern), "overlay");
}

bool applies_generator(const struct pattern *pattern) {
    return is(attribute(generator_of(pattern), "apply_when_loading"), "true");
}

void generate_start(struct pattern *pattern, uint64_t seed) {
    struct grid *grid = &pattern->grid;
    for (unsigned c = 0; c < grid->chemicals && !is(attribute(generator_of(pattern), "zero_first"), "false");
         c++)
        memset(grid->values[c], 0, cell_count(grid) * value_size(grid));
    uint64_t number = 0;
    EACH_CHILD(element, generator_of(pattern)) {
        if (!is_element(element, "overlay") || (unsigned)read_chemical(element) >= grid->chemicals)
            continue;
        struct overlay overlay =
            read_overlay(pattern, element, (uint64_t)(white_noise(seed, number++) * 0x1p63));
        apply(grid, read_chemical(element), &overlay);
        free(overlay.shapes);
    }
}
