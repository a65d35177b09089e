/* Stanford PLY, as text or binary: x, y and z of its vertices, and the vertex lists of its faces. */
#include <math.h>
#include <stdlib.h>

#include "mesh.h"
#include "numbers.h"
#include "words.h"

enum use { USE_X, USE_Y, USE_Z, USE_CORNERS, UNUSED };

struct property {
    const struct number_type *type, *count_type; /* the second only for a list */
    enum use use;
};

struct element {
    const char *name;
    size_t count;
    struct property *properties;
    size_t property_count;
    unsigned uses; /* a bit for each */
};

struct ply {
    struct words words;
    bool binary, big_endian;
    struct element *elements;
    size_t element_count, point_count;
};

static const char *required_word(struct words *words) {
    if (!next_word(words))
        fail_in_line(words, "this line of the header ends too soon");
    return words->word;
}

static const struct number_type *word_as_type(const struct words *words) {
    const struct number_type *type = find_number_type(words->word);
    if (!type)
        fail_in_line(words, "\"%s\" is not one of PLY's types", words->word);
    return type;
}

static void declare_element(struct ply *ply) {
    struct element element = {.name = text_of("%s", required_word(&ply->words))};
    required_word(&ply->words);
    double count = word_as_number(&ply->words);
    int limit = is(element.name, "face")     ? MAX_MESH_CELLS
                : is(element.name, "vertex") ? MAX_MESH_POINTS
                                             : MAX_CORNERS;
    if (!(count >= 0 && count <= limit && count == floor(count)))
        fail_in_line(&ply->words, "the count of '%s' is %s, but must be from 0 to the limit of %d",
                     element.name, ply->words.word, limit);
    element.count = (size_t)count;
    ply->point_count += is(element.name, "vertex") ? element.count : 0;
    APPEND(ply->elements, ply->element_count, element);
}

static void declare_property(struct ply *ply) {
    struct words *words = &ply->words;
    struct property property = {.use = UNUSED};
    if (!ply->element_count)
        fail_in_line(words, "this property belongs to no element");
    struct element *element = &ply->elements[ply->element_count - 1];
    if (is(required_word(words), "list")) {
        required_word(words);
        property.count_type = word_as_type(words);
        required_word(words);
    }
    property.type = word_as_type(words);
    const char *name = required_word(words);
    if (is(element->name, "vertex") && !property.count_type && is_one_of(name, "x y z"))
        property.use = USE_X + *name - 'x';
    if (is(element->name, "face") && property.count_type && is_one_of(name, "vertex_indices vertex_index") &&
        !(element->uses >> USE_CORNERS & 1))
        property.use = USE_CORNERS;
    element->uses |= 1 << property.use;
    APPEND(element->properties, element->property_count, property);
}

static void read_format(struct ply *ply) {
    const char *format = required_word(&ply->words);
    if (!is_one_of(format, "ascii binary_little_endian binary_big_endian"))
        fail_in_line(&ply->words, "\"%s\" is not one of PLY's formats", format);
    ply->binary = !is(format, "ascii");
    ply->big_endian = is(format, "binary_big_endian");
}

static void read_header(struct ply *ply) {
    struct words *words = &ply->words;
    if (!is(next_word(words), "ply"))
        fail_in_line(words, "this is not a PLY file, which starts with \"ply\"");
    bool crlf = words->end - words->at > 1 && words->at[0] == '\r' && words->at[1] == '\n';
    for (const char *keyword = NULL; !is(keyword, "end_header");) {
        if (!next_line(words))
            fail_in_line(words, "the header has no end_header");
        keyword = next_word(words);
        if (is(keyword, "format"))
            read_format(ply);
        else if (is(keyword, "element"))
            declare_element(ply);
        else if (is(keyword, "property"))
            declare_property(ply);
    }
    /* After a lone carriage return, a line feed is the first byte of the data. */
    if (ply->binary && !crlf && words->at < words->end && *words->at == '\r')
        words->at++;
    else
        next_line(words);
    words->line = ply->binary ? 0 : words->line;
}

static double read_number(struct ply *ply, const struct element *element, const struct number_type *type) {
    struct words *words = &ply->words;
    bool found = !ply->binary || type->size <= (size_t)(words->end - words->at);
    while (!ply->binary && found && !next_word(words))
        found = next_line(words);
    if (!found)
        fail_in_line(words, "the data is too short for the %zu of '%s' that the header counts",
                     element->count, element->name);
    if (!ply->binary)
        return word_as_number(words);
    words->at += type->size;
    return decode_number(type, (const unsigned char *)words->at - type->size, ply->big_endian);
}

static void read_list(struct ply *ply, struct mesh *mesh, const struct element *element,
                      const struct property *property) {
    double count = read_number(ply, element, property->count_type);
    if (!(count >= 0 && count <= MAX_CORNERS && count == floor(count)))
        fail_in_line(&ply->words, "a list of '%s' cannot have %g items", element->name, count);
    for (size_t i = 0; i < (size_t)count; i++) {
        double index = read_number(ply, element, property->type);
        if (property->use != USE_CORNERS)
            continue;
        if (!(index >= 0 && index < (double)ply->point_count && index == floor(index)))
            fail_in_line(&ply->words,
                         "the point index %.17g of face %zu is out of range: there are %zu points", index,
                         mesh->cells.count, ply->point_count);
        check_in_line(&ply->words, add_corner(mesh, (uint32_t)index));
    }
    if (property->use == USE_CORNERS)
        check_in_line(&ply->words, end_polygon(mesh));
}

static void read_element(struct ply *ply, struct mesh *mesh, const struct element *element) {
    bool is_point = is(element->name, "vertex");
    unsigned axes = 1 << USE_X | 1 << USE_Y | 1 << USE_Z;
    if (is_point && (element->uses & axes) != axes)
        fail_in_line(&ply->words, "the element 'vertex' needs the properties x, y and z");
    for (size_t i = 0; element->property_count && i < element->count; i++) {
        double values[UNUSED + 1] = {0};
        for (size_t p = 0; p < element->property_count; p++) {
            const struct property *property = &element->properties[p];
            if (property->count_type)
                read_list(ply, mesh, element, property);
            else
                values[property->use] = read_number(ply, element, property->type);
        }
        if (is_point)
            check_in_line(&ply->words,
                          add_point(mesh, (struct point){{values[USE_X], values[USE_Y], values[USE_Z]}}));
    }
}

void read_ply(struct mesh *mesh, struct mapping file) {
    struct ply ply = {.words = open_words(mesh->path, file)};
    read_header(&ply);
    for (size_t i = 0; i < ply.element_count; i++)
        read_element(&ply, mesh, &ply.elements[i]);
    /* With a count that is too low, the rest would have been read as something else. */
    do
        if (!ply.binary && next_word(&ply.words))
            fail_in_line(&ply.words, "there is more data than the header counts");
    while (next_line(&ply.words));
}
