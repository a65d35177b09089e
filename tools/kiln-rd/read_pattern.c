/* From a .vti or .vtu file to a pattern. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "data_array.h"

enum { NEWEST_FORMAT = 6 };

/* Ready's built-in rule, as a formula over single cells, for each set of axes that have neighbours. */
static const char *gray_scott(const struct grid *grid) {
    static const char *const pairs[3][2] = {{"w", "e"}, {"s", "n"}, {"d", "u"}};
    const char *text = "";
    for (const char *c = "ab"; *c; c++) {
        const char *sum = "";
        unsigned count = 0;
        for (int d = 0; d < 3; d++)
            if (d == 0 || grid->size[d] > 1) {
                sum = text_of("%s%s%c_%s + %c_%s", sum, count ? " + " : "", *c, pairs[d][0], *c, pairs[d][1]);
                count += 2;
            }
        const char *laplacian =
            grid->mesh ? text_of("laplacian_%c", *c) : text_of("(%s - %u * %c)", sum, count, *c);
        text = text_of("%sdelta_%c = D_%c * %s %s;\n", text, *c, *c, laplacian,
                       *c == 'a' ? "- a * b * b + F * (1 - a)" : "+ a * b * b - (F + k) * b");
    }
    return text;
}

void write_inbuilt_rule(struct pattern *pattern) {
    static const char *const needed[] = {"D_a", "D_b", "k", "F"};
    if (pattern->grid.chemicals < 2)
        fail_at(pattern->rule, "Gray-Scott has 2 chemicals, but the data has %u", pattern->grid.chemicals);
    for (size_t i = 0; i < COUNT(needed); i++)
        if (!find_parameter(pattern, needed[i]))
            fail_at(pattern->rule, "Gray-Scott needs the parameter '%s'", needed[i]);
    pattern->code = (struct source){.name = "Gray-Scott", .text = gray_scott(&pattern->grid), .line = 1};
}

struct parameter *find_parameter(const struct pattern *pattern, const char *name) {
    for (size_t i = 0; i < pattern->parameter_count; i++)
        if (is(pattern->parameters[i].name, name))
            return &pattern->parameters[i];
    return NULL;
}

static void read_parameters(struct pattern *pattern) {
    EACH_CHILD(element, pattern->rule) {
        if (!is_element(element, "param"))
            continue;
        const char *name = required_attribute(element, "name"), *text = own_text(element);
        double value;
        if (!parse_number(text, &value) || !isfinite((float)value))
            fail_at(element, "the parameter '%s' is \"%.40s\", which is not a number such as 0.25", name,
                    text + strspn(text, " \t\n"));
        if (pattern->parameter_count == MAX_PARAMETERS)
            fail_at(element, "a rule may have at most %d parameters", MAX_PARAMETERS);
        /* Ready takes the first, but a formula would declare both. */
        if (find_parameter(pattern, name) && is(attribute(pattern->rule, "type"), "formula"))
            fail_at(element, "the parameter '%s' is given twice", name);
        APPEND(pattern->parameters, pattern->parameter_count,
               (struct parameter){name, (float)value, element});
    }
}

static void read_blocks(struct pattern *pattern, const xmlNode *element) {
    static const char *const block_names[] = {"block_size_x", "block_size_y", "block_size_z"};
    bool formula = pattern->kind == RULE_FORMULA;
    for (int d = 0; d < 3; d++) {
        double size = formula ? number_or(element, block_names[d], d ? 1 : 4)
                              : number_attribute(element, block_names[d]);
        if (formula ? size != 1 && (d || size != 4) : size < 1 || size > MAX_VALUES || size != floor(size))
            fail_at(element, "%s cannot be %g%s", block_names[d], size,
                    formula ? "; a formula's block is 4 x 1 x 1 or 1 x 1 x 1" : "");
        pattern->block[d] = (size_t)size;
    }
}

static enum accuracy read_accuracy(const xmlNode *formula) {
    const char *accuracy = attribute(formula, "accuracy");
    if (accuracy && !is_one_of(accuracy, "low medium high"))
        fail_at(formula, "the accuracy is \"%s\", but must be low, medium or high", accuracy);
    return is(accuracy, "low") ? ACCURACY_LOW : is(accuracy, "high") ? ACCURACY_HIGH : ACCURACY_MEDIUM;
}

static void read_code(struct pattern *pattern, xmlNode *element, bool is_mesh) {
    pattern->code_element = element;
    pattern->code =
        (struct source){.name = pattern->path, .text = own_text(element), .line = xmlGetLineNo(element)};
    if (!is_mesh)
        read_blocks(pattern, element);
    if (!is_mesh && pattern->kind == RULE_FORMULA)
        pattern->accuracy = read_accuracy(element);
}

enum part_kind read_neighbourhood(const xmlNode *rule) {
    const char *type = attribute(rule, "neighborhood_type");
    if (type && (!is_one_of(type, "vertex edge face") || strchr(type, ' ')))
        fail_at(rule, "the neighborhood_type is \"%s\", but must be vertex, edge or face", type);
    return is(type, "edge") ? PART_EDGE : is(type, "face") ? PART_FACE : PART_VERTEX;
}

static void read_rule(struct pattern *pattern, xmlNode *rd, bool is_mesh) {
    pattern->rd = rd;
    pattern->block[0] = pattern->block[1] = pattern->block[2] = 1;
    if (number_attribute(rd, "format_version") > NEWEST_FORMAT)
        warn("'%s' has format version %s, and kiln-rd knows versions up to %d", pattern->path,
             attribute(rd, "format_version"), NEWEST_FORMAT);
    xmlNode *rule = pattern->rule = required_child(rd, "rule");
    const char *type = required_attribute(rule, "type");
    pattern->wrap = !attribute(rule, "wrap") || is(attribute(rule, "wrap"), "1");
    read_parameters(pattern);
    if (is(type, "formula") || is(type, "kernel")) {
        pattern->kind = is(type, "formula") ? RULE_FORMULA : RULE_KERNEL;
        read_code(pattern, required_child(rule, type), is_mesh);
    } else if (is(type, "kiln")) {
        pattern->kind = RULE_CONVERTED;
        pattern->code.text = own_text(required_child(rule, "kernel"));
    } else if (!is(type, "inbuilt")) {
        fail_at(rule, "the rule's type is \"%s\", but must be formula, kernel or inbuilt", type);
    } else if (!is(required_attribute(rule, "name"), "Gray-Scott")) {
        fail_at(rule, "there is no inbuilt rule \"%s\"; the only one is Gray-Scott", attribute(rule, "name"));
    } else {
        pattern->kind = RULE_INBUILT;
    }
}

void read_rule_text(struct pattern *pattern, const char *name, const char *xml) {
    pattern->path = name;
    read_rule(pattern, parse_xml_text(name, xml), false);
}

/* Keeps the code as it stands in the file, so that an error can give the file's own line and column. An
 * element's line is the one on which its start tag ends. */
static void keep_raw_code(struct pattern *pattern, struct mapping file) {
    const char *line = file.bytes, *end = file.bytes + file.size;
    for (unsigned number = 1; line && number < pattern->code.line; number++)
        line = (line = memchr(line, '\n', end - line)) ? line + 1 : NULL;
    if (!line || !pattern->code_element)
        return;
    size_t rest = end - line, enough = 8 * strlen(pattern->code.text) + MAX_CODE_BYTES;
    const char *xml = strndup(line, rest < enough ? rest : enough);
    const char *tag = strstr(xml, text_of("<%s", pattern->code_element->name));
    const char *tag_end = strchr(tag && tag < strchrnul(xml, '\n') ? tag : xml, '>');
    if (tag_end) { /* there is none in UTF-16 */
        pattern->code.xml = xml;
        pattern->code.xml_start = tag_end + 1 - xml;
    }
}

void read_pattern(struct pattern *pattern, const char *path) {
    struct vtk_file file = open_vtk_file(path);
    const char *type = required_attribute(file.root, "type");
    bool is_mesh = is(type, "UnstructuredGrid");
    if (!is_mesh && !is(type, "ImageData"))
        fail_at(file.root, "this VTK file holds %s; kiln-rd runs image grids (.vti) and meshes (.vtu)", type);
    if (!child_named(file.root, "RD"))
        fail_at(file.root, "this VTK file has no <RD> element, so it has no rule to run%s",
                is_mesh ? "; to put a rule on its mesh, give it with --mesh" : "");
    pattern->path = path;
    read_rule(pattern, child_named(file.root, "RD"), is_mesh);
    keep_raw_code(pattern, file.whole);
    if (is_mesh)
        read_mesh_with_values(&file, &pattern->grid);
    else
        read_image(&file, pattern);
    unmap_file(file.whole);
}
