/* From a .vti file to a pattern. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <libxml/parser.h>

#include "pattern.h"

enum { NEWEST_FORMAT = 6, PARSER_CHUNK = 1 << 20 };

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
        text = text_of("%sdelta_%c = D_%c * (%s - %u * %c) %s;\n", text, *c, *c, sum, count, *c,
                       *c == 'a' ? "- a * b * b + F * (1 - a)" : "+ a * b * b - (F + k) * b");
    }
    return text;
}

void write_inbuilt_rule(struct pattern *pattern) {
    static const char *const needed[] = {"D_a", "D_b", "k", "F"};
    if (pattern->grid.chemicals != 2)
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
        if (find_parameter(pattern, name))
            fail_at(element, "the parameter '%s' is given twice", name);
        APPEND(pattern->parameters, pattern->parameter_count,
               (struct parameter){name, (float)value, element});
    }
}

static void read_code(struct pattern *pattern, xmlNode *element) {
    static const char *const block_names[] = {"block_size_x", "block_size_y", "block_size_z"};
    bool formula = pattern->kind == RULE_FORMULA;
    pattern->code_element = element;
    pattern->code =
        (struct source){.name = pattern->path, .text = own_text(element), .line = xmlGetLineNo(element)};
    for (int d = 0; d < 3; d++) {
        double size = formula ? number_or(element, block_names[d], d ? 1 : 4)
                              : number_attribute(element, block_names[d]);
        if (formula ? size != 1 && (d || size != 4) : size < 1 || size > MAX_VALUES || size != floor(size))
            fail_at(element, "%s cannot be %g%s", block_names[d], size,
                    formula ? "; a formula's block is 4 x 1 x 1 or 1 x 1 x 1" : "");
        pattern->block[d] = (size_t)size;
    }
    const char *accuracy = attribute(element, "accuracy");
    if (accuracy && !is_one_of(accuracy, "low medium high"))
        fail_at(element, "the accuracy is \"%s\", but must be low, medium or high", accuracy);
    pattern->accuracy = is(accuracy, "low")    ? ACCURACY_LOW
                        : is(accuracy, "high") ? ACCURACY_HIGH
                                               : ACCURACY_MEDIUM;
}

static void read_rule(struct pattern *pattern, xmlNode *rd) {
    pattern->rd = rd;
    if (number_attribute(rd, "format_version") > NEWEST_FORMAT)
        warn("'%s' has format version %s, and kiln-rd knows versions up to %d", pattern->path,
             attribute(rd, "format_version"), NEWEST_FORMAT);
    xmlNode *rule = pattern->rule = required_child(rd, "rule");
    const char *type = required_attribute(rule, "type");
    pattern->wrap = !attribute(rule, "wrap") || is(attribute(rule, "wrap"), "1");
    read_parameters(pattern);
    if (is(type, "formula") || is(type, "kernel")) {
        pattern->kind = is(type, "formula") ? RULE_FORMULA : RULE_KERNEL;
        read_code(pattern, required_child(rule, type));
    } else if (is(type, "kiln")) {
        pattern->kind = RULE_CONVERTED;
        pattern->code.text = own_text(required_child(rule, "kernel"));
    } else if (!is(type, "inbuilt")) {
        fail_at(rule, "the rule's type is \"%s\", but must be formula, kernel or inbuilt", type);
    } else if (!is(required_attribute(rule, "name"), "Gray-Scott")) {
        fail_at(rule, "there is no inbuilt rule \"%s\"; the only one is Gray-Scott", attribute(rule, "name"));
    } else {
        pattern->kind = RULE_INBUILT;
        pattern->block[0] = pattern->block[1] = pattern->block[2] = 1;
    }
}

static void refuse_doctype(void *parser, const xmlChar *name, const xmlChar *public_id,
                           const xmlChar *system_id) {
    (void)name, (void)public_id, (void)system_id;
    fail("'%s' has a DOCTYPE, which pattern files never do",
         (const char *)((xmlParserCtxt *)parser)->_private);
}

static void on_xml_error(void *parser, const xmlError *error) {
    if (error->level < XML_ERR_ERROR)
        return;
    fprintf(stderr, "%s:%d:%d: error: broken XML: %.*s\n", (const char *)((xmlParserCtxt *)parser)->_private,
            error->line, error->int2, (int)strcspn(error->message, "\n"), error->message);
    exit(1);
}

/* Parses the bytes, and then `ending` as if it followed them. */
static xmlNode *parse(const char *path, struct mapping xml, const char *ending) {
    xmlParserCtxt *parser = xmlCreatePushParserCtxt(NULL, NULL, NULL, 0, NULL);
    xmlCtxtUseOptions(parser, XML_PARSE_HUGE | XML_PARSE_NONET | XML_PARSE_BIG_LINES);
    parser->_private = (void *)path;
    parser->sax->internalSubset = refuse_doctype;
    parser->sax->serror = (xmlStructuredErrorFunc)on_xml_error;
    for (size_t at = 0; at < xml.size; at += PARSER_CHUNK)
        xmlParseChunk(parser, xml.bytes + at,
                      (int)(xml.size - at < PARSER_CHUNK ? xml.size - at : PARSER_CHUNK), false);
    xmlParseChunk(parser, ending, (int)strlen(ending), true);
    xmlDoc *document = parser->myDoc;
    if (!document || !xmlDocGetRootElement(document))
        fail("'%s' is not an XML file", path);
    document->_private = (void *)path;
    xmlFreeParserCtxt(parser);
    return xmlDocGetRootElement(document);
}

void read_rule_text(struct pattern *pattern, const char *name, const char *xml) {
    pattern->path = name;
    read_rule(pattern, parse(name, (struct mapping){xml, strlen(xml)}, ""));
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

static void read_image(struct pattern *pattern, xmlNode *image, struct mapping appended) {
    double extent[6], size[3];
    required_attribute(image, "WholeExtent");
    numbers_attribute(image, "WholeExtent", extent, 6);
    for (size_t d = 0; d < 3; d++) {
        pattern->first_index[d] = extent[2 * d];
        size[d] = extent[2 * d + 1] - extent[2 * d] + 1;
        if (size[d] < 1 || extent[2 * d] != floor(extent[2 * d]) || size[d] != floor(size[d]))
            fail_at(image, "the WholeExtent \"%s\" is not three rising pairs of integers",
                    attribute(image, "WholeExtent"));
    }
    numbers_attribute(image, "Origin", pattern->origin, 3);
    numbers_attribute(image, "Spacing", pattern->spacing, 3);
    read_arrays(&pattern->grid, image, pattern->first_index, size, appended);
}

void read_pattern(struct pattern *pattern, const char *path) {
    /* Appended data may be raw bytes, which no XML parser takes, so the parser stops at its underscore. */
    struct mapping file = map_file(path), xml = file, appended = {0};
    const char *end = file.bytes + file.size, *image = memmem(file.bytes, file.size, "</ImageData>", 12);
    const char *tag = image ? memmem(image, end - image, "<AppendedData", 13) : NULL;
    if (!image && (image = memmem(file.bytes, file.size, "</UnstructuredGrid>", 19)))
        tag = memmem(image, end - image, "<AppendedData", 13);
    const char *underscore = tag ? memchr(tag, '_', end - tag) : NULL;
    if (underscore) {
        xml.size = underscore - file.bytes;
        appended = (struct mapping){underscore + 1, end - underscore - 1};
    }

    xmlNode *root = parse(path, xml, underscore ? "</AppendedData></VTKFile>" : "");
    if (!is_element(root, "VTKFile"))
        fail_at(root, "this is not a VTK file: it starts with <%s>", root->name);
    if (is(attribute(root, "type"), "UnstructuredGrid"))
        fail_at(root, "this is a mesh (.vtu); kiln-rd runs only image grids (.vti)");
    if (!is(attribute(root, "type"), "ImageData"))
        fail_at(root, "this VTK file holds %s; kiln-rd runs only image grids (.vti)",
                required_attribute(root, "type"));
    if (!child_named(root, "RD"))
        fail_at(root, "this VTK file has no <RD> element, so it has no rule to run");
    pattern->path = path;
    read_rule(pattern, child_named(root, "RD"));
    keep_raw_code(pattern, file);
    read_image(pattern, required_child(root, "ImageData"), appended);
    unmap_file(file);
}
