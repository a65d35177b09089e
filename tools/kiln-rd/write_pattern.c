/* Save a pattern as Ready does: one array for each chemical, compressed with zlib, as inline base64. */
#include <resolv.h>
#include <stdlib.h>
#include <string.h>

#include <libxml/xmlsave.h>
#include <zlib.h>

#include "pattern.h"

enum { BLOCK_SIZE = 32768, HEADER_WORDS = 3, BASE64_CHUNK = 3 * 1024 };

/* Bytes on their way to base64, which takes them three at a time. */
struct encoder {
    FILE *stream;
    unsigned char bytes[BASE64_CHUNK];
    size_t size;
};

static void flush_base64(struct encoder *encoder) {
    char text[BASE64_CHUNK / 3 * 4 + 1];
    b64_ntop(encoder->bytes, encoder->size, text, sizeof text);
    fputs(text, encoder->stream);
    encoder->size = 0;
}

static void write_base64(struct encoder *encoder, const void *bytes, size_t size) {
    for (const unsigned char *at = bytes; size--; at++) {
        encoder->bytes[encoder->size++] = *at;
        if (encoder->size == BASE64_CHUNK)
            flush_base64(encoder);
    }
}

/* The header lists the compressed sizes, so it is written again once they are known. */
static void write_array(FILE *stream, const unsigned char *bytes, size_t size) {
    size_t count = (size + BLOCK_SIZE - 1) / BLOCK_SIZE,
           header_size = (HEADER_WORDS + count) * sizeof(uint32_t);
    uint32_t *header = allocate(header_size);
    header[0] = count, header[1] = BLOCK_SIZE, header[2] = size % BLOCK_SIZE;
    struct encoder encoder = {.stream = stream};
    off_t start = ftello(stream);
    write_base64(&encoder, header, header_size);
    flush_base64(&encoder);

    for (size_t i = 0; i < count; i++) {
        unsigned char packed[2 * BLOCK_SIZE];
        uLongf packed_size = sizeof packed;
        size_t rest = size - i * BLOCK_SIZE;
        if (compress2(packed, &packed_size, bytes + i * BLOCK_SIZE, rest < BLOCK_SIZE ? rest : BLOCK_SIZE,
                      Z_BEST_SPEED) != Z_OK)
            fail("out of memory");
        header[HEADER_WORDS + i] = packed_size;
        write_base64(&encoder, packed, packed_size);
    }
    flush_base64(&encoder);

    fseeko(stream, start, SEEK_SET);
    write_base64(&encoder, header, header_size);
    flush_base64(&encoder);
    fseeko(stream, 0, SEEK_END);
    free(header);
}

static void write_rd(const struct pattern *pattern, FILE *stream) {
    xmlNode *generator = child_named(pattern->rd, "initial_pattern_generator");
    if (generator)
        set_attribute(generator, "apply_when_loading", "false");
    if (pattern->code_element)
        set_attribute(pattern->code_element, "number_of_chemicals", text_of("%u", pattern->grid.chemicals));
    xmlBuffer *buffer = xmlBufferCreate();
    xmlSaveCtxt *saver = xmlSaveToBuffer(buffer, "UTF-8", 0);
    xmlSaveTree(saver, pattern->rd);
    xmlSaveClose(saver);
    fprintf(stream, "  %s\n", xmlBufferContent(buffer));
    xmlBufferFree(buffer);
}

void write_pattern(const struct pattern *pattern, const char *path) {
    const struct grid *grid = &pattern->grid;
    const double *first = pattern->first_index, *origin = pattern->origin, *spacing = pattern->spacing;
    char *extent = text_of("%.0f %.0f %.0f %.0f %.0f %.0f", first[0], first[0] + grid->size[0] - 1, first[1],
                           first[1] + grid->size[1] - 1, first[2], first[2] + grid->size[2] - 1);
    struct output_file file = output_open(path);
    fputs("<?xml version=\"1.0\"?>\n<VTKFile type=\"ImageData\" version=\"0.1\" byte_order=\"LittleEndian\" "
          "header_type=\"UInt32\" compressor=\"vtkZLibDataCompressor\">\n",
          file.stream);
    write_rd(pattern, file.stream);
    fprintf(file.stream,
            "  <ImageData WholeExtent=\"%s\" Origin=\"%.17g %.17g %.17g\" Spacing=\"%.17g %.17g %.17g\">\n",
            extent, origin[0], origin[1], origin[2], spacing[0], spacing[1], spacing[2]);
    fprintf(file.stream, "    <Piece Extent=\"%s\">\n      <PointData>\n", extent);
    for (unsigned c = 0; c < grid->chemicals; c++) {
        fprintf(file.stream,
                "        <DataArray type=\"Float%zu\" Name=\"%s\" format=\"binary\">\n          ",
                8 * value_size(grid), chemical_name(c));
        write_array(file.stream, grid->values[c], cell_count(grid) * value_size(grid));
        fputs("\n        </DataArray>\n", file.stream);
    }
    fputs(
        "      </PointData>\n      <CellData>\n      </CellData>\n    </Piece>\n  </ImageData>\n</VTKFile>\n",
        file.stream);
    output_commit(&file);
    free(extent);
}
