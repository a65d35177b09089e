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

static void write_data_array(FILE *stream, const char *type, const char *name, const void *bytes,
                             size_t size) {
    fprintf(stream, "        <DataArray type=\"%s\" Name=\"%s\"%s format=\"binary\">\n          ", type, name,
            is(name, "Points") ? " NumberOfComponents=\"3\"" : "");
    write_array(stream, bytes, size);
    fputs("\n        </DataArray>\n", stream);
}

static void write_chemicals(FILE *stream, const struct grid *grid, const char *element) {
    fprintf(stream, "      <%s>\n", element);
    for (unsigned c = 0; c < grid->chemicals; c++)
        write_data_array(stream, grid->is_double ? "Float64" : "Float32", chemical_name(c), grid->values[c],
                         cell_count(grid) * value_size(grid));
    fprintf(stream, "      </%s>\n", element);
}

static void write_image(FILE *stream, const struct pattern *pattern) {
    const struct grid *grid = &pattern->grid;
    const double *first = pattern->first_index, *origin = pattern->origin, *spacing = pattern->spacing;
    char *extent = text_of("%.0f %.0f %.0f %.0f %.0f %.0f", first[0], first[0] + grid->size[0] - 1, first[1],
                           first[1] + grid->size[1] - 1, first[2], first[2] + grid->size[2] - 1);
    fprintf(stream,
            "  <ImageData WholeExtent=\"%s\" Origin=\"%.17g %.17g %.17g\" Spacing=\"%.17g %.17g %.17g\">\n",
            extent, origin[0], origin[1], origin[2], spacing[0], spacing[1], spacing[2]);
    fprintf(stream, "    <Piece Extent=\"%s\">\n", extent);
    write_chemicals(stream, grid, "PointData");
    fputs("      <CellData>\n      </CellData>\n    </Piece>\n  </ImageData>\n", stream);
    free(extent);
}

static void write_points(FILE *stream, const struct mesh *mesh) {
    size_t count = 3 * mesh->point_count;
    if (mesh->has_double_points) {
        write_data_array(stream, "Float64", "Points", mesh->points, count * sizeof(double));
        return;
    }
    float *values = allocate(count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)mesh->points[i / 3].at[i % 3];
    write_data_array(stream, "Float32", "Points", values, count * sizeof *values);
    free(values);
}

static void write_lists(FILE *stream, const struct lists *lists, const char *items, const char *offsets) {
    write_data_array(stream, "Int32", items, lists->items, lists->item_count * sizeof *lists->items);
    write_data_array(stream, "Int32", offsets, lists->ends, lists->count * sizeof *lists->ends);
}

/* In the older of VTK's two forms, which every version reads. */
static void write_faces(FILE *stream, const struct mesh *mesh) {
    struct lists all = {0};
    for (size_t cell = 0; cell < mesh->cells.count; cell++) {
        struct list faces = list_at(&mesh->cell_faces, cell);
        add_item(&all, (uint32_t)faces.count);
        for (size_t f = 0; f < faces.count; f++) {
            struct list points = list_at(&mesh->faces, faces.at[f]);
            add_item(&all, (uint32_t)points.count);
            for (size_t i = 0; i < points.count; i++)
                add_item(&all, points.at[i]);
        }
        end_list(&all);
    }
    write_lists(stream, &all, "faces", "faceoffsets");
    free_lists(&all);
}

static void write_mesh(FILE *stream, const struct grid *grid) {
    const struct mesh *mesh = grid->mesh;
    size_t count = mesh->cells.count;
    fprintf(stream, "  <UnstructuredGrid>\n    <Piece NumberOfPoints=\"%zu\" NumberOfCells=\"%zu\">\n",
            mesh->point_count, count);
    fputs("      <PointData>\n      </PointData>\n", stream);
    write_chemicals(stream, grid, "CellData");
    fputs("      <Points>\n", stream);
    write_points(stream, mesh);
    fputs("      </Points>\n      <Cells>\n", stream);
    write_lists(stream, &mesh->cells, "connectivity", "offsets");
    void *types = memset(allocate(count), (int)mesh->type->number, count);
    write_data_array(stream, "UInt8", "types", types, count);
    free(types);
    if (mesh->type->number == VTK_POLYHEDRON)
        write_faces(stream, mesh);
    fputs("      </Cells>\n    </Piece>\n  </UnstructuredGrid>\n", stream);
}

void write_pattern(const struct pattern *pattern, const char *path) {
    struct output_file file = output_open(path);
    fprintf(file.stream,
            "<?xml version=\"1.0\"?>\n<VTKFile type=\"%s\" version=\"0.1\" byte_order=\"LittleEndian\" "
            "header_type=\"UInt32\" compressor=\"vtkZLibDataCompressor\">\n",
            pattern->grid.mesh ? "UnstructuredGrid" : "ImageData");
    write_rd(pattern, file.stream);
    if (pattern->grid.mesh)
        write_mesh(file.stream, &pattern->grid);
    else
        write_image(file.stream, pattern);
    fputs("</VTKFile>\n", file.stream);
    output_commit(&file);
}
