/* The weights of Ready's stencils. */
#include <stdlib.h>
#include <string.h>

#include "formula.h"

const struct stencil stencils[] = {
    {"laplacian", "the Laplacian", 2},
    {"bilaplacian", "the Laplacian, twice over", 4},
    {"trilaplacian", "the Laplacian, three times over", 6},
    {"gaussian", "a Gaussian blur, five cells wide", 0},
    {"x_gradient", "the first derivative along x", 1},
    {"y_gradient", "the first derivative along y", 1},
    {"z_gradient", "the first derivative along z", 1},
    {"x_deriv2", "the second derivative along x", 2},
    {"y_deriv2", "the second derivative along y", 2},
    {"z_deriv2", "the second derivative along z", 2},
    {"x_deriv3", "the third derivative along x", 3},
    {"y_deriv3", "the third derivative along y", 3},
    {"z_deriv3", "the third derivative along z", 3},
    {"sobelN", "Sobel's filter, rising to the north", 0},
    {"sobelNE", "Sobel's filter, rising to the north-east", 0},
    {"sobelE", "Sobel's filter, rising to the east", 0},
    {"sobelSE", "Sobel's filter, rising to the south-east", 0},
    {"sobelS", "Sobel's filter, rising to the south", 0},
    {"sobelSW", "Sobel's filter, rising to the south-west", 0},
    {"sobelW", "Sobel's filter, rising to the west", 0},
    {"sobelNW", "Sobel's filter, rising to the north-west", 0},
};
const size_t stencil_count = COUNT(stencils);

enum { LOW = 1 << ACCURACY_LOW, MEDIUM = 1 << ACCURACY_MEDIUM, HIGH = 1 << ACCURACY_HIGH, ANY = 7 };

/* From three cells before to three after. */
static const struct {
    const char *name;
    unsigned accuracies;
    int divisor, weights[7];
} derivatives[] = {
    {"gradient", LOW | MEDIUM, 2, {0, 0, -1, 0, 1, 0, 0}}, {"gradient", HIGH, 12, {0, 1, -8, 0, 8, -1, 0}},
    {"deriv2", LOW | MEDIUM, 1, {0, 0, 1, -2, 1, 0, 0}},   {"deriv2", HIGH, 12, {0, -1, 16, -30, 16, -1, 0}},
    {"deriv3", LOW | MEDIUM, 2, {0, -1, 2, 0, -2, 1, 0}},  {"deriv3", HIGH, 8, {1, -8, 13, 0, -13, 8, -1}},
};

/* "21:w" gives the weight w to each offset whose distances are 2 and 1, in either order. In the 3-D Gaussian
 * the first digit is the distance along x, and only the other two may swap. */
static const struct {
    const char *name;
    unsigned dimensions, accuracies;
    int divisor;
    const char *classes;
} symmetric[] = {
    {"laplacian", 1, LOW | MEDIUM, 1, "0:-2 1:1"},
    {"laplacian", 1, HIGH, 12, "0:-30 1:16 2:-1"},
    {"laplacian", 2, LOW, 1, "00:-4 10:1"},
    {"laplacian", 2, MEDIUM, 6, "00:-20 10:4 11:1"},
    {"laplacian", 2, HIGH, 60, "00:-252 10:52 11:16 20:-1 21:-2"},
    {"laplacian", 3, ANY, 30, "000:-128 100:14 110:3 111:1"},
    {"bilaplacian", 1, ANY, 1, "0:6 1:-4 2:1"},
    {"bilaplacian", 2, ANY, 3, "00:36 10:-10 11:-2 20:1 21:1"},
    {"bilaplacian", 3, ANY, 36, "000:360 110:-36 111:-20 211:10 222:-1"},
    {"trilaplacian", 1, ANY, 1, "0:-20 1:15 2:-6 3:1"},
    {"trilaplacian", 2, ANY, 18, "00:-888 10:314 11:6 20:-56 21:-33 22:6 30:6 31:5 32:1"},
    {"trilaplacian", 3, ANY, 1080,
     "000:-47536 100:2680 110:4816 111:1827 200:-392 210:-396 211:-1719 220:-28 221:180 222:198 "
     "300:40 310:60 311:139 320:20 321:27 322:-4 331:-1 332:-3 333:-1"},
    {"gaussian", 1, ANY, 16, "0:6 1:4 2:1"},
    {"gaussian", 2, ANY, 273, "00:41 10:26 11:16 20:7 21:4 22:1"},
    {"gaussian", 3, ANY, 4390,
     "000:258 100:159 200:41 010:164 110:101 210:26 011:101 111:62 211:16 "
     "020:44 120:27 220:7 021:25 121:16 221:4 022:6 122:4 222:1"},
};

static int falling(const void *a, const void *b) {
    return *(const char *)b - *(const char *)a;
}

static int class_weight(size_t row, const int offset[3]) {
    unsigned dimensions = symmetric[row].dimensions,
             fixed = dimensions == 3 && is(symmetric[row].name, "gaussian");
    char key[5] = {0};
    for (unsigned d = 0; d < 3; d++) {
        if (d >= dimensions && offset[d])
            return 0;
        key[d] = (char)(d < dimensions ? '0' + abs(offset[d]) : 0);
    }
    qsort(key + fixed, dimensions - fixed, 1, falling);
    key[dimensions] = ':';
    const char *found = strstr(symmetric[row].classes, key);
    return found ? (int)strtol(found + strlen(key), NULL, 10) : 0;
}

/* Each of the eight neighbours weighs 2 in the filter's direction, 1 beside that, and so on round. */
static int sobel_weight(const char *direction, const int offset[3]) {
    int east = strchr(direction, 'E') ? 1 : strchr(direction, 'W') ? -1 : 0;
    int north = strchr(direction, 'N') ? 1 : strchr(direction, 'S') ? -1 : 0;
    int along = east * offset[0] + north * offset[1];
    if (offset[2] || abs(offset[0]) > 1 || abs(offset[1]) > 1)
        return 0;
    return (east && north) || (offset[0] && offset[1]) ? along : 2 * along;
}

static int weight_of(const char *name, unsigned dimensions, enum accuracy accuracy, const int offset[3],
                     int *divisor) {
    for (size_t i = 0; i < COUNT(symmetric); i++)
        if (is(name, symmetric[i].name) && symmetric[i].dimensions == dimensions &&
            symmetric[i].accuracies >> accuracy & 1) {
            *divisor = symmetric[i].divisor;
            return class_weight(i, offset);
        }
    for (size_t i = 0; i < COUNT(derivatives); i++)
        if (is(name + strlen("x_"), derivatives[i].name) && derivatives[i].accuracies >> accuracy & 1) {
            int axis = *name - 'x';
            *divisor = derivatives[i].divisor;
            return offset[(axis + 1) % 3] || offset[(axis + 2) % 3]
                       ? 0
                       : derivatives[i].weights[offset[axis] + MAX_STENCIL_REACH];
        }
    *divisor = 1;
    return sobel_weight(name + strlen("sobel"), offset);
}

struct terms terms_of(const struct stencil *stencil, unsigned dimensions, enum accuracy accuracy) {
    struct terms terms = {0};
    int y_sign = starts_with(stencil->name, "y_") ? 1 : -1;
    for (int z = -MAX_STENCIL_REACH; z <= MAX_STENCIL_REACH; z++)
        for (int y = -MAX_STENCIL_REACH; y <= MAX_STENCIL_REACH; y++)
            for (int x = -MAX_STENCIL_REACH; x <= MAX_STENCIL_REACH; x++) {
                struct term term = {.offset = {x, y * y_sign, z}};
                term.weight = weight_of(stencil->name, dimensions, accuracy, term.offset, &terms.divisor);
                if (!term.weight)
                    continue;
                size_t place = terms.count++;
                for (; place && terms.at[place - 1].weight > term.weight; place--)
                    terms.at[place] = terms.at[place - 1];
                terms.at[place] = term;
            }
    return terms;
}
