/* Reading libxml2's tree, with errors that name the file and line. */
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "pattern.h"

void fail_at(const xmlNode *element, const char *format, ...) {
    va_list args;
    va_start(args, format);
    fail_in_file(element->doc->_private, xmlGetLineNo(element), format, args);
}

bool is_element(const xmlNode *node, const char *name) {
    return node && node->type == XML_ELEMENT_NODE && is((const char *)node->name, name);
}

xmlNode *child_named(const xmlNode *parent, const char *name) {
    xmlNode *child = parent ? parent->children : NULL;
    while (child && !is_element(child, name))
        child = child->next;
    return child;
}

xmlNode *required_child(const xmlNode *parent, const char *name) {
    xmlNode *child = child_named(parent, name);
    if (!child)
        fail_at(parent, "<%s> has no <%s>", parent->name, name);
    return child;
}

const char *attribute(const xmlNode *element, const char *name) {
    return element ? (const char *)xmlGetProp(element, (const xmlChar *)name) : NULL;
}

const char *required_attribute(const xmlNode *element, const char *name) {
    const char *value = attribute(element, name);
    if (!value)
        fail_at(element, "<%s> has no attribute '%s'", element->name, name);
    return value;
}

double number_attribute(const xmlNode *element, const char *name) {
    double value;
    if (!parse_number(required_attribute(element, name), &value))
        fail_at(element, "'%s' of <%s> is \"%.40s\", which is not a number such as 0.25", name, element->name,
                attribute(element, name));
    return value;
}

double number_or(const xmlNode *element, const char *name, double fallback) {
    return attribute(element, name) ? number_attribute(element, name) : fallback;
}

bool numbers_attribute(const xmlNode *element, const char *name, double *values, size_t count) {
    const char *text = attribute(element, name), *at = text;
    bool valid = true;
    for (size_t i = 0; text && i < count; i++) {
        char *end;
        values[i] = strtod(at, &end);
        valid &= end != at && isfinite(values[i]);
        at = end;
    }
    if (text && (!valid || at[strspn(at, " ")]))
        fail_at(element, "'%s' of <%s> is \"%.80s\", which is not %zu numbers", name, element->name, text,
                count);
    return text;
}

void set_attribute(xmlNode *element, const char *name, const char *value) {
    xmlSetProp(element, (const xmlChar *)name, (const xmlChar *)value);
}

void set_text(xmlNode *element, const char *text) {
    xmlNodeSetContent(element, NULL);
    xmlNodeAddContent(element, (const xmlChar *)text);
}

static bool is_text(const xmlNode *node) {
    return (node->type == XML_TEXT_NODE || node->type == XML_CDATA_SECTION_NODE) && node->content;
}

char *own_text(const xmlNode *element) {
    size_t size = 1;
    for (const xmlNode *child = element->children; child; child = child->next)
        size += is_text(child) ? strlen((const char *)child->content) : 0;
    char *text = allocate(size), *end = text;
    for (const xmlNode *child = element->children; child; child = child->next)
        if (is_text(child))
            end = stpcpy(end, (const char *)child->content);
    return text;
}
