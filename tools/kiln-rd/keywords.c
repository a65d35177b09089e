/* The names that a formula may use without declaring them. */
#include <stdlib.h>
#include <string.h>

#include "formula.h"

#define GRADIENT_SQUARED "gradient_mag_squared"
static const char positions[] = "x_pos y_pos z_pos", indices[] = "index_x index_y index_z index_here X Y Z";
static const char *const directions[3] = {"ew", "ns", "ud"}; /* positive, then negative */

const char *neighbour_name(unsigned chemical, const int offset[3]) {
    const char *name = chemical_name(chemical), *separator = "_";
    for (int d = 3; d-- > 0;)
        if (offset[d]) {
            name = text_of("%s%s%c%.0d", name, separator, directions[d][offset[d] < 0],
                           abs(offset[d]) > 1 ? abs(offset[d]) : 0);
            separator = "";
        }
    return name;
}

static bool read_offset(const char *text, int offset[3]) {
    if (!*text)
        return false;
    for (int d = 3; d-- > 0;) {
        const char *letter = *text ? strchr(directions[d], *text) : NULL;
        if (!letter)
            continue;
        char *end = (char *)text + 1;
        long distance = *end >= '1' && *end <= '9' ? strtol(end, &end, 10) : 1;
        if (distance > MAX_REACH || (distance == 1 && end != text + 1))
            return false;
        offset[d] = (int)(letter == directions[d] ? distance : -distance);
        text = end;
    }
    return !*text;
}

struct keyword find_keyword(const char *word, unsigned chemicals) {
    if (is_one_of(word, positions) || is_one_of(word, indices))
        return (struct keyword){.kind = is_one_of(word, positions) ? KEY_POSITION : KEY_INDEX};

    size_t head = strcspn(word, "_");
    struct keyword keyword = {.chemical = chemical_number(word, head)};
    if (keyword.chemical < chemicals) {
        const char *rest = word + head + (word[head] != '\0');
        keyword.kind = !word[head]                         ? KEY_CHEMICAL
                       : is_one_of(rest, "in out")         ? KEY_ARRAY
                       : read_offset(rest, keyword.offset) ? KEY_NEIGHBOUR
                                                           : NOT_A_KEYWORD;
    }
    const char *tail = strrchr(word, '_');
    if (keyword.kind || !tail ||
        (keyword.chemical = chemical_number(tail + 1, strlen(tail + 1))) >= chemicals)
        return keyword;

    char *prefix = text_of("%.*s", (int)(tail - word), word);
    keyword.kind = is(prefix, "delta")            ? KEY_DELTA
                   : is(prefix, GRADIENT_SQUARED) ? KEY_GRADIENT_SQUARED
                                                  : NOT_A_KEYWORD;
    for (size_t i = 0; i < stencil_count; i++)
        if (is(prefix, stencils[i].name))
            keyword = (struct keyword){KEY_STENCIL, keyword.chemical, .stencil = &stencils[i]};
    free(prefix);
    return keyword;
}

struct keyword keyword_of(const struct pattern *pattern, const char *word) {
    struct keyword keyword = find_keyword(word, pattern->grid.chemicals);
    if (!pattern->grid.mesh)
        return keyword;
    if (is_one_of(word, "index_x " READY_TABLES))
        return (struct keyword){.kind = KEY_INDEX};
    bool exists = keyword.kind <= KEY_ARRAY || (keyword.stencil && is(keyword.stencil->name, "laplacian"));
    return exists ? keyword : (struct keyword){0};
}

static void consider_keyword(struct suggestion *suggestion, const struct pattern *pattern, const char *word) {
    if (keyword_of(pattern, word).kind)
        consider(suggestion, word);
}

void suggest_keyword(struct suggestion *suggestion, const struct pattern *pattern) {
    static const char *const plain[] = {"x_pos",   "y_pos",   "z_pos",     "index_x",
                                        "index_y", "index_z", "index_here"};
    for (size_t i = 0; i < pattern->parameter_count; i++)
        consider(suggestion, pattern->parameters[i].name);
    for (size_t i = 0; i < COUNT(plain); i++)
        consider_keyword(suggestion, pattern, plain[i]);
    for (unsigned c = 0; c < pattern->grid.chemicals; c++) {
        consider_keyword(suggestion, pattern, text_of("delta_%s", chemical_name(c)));
        consider_keyword(suggestion, pattern, text_of(GRADIENT_SQUARED "_%s", chemical_name(c)));
        for (size_t i = 0; i < stencil_count; i++)
            consider_keyword(suggestion, pattern, text_of("%s_%s", stencils[i].name, chemical_name(c)));
        for (int i = 0; i < 27; i++)
            consider_keyword(suggestion, pattern,
                             neighbour_name(c, (int[]){i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1}));
    }
}

static void print_row(const char *names, const char *meaning) {
    printf("  %-26s%s\n", names, meaning);
}

void print_keywords(void) {
    puts("A formula is C statements that run for every cell. Each keyword is shown for chemical a, and "
         "works\nfor b, c and the rest. Afterwards a cell's new value is a + timestep * delta_a.\n\nValues:");
    print_row("a", "the cell's value; the formula may change it");
    print_row("delta_a", "its rate of change; starts at 0");
    print_row("x_pos y_pos z_pos", "the cell's place in the grid, from 0 up to 1");
    print_row("timestep dx", "parameters, like any that --set gives; dx is 1 unless set");
    puts("\nNeighbours, as they were before the step:");
    print_row("a_e a_w", "one cell along +x and -x");
    print_row("a_n a_s", "one cell along +y and -y");
    print_row("a_u a_d", "one cell along +z and -z");
    print_row("a_ne a_n2 a_d2sw3", "z, y and x in that order, each with a distance from 2 to 10 or none");
    puts("\nStencils, as they were before the step:");
    for (size_t i = 0; i < stencil_count; i++)
        print_row(text_of("%s_a", stencils[i].name), stencils[i].meaning);
    print_row(GRADIENT_SQUARED "_a", "the sum of the squares of the gradients");
    puts("\nThe grid itself, counted in blocks of four cells unless block_size_x is 1:");
    print_row("index_x index_y index_z", "the block's place");
    print_row("X Y Z", "the grid's size");
    print_row("a_in a_out index_here", "the old and new arrays, and the block's index in them");
    puts("\nOn a mesh there are only a, delta_a, a_in, a_out and the parameters; laplacian_a, which is 4 "
         "times "
         "the\nneighbours' mean less a; index_x, the cell's number; and the tables of a kernel rule:\n"
         "neighbor_indices, neighbor_weights and max_neighbors.");
    puts("\nFunctions are OpenCL's builtins: sin, pow, exp, sqrt, fabs, min, max, clamp, mix, step, "
         "smoothstep,\nselect and the rest. 'kiln doc NAME' describes each. float4 means the working type.");
}
