/* Ready's initial_pattern_generator: overlays, each of an operation, a fill and some shapes. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "pattern.h"

enum { MAX_OCTAVES = 64 }; /* later ones are too faint to change a double */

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
    const xmlNode *element;
    enum kind kind;
    double numbers[3], p[3], q[3];
};

struct overlay {
    struct part operation, fill, *shapes;
    size_t shape_count;
    uint64_t seed;
};

/* The box in which overlays place their shapes and fills. */
struct arena {
    double size[3], longest;
    unsigned axes;           /* that shapes test */
    struct point *positions; /* of a mesh's cells */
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

static struct part read_part(xmlNode *element) {
    struct part part = {.element = element};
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
    return part;
}

static struct overlay read_overlay(xmlNode *element, uint64_t seed) {
    struct overlay overlay = {.seed = seed};
    EACH_CHILD(child, element) {
        struct part part = read_part(child);
        if (part.kind < CONSTANT)
            overlay.operation = part;
        else if (part.kind < EVERYWHERE)
            overlay.fill = part;
        else
            APPEND(overlay.shapes, overlay.shape_count, part);
    }
    if (!overlay.operation.element || !overlay.fill.element || !overlay.shape_count)
        fail_at(element, "an overlay needs an operation, a fill and a shape; this has no %s",
                !overlay.operation.element ? "operation"
                : !overlay.fill.element    ? "fill"
                                           : "shape");
    return overlay;
}

/* Ready looks up what a fill names only when it uses the fill. */
static void resolve_fill(const struct pattern *pattern, struct part *fill) {
    const xmlNode *element = fill->element;
    if (fill->kind == PERLIN_NOISE && fabs(fill->numbers[0]) < 1e-9)
        fail_at(element, "Perlin noise needs a scale other than 0");
    if (fill->kind == OTHER_CHEMICAL &&
        (fill->numbers[0] = read_chemical(element)) >= pattern->grid.chemicals)
        fail_at(element, "there is no chemical '%s'", attribute(element, "chemical"));
    if (fill->kind == PARAMETER) {
        const struct parameter *parameter = find_parameter(pattern, required_attribute(element, "name"));
        if (!parameter)
            fail_at(element, "there is no parameter '%s'", attribute(element, "name"));
        fill->numbers[0] = parameter->value;
    }
}

/* A flat mesh has no size along one axis. */
static double fraction_along(const struct cell *cell, unsigned axis) {
    return cell->size[axis] ? cell->at[axis] / cell->size[axis] : 0;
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
        dot += (fraction_along(cell, d) - fill->p[d]) * (fill->q[d] - fill->p[d]);
        square += pow(fill->q[d] - fill->p[d], 2);
    }
    return dot / square;
}

static double octaves(const struct cell *cell, uint64_t seed, double scale, double count) {
    double sum = 0;
    for (int k = 0; k < count && k < MAX_OCTAVES; k++) {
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
        double fraction = fraction_along(cell, d);
        inside &= shape->kind == PIXEL ? round(cell->at[d]) == trunc(shape->numbers[d])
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

/* Returns whether any shape has a cell. */
static bool apply(struct pattern *pattern, const struct arena *arena, unsigned chemical,
                  struct overlay *overlay) {
    struct grid *grid = &pattern->grid;
    struct cell cell = {.grid = grid, .longest = arena->longest};
    memcpy(cell.size, arena->size, sizeof cell.size);
    bool used = false;
    for (size_t count = cell_count(grid); cell.index < count; cell.index++) {
        if (arena->positions)
            memcpy(cell.at, arena->positions[cell.index].at, sizeof cell.at);
        double value = get_value(grid, chemical, cell.index);
        for (size_t s = 0; s < overlay->shape_count; s++) {
            if (!contains(&overlay->shapes[s], &cell, arena->axes))
                continue;
            if (!used)
                resolve_fill(pattern, &overlay->fill);
            used = true;
            value = operate(overlay->operation.kind, value,
                            fill_value(&cell, &overlay->fill,
                                       overlay->seed + (overlay->fill.kind == WHITE_NOISE ? s : 0)));
        }
        set_value(grid, chemical, cell.index, value);
        for (int d = 0; d < 3 && !arena->positions && ++cell.at[d] == cell.size[d]; d++)
            cell.at[d] = 0;
    }
    return used;
}

/* Stretches the grid that the generator was written for over the mesh. A plane covers its two longest axes,
 * and goes right through it along the third; otherwise most shapes would miss a hollow surface. */
static void stretch(struct arena *arena, size_t cells, const size_t former_size[3]) {
    struct grid former = {.size = {former_size[0], former_size[1], former_size[2]}};
    unsigned axes = dimensions_of(&former), from[3], kept = 0;
    double extent[3];
    memcpy(extent, arena->size, sizeof extent);
    for (unsigned d = 0; d < 3; d++) {
        unsigned longer = 0;
        for (unsigned other = 0; other < 3; other++)
            longer += extent[other] > extent[d] || (extent[other] == extent[d] && other < d);
        if (longer < axes)
            from[kept++] = d;
        arena->size[d] = (double)former_size[d];
    }
    for (struct point *position = arena->positions; position < arena->positions + cells; position++) {
        struct point moved = {0};
        for (unsigned d = 0; d < axes; d++)
            moved.at[d] = extent[from[d]] ? position->at[from[d]] / extent[from[d]] * arena->size[d] : 0;
        *position = moved;
    }
    arena->axes = arena->axes < axes ? arena->axes : axes;
}

static struct arena arena_of(const struct pattern *pattern) {
    const struct grid *grid = &pattern->grid;
    struct arena arena = {.size = {grid->size[0], grid->size[1], grid->size[2]}, .axes = dimensions_of(grid)};
    if (grid->mesh) {
        struct bounds bounds = bounds_of(grid->mesh);
        memcpy(arena.size, bounds.extent, sizeof arena.size);
        arena.axes = fmax(1, (arena.size[0] > 1e-4) + (arena.size[1] > 1e-4) + (arena.size[2] > 1e-4));
        arena.positions = allocate(cell_count(grid) * sizeof *arena.positions);
        for (size_t i = 0; i < cell_count(grid); i++)
            arena.positions[i] = cell_position(grid->mesh, &bounds, i);
        if (pattern->former_size[0])
            stretch(&arena, cell_count(grid), pattern->former_size);
    }
    arena.longest = fmax(arena.size[0], fmax(arena.size[1], arena.size[2]));
    return arena;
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
    struct arena arena = arena_of(pattern);
    uint64_t number = 0;
    EACH_CHILD(element, generator_of(pattern)) {
        if (!is_element(element, "overlay") || (unsigned)read_chemical(element) >= grid->chemicals)
            continue;
        struct overlay overlay = read_overlay(element, (uint64_t)(white_noise(seed, number++) * 0x1p63));
        if (!apply(pattern, &arena, read_chemical(element), &overlay) && pattern->has_other_mesh)
            warn("%s:%ld: no cell of '%s' lies in this overlay's shapes", pattern->path,
                 xmlGetLineNo(element), grid->mesh->path);
        free(overlay.shapes);
    }
    free(arena.positions);
}
