/* VTK's data arrays, in every encoding: ASCII, base64 or raw; inline or appended; plain, zlib, LZ4 or LZMA;
 * either byte order; 32- or 64-bit headers; one piece or several. Data is unpacked a block at a time. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <lz4.h>
#include <lzma.h>
#include <zlib.h>

#include "pattern.h"

struct reader {
    const xmlNode *array;
    const char *at, *end; /* what is stored */
    bool ascii, base64, big_endian, is_double;
    size_t word_size;
    unsigned char group[3]; /* bytes decoded from base64 and not yet taken */
    size_t group_at, group_size;

    bool (*unpack)(const void *from, size_t from_size, void *to,
                   size_t to_size); /* NULL without compression */
    uint64_t block_count, block_size, last_size, next_block, *packed_sizes;
    unsigned char *block;
    size_t block_at, block_end;
};

static bool unpack_zlib(const void *from, size_t from_size, void *to, size_t to_size) {
    uLongf size = to_size;
    return uncompress(to, &size, from, from_size) == Z_OK && size == to_size;
}

static bool unpack_lz4(const void *from, size_t from_size, void *to, size_t to_size) {
    return LZ4_decompress_safe(from, to, (int)from_size, (int)to_size) == (int)to_size;
}

static bool unpack_lzma(const void *from, size_t from_size, void *to, size_t to_size) {
    uint64_t memory = MAX_BLOCK_BYTES;
    size_t read = 0, written = 0;
    return lzma_stream_buffer_decode(&memory, 0, NULL, from, &read, from_size, to, &written, to_size) ==
               LZMA_OK &&
           written == to_size;
}

static _Noreturn void fail_data(const struct reader *reader, const char *problem) {
    const char *name = attribute(reader->array, "Name");
    fail_at(reader->array, "the data of '%s' %s", name ? name : "", problem);
}

/* VTK pads its header and its data separately, so padding may come in the middle. */
static void decode_group(struct reader *reader) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    static signed char value_plus_one[256];
    if (!value_plus_one['A'])
        for (int i = 0; i < 64; i++)
            value_plus_one[(unsigned char)digits[i]] = (signed char)(i + 1);
    uint32_t bits = 0;
    size_t padding = 0;
    for (int count = 0; count < 4; reader->at++) {
        if (reader->at == reader->end || *reader->at == '<')
            fail_data(reader, "is too short: it ends before the grid is full");
        unsigned char c = *reader->at;
        if (!value_plus_one[c] && isspace(c))
            continue;
        if (c == '=' ? count < 2 : !value_plus_one[c] || padding)
            fail_data(reader, "is not valid base64");
        padding += c == '=';
        bits = bits << 6 | (c == '=' ? 0 : value_plus_one[c] - 1);
        count++;
    }
    for (int i = 0; i < 3; i++)
        reader->group[i] = bits >> (16 - 8 * i);
    reader->group_at = 0;
    reader->group_size = 3 - padding;
}

static void read_stored(struct reader *reader, unsigned char *to, size_t size) {
    if (!reader->base64) {
        if (size > (size_t)(reader->end - reader->at))
            fail_data(reader, "is too short: it ends before the grid is full");
        memcpy(to, reader->at, size);
        reader->at += size;
        return;
    }
    while (size--) {
        if (reader->group_at == reader->group_size)
            decode_group(reader);
        *to++ = reader->group[reader->group_at++];
    }
}

static uint64_t to_number(const struct reader *reader, const unsigned char *bytes, size_t size) {
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | bytes[reader->big_endian ? i : size - 1 - i];
    return number;
}

static uint64_t read_word(struct reader *reader) {
    unsigned char bytes[8];
    read_stored(reader, bytes, reader->word_size);
    return to_number(reader, bytes, reader->word_size);
}

/* The number of bytes that the array says it has. */
static uint64_t read_header(struct reader *reader) {
    if (!reader->unpack)
        return read_word(reader);
    reader->block_count = read_word(reader);
    reader->block_size = read_word(reader);
    reader->last_size = read_word(reader);
    if (reader->block_size > MAX_BLOCK_BYTES)
        fail_data(reader, text_of("has compressed blocks of %ju bytes, over the limit of %d",
                                  (uintmax_t)reader->block_size, MAX_BLOCK_BYTES));
    if (reader->last_size > reader->block_size || (reader->block_count && !reader->block_size))
        fail_data(reader, "has a damaged header");
    if (reader->block_count > (size_t)(reader->end - reader->at) / reader->word_size)
        fail_data(reader, text_of("is too short for the %ju compressed blocks that its header lists",
                                  (uintmax_t)reader->block_count));
    reader->last_size = reader->last_size ? reader->last_size : reader->block_size;
    reader->packed_sizes = allocate(reader->block_count * sizeof *reader->packed_sizes);
    for (uint64_t i = 0; i < reader->block_count; i++)
        reader->packed_sizes[i] = read_word(reader);
    reader->block = allocate(reader->block_size);
    return reader->block_count ? (reader->block_count - 1) * reader->block_size + reader->last_size : 0;
}

static void unpack_block(struct reader *reader) {
    uint64_t packed_size = reader->packed_sizes[reader->next_block++];
    if (packed_size > (size_t)(reader->end - reader->at) || packed_size > 2 * MAX_BLOCK_BYTES)
        fail_data(reader, "is too short: it ends within a compressed block");
    unsigned char *packed = allocate(packed_size);
    read_stored(reader, packed, packed_size);
    reader->block_at = 0;
    reader->block_end = reader->next_block == reader->block_count ? reader->last_size : reader->block_size;
    if (!reader->unpack(packed, packed_size, reader->block, reader->block_end))
        fail_data(reader, text_of("is damaged: compressed block %ju cannot be unpacked",
                                  (uintmax_t)reader->next_block));
    free(packed);
}

static double read_ascii(struct reader *reader) {
    char *end;
    double value = reader->is_double ? strtod(reader->at, &end) : strtof(reader->at, &end);
    const char *word = reader->at + strspn(reader->at, " \t\r\n");
    if (!*word)
        fail_data(reader, "is too short: it ends before the grid is full");
    if (end == reader->at || (*end && !isspace((unsigned char)*end)))
        fail_data(reader,
                  text_of("has \"%.*s\", which is not a number such as 0.25", (int)strnlen(word, 12), word));
    reader->at = end;
    return value;
}

static double read_value(struct reader *reader) {
    if (reader->ascii)
        return read_ascii(reader);
    unsigned char bytes[8];
    size_t size = reader->is_double ? 8 : 4;
    if (!reader->unpack)
        read_stored(reader, bytes, size);
    for (size_t i = 0; reader->unpack && i < size; i++) {
        if (reader->block_at == reader->block_end)
            unpack_block(reader);
        bytes[i] = reader->block[reader->block_at++];
    }
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } value = {to_number(reader, bytes, size)};
    return reader->is_double ? value.wide : value.narrow;
}

static bool holds_doubles(const xmlNode *array) {
    const char *type = required_attribute(array, "type");
    if (!is_one_of(type, "Float32 Float64"))
        fail_at(array, "the data is of type %s, but a chemical must be Float32 or Float64", type);
    return is(type, "Float64");
}

static struct reader open_array(const xmlNode *array, const char *text, struct mapping appended) {
    const xmlNode *root = xmlDocGetRootElement(array->doc);
    const char *format = required_attribute(array, "format"), *compressor = attribute(root, "compressor");
    struct reader reader = {
        .array = array,
        .at = text,
        .end = text + strlen(text),
        .ascii = is(format, "ascii"),
        .base64 = true,
        .big_endian = is(attribute(root, "byte_order"), "BigEndian"),
        .is_double = holds_doubles(array),
        .word_size = is(attribute(root, "header_type"), "UInt64") ? 8 : 4,
        .unpack = is(compressor, "vtkZLibDataCompressor")   ? unpack_zlib
                  : is(compressor, "vtkLZ4DataCompressor")  ? unpack_lz4
                  : is(compressor, "vtkLZMADataCompressor") ? unpack_lzma
                                                            : NULL,
    };
    if (compressor && *compressor && !reader.unpack)
        fail_at(root, "the compressor \"%s\" is not one of VTK's", compressor);
    if (!is_one_of(format, "ascii binary appended"))
        fail_at(array, "the format is \"%s\", but must be ascii, binary or appended", format);
    if (is(format, "appended")) {
        double offset = number_attribute(array, "offset");
        if (offset < 0 || offset >= (double)appended.size)
            fail_data(&reader, "is missing: its offset lies beyond the appended data");
        reader.at = appended.bytes + (size_t)offset;
        reader.end = appended.bytes + appended.size;
        reader.base64 = !is(attribute(child_named(root, "AppendedData"), "encoding"), "raw");
    }
    return reader;
}

/* A piece's place in the grid. */
struct box {
    size_t start[3], size[3];
};

static void read_array(struct grid *grid, xmlNode *array, unsigned first, unsigned components, struct box box,
                       struct mapping appended) {
    char *text = own_text(array);
    xmlNodeSetContent(array, NULL);
    struct reader reader = open_array(array, text, appended);
    size_t rows = box.size[1] * box.size[2];
    uint64_t needed = rows * box.size[0] * components * (reader.is_double ? 8 : 4),
             stated = reader.ascii ? needed : read_header(&reader);
    if (stated != needed)
        fail_data(&reader, text_of("is too %s: it has %ju bytes, and the grid needs %ju",
                                   stated < needed ? "short" : "long", (uintmax_t)stated, (uintmax_t)needed));
    for (size_t row = 0; row < rows; row++) {
        size_t y = box.start[1] + row % box.size[1], z = box.start[2] + row / box.size[1];
        for (size_t x = box.start[0]; x < box.start[0] + box.size[0]; x++)
            for (unsigned c = first; c < first + components; c++)
                set_value(grid, c, x + grid->size[0] * (y + grid->size[1] * z), read_value(&reader));
    }
    if (reader.ascii && reader.at[strspn(reader.at, " \t\r\n")])
        fail_data(&reader, "is too long: it has more values than the grid has cells");
    free(reader.packed_sizes);
    free(reader.block);
    free(text);
}

static xmlNode *array_named(xmlNode *points, const char *name) {
    EACH_CHILD(array, points)
    if (is_element(array, "DataArray") && is(attribute(array, "Name"), name))
        return array;
    return NULL;
}

/* The one array that holds every chemical, or NULL if each has its own. */
static xmlNode *interleaved_array(xmlNode *points) {
    return xmlChildElementCount(points) == 1 ? required_child(points, "DataArray") : NULL;
}

static unsigned count_chemicals(xmlNode *points) {
    double count = 0;
    if (interleaved_array(points))
        count = number_or(interleaved_array(points), "NumberOfComponents", 1);
    else
        EACH_CHILD(array, points) {
            const char *name = attribute(array, "Name");
            count = fmax(count, name ? chemical_number(name, strlen(name)) + 1 : 0);
        }
    if (count < 1 || count != floor(count))
        fail_at(points, "there is no data for chemical 'a'");
    if (count > MAX_CHEMICALS)
        fail_at(points, "there are %.0f chemicals, over the limit of %d", count, MAX_CHEMICALS);
    return (unsigned)count;
}

static struct box box_of(const struct grid *grid, const xmlNode *piece, const double first_index[3]) {
    struct box box = {.size = {grid->size[0], grid->size[1], grid->size[2]}};
    double extent[6];
    for (size_t d = 0; d < 3 && numbers_attribute(piece, "Extent", extent, 6); d++) {
        double start = extent[2 * d] - first_index[d], end = extent[2 * d + 1] - first_index[d] + 1;
        if (start < 0 || end < start || end > (double)grid->size[d])
            fail_at(piece, "the piece's Extent \"%s\" is not within the WholeExtent",
                    attribute(piece, "Extent"));
        box.start[d] = (size_t)start;
        box.size[d] = (size_t)end - box.start[d];
    }
    return box;
}

static size_t read_piece(struct grid *grid, xmlNode *piece, const double first_index[3],
                         struct mapping appended) {
    xmlNode *points = required_child(piece, "PointData");
    struct box box = box_of(grid, piece, first_index);
    if (count_chemicals(points) != grid->chemicals)
        fail_at(piece, "this piece does not have the %u chemicals of the first", grid->chemicals);
    if (interleaved_array(points))
        read_array(grid, interleaved_array(points), 0, grid->chemicals, box, appended);
    for (unsigned c = 0; !interleaved_array(points) && c < grid->chemicals; c++) {
        if (!array_named(points, chemical_name(c)))
            fail_at(points, "there is no data for chemical '%s'", chemical_name(c));
        read_array(grid, array_named(points, chemical_name(c)), c, 1, box, appended);
    }
    return box.size[0] * box.size[1] * box.size[2];
}

void read_arrays(struct grid *grid, xmlNode *image, const double first_index[3], const double size[3],
                 struct mapping appended) {
    xmlNode *points = required_child(required_child(image, "Piece"), "PointData");
    grid->chemicals = count_chemicals(points);
    xmlNode *first = array_named(points, "a");
    grid->is_double = holds_doubles(first ? first : required_child(points, "DataArray"));
    reset_grid(grid, size, image->doc->_private);

    size_t covered = 0; /* pieces share their edges, so this may exceed the grid */
    EACH_CHILD(piece, image)
    if (is_element(piece, "Piece"))
        covered += read_piece(grid, piece, first_index, appended);
    if (covered < cell_count(grid))
        fail_at(image, "the data is too short: its pieces have %zu cells, and the grid has %zu", covered,
                cell_count(grid));
}
