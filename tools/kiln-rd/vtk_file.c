/* From a VTK file to its XML and its appended data. */
#include <stdlib.h>
#include <string.h>

#include <libxml/parser.h>

#include "data_array.h"

enum { PARSER_CHUNK = 1 << 20 };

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

xmlNode *parse_xml_text(const char *name, const char *xml) {
    return parse(name, (struct mapping){xml, strlen(xml)}, "");
}

/* Appended data may be raw bytes, which no XML parser takes, so the parser stops at its underscore. */
static const char *find_underscore(struct mapping file) {
    static const char *const end_tags[] = {"</ImageData", "</UnstructuredGrid", "</PolyData"};
    const char *end = file.bytes + file.size, *data_end = NULL;
    for (size_t i = 0; !data_end && i < COUNT(end_tags); i++)
        data_end = memmem(file.bytes, file.size, end_tags[i], strlen(end_tags[i]));
    const char *tag = data_end ? memmem(data_end, end - data_end, "<AppendedData", 13) : NULL;
    return tag ? memchr(tag, '_', end - tag) : NULL;
}

struct vtk_file open_vtk_file(const char *path) {
    struct vtk_file file = {.whole = map_file(path)};
    struct mapping xml = file.whole;
    const char *underscore = find_underscore(file.whole);
    if (underscore) {
        xml.size = underscore - xml.bytes;
        file.appended = (struct mapping){underscore + 1, file.whole.size - xml.size - 1};
    }
    file.root = parse(path, xml, underscore ? "</AppendedData></VTKFile>" : "");
    if (!is_element(file.root, "VTKFile"))
        fail_at(file.root, "this is not a VTK file: it starts with <%s>", file.root->name);
    return file;
}
