/* VTK's data arrays, in every encoding: ASCII, base64 or raw; inline or appended; plain, zlib, LZ4 or LZMA;
 * either byte order; 32- or 64-bit headers. Data is unpacked a block at a time. */
#include "data_array.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include <lz4.h>
#include <lzma.h>
#include <zlib.h>

#include "numbers.h"

struct array_reader {
    const xmlNode *array;
    const struct number_type *type;
    size_t count;
    const char *needer;
    char *text;
    const char *at, *end; /* what is stored */
    bool ascii, base64, big_endian;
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

static _Noreturn void fail_data(const struct array_reader *reader, const char *problem) {
    const char *name = attribute(reader->array, "Name");
    fail_at(reader->array, "the data of '%s' %s", name ? name : "", problem);
}

static _Noreturn void fail_short(const struct array_reader *reader) {
    fail_data(reader, text_of("is too short: it ends before the %zu values that %s needs", reader->count,
                              reader->needer));
}

/* VTK pads its header and its data separately, so padding may come in the middle. */
static void decode_group(struct array_reader *reader) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    static signed char value_plus_one[256];
    if (!value_plus_one['A'])
        for (int i = 0; i < 64; i++)
            value_plus_one[(unsigned char)digits[i]] = (signed char)(i + 1);
    uint32_t bits = 0;
    size_t padding = 0;
    for (int count = 0; count < 4; reader->at++) {
        if (reader->at == reader->end || *reader->at == '<')
            fail_short(reader);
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

static void read_stored(struct array_reader *reader, unsigned char *to, size_t size) {
    if (!reader->base64) {
        if (size > (size_t)(reader->end - reader->at))
            fail_short(reader);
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

static uint64_t read_word(struct array_reader *reader) {
    unsigned char bytes[8];
    read_stored(reader, bytes, reader->word_size);
    return decode_bits(bytes, reader->word_size, reader->big_endian);
}

/* The number of bytes that the array says it has. */
static uint64_t read_header(struct array_reader *reader) {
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
    return reader->block_count ? (reader->block_count - 1) * reader->block_size + reader->last_size : 0;
}

static void unpack_block(struct array_reader *reader) {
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

static double read_ascii(struct array_reader *reader) {
    char *end;
    bool single = reader->type->kind == REAL && reader->type->size == 4;
    double value = single ? strtof(reader->at, &end) : strtod(reader->at, &end);
    const char *word = reader->at + strspn(reader->at, " \t\r\n");
    if (!*word)
        fail_short(reader);
    if (end == reader->at || (*end && !isspace((unsigned char)*end)))
        fail_data(reader,
                  text_of("has \"%.*s\", which is not a number such as 0.25", (int)strnlen(word, 12), word));
    reader->at = end;
    return value;
}

double read_value(struct array_reader *reader) {
    if (reader->ascii)
        return read_ascii(reader);
    unsigned char bytes[8];
    size_t size = reader->type->size;
    if (!reader->unpack)
        read_stored(reader, bytes, size);
    for (size_t i = 0; reader->unpack && i < size; i++) {
        if (reader->block_at == reader->block_end)
            unpack_block(reader);
        bytes[i] = reader->block[reader->block_at++];
    }
    return decode_number(reader->type, bytes, reader->big_endian);
}

static struct array_reader find_data(const struct vtk_file *file, const xmlNode *array, char *text) {
    const xmlNode *root = file->root;
    const char *format = required_attribute(array, "format"), *compressor = attribute(root, "compressor");
    struct array_reader reader = {
        .array = array,
        .text = text,
        .at = text,
        .end = text + strlen(text),
        .ascii = is(format, "ascii"),
        .base64 = true,
        .big_endian = is(attribute(root, "byte_order"), "BigEndian"),
        .type = find_number_type(required_attribute(array, "type")),
        .word_size = is(attribute(root, "header_type"), "UInt64") ? 8 : 4,
        .unpack = is(compressor, "vtkZLibDataCompressor")   ? unpack_zlib
                  : is(compressor, "vtkLZ4DataCompressor")  ? unpack_lz4
                  : is(compressor, "vtkLZMADataCompressor") ? unpack_lzma
                                                            : NULL,
    };
    if (!reader.type)
        fail_data(&reader, text_of("is of type %s, which is not a type of number", attribute(array, "type")));
    if (compressor && *compressor && !reader.unpack)
        fail_at(root, "the compressor \"%s\" is not one of VTK's", compressor);
    if (!is_one_of(format, "ascii binary appended"))
        fail_at(array, "the format is \"%s\", but must be ascii, binary or appended", format);
    if (is(format, "appended")) {
        double offset = number_attribute(array, "offset");
        if (offset < 0 || offset >= (double)file->appended.size)
            fail_data(&reader, "is missing: its offset lies beyond the appended data");
        reader.at = file->appended.bytes + (size_t)offset;
        reader.end = file->appended.bytes + file->appended.size;
        reader.base64 = !is(attribute(child_named(root, "AppendedData"), "encoding"), "raw");
    }
    return reader;
}

struct array_reader *open_array(const struct vtk_file *file, xmlNode *array, size_t count,
                                const char *needer) {
    struct array_reader *reader = allocate(sizeof *reader);
    *reader = find_data(file, array, own_text(array));
    xmlNodeSetContent(array, NULL);
    reader->count = count;
    reader->needer = needer;
    uint64_t needed = count * reader->type->size, stated = reader->ascii ? needed : read_header(reader);
    if (stated != needed)
        fail_data(reader,
                  text_of("is too %s: it has %ju bytes, and %s needs %ju", stated < needed ? "short" : "long",
                          (uintmax_t)stated, needer, (uintmax_t)needed));
    reader->block = allocate(reader->block_size < needed ? reader->block_size : needed);
    return reader;
}

static void free_buffers(struct array_reader *reader) {
    free(reader->packed_sizes);
    free(reader->block);
    free(reader->text);
}

size_t count_values(const struct vtk_file *file, const xmlNode *array) {
    struct array_reader reader = find_data(file, array, own_text(array));
    reader.needer = "its header";
    size_t count = reader.ascii ? 0 : read_header(&reader) / reader.type->size;
    for (const char *at = reader.at; reader.ascii && *at; at++)
        count += !isspace((unsigned char)*at) && (!at[1] || isspace((unsigned char)at[1]));
    free_buffers(&reader);
    return count;
}

void close_array(struct array_reader *reader) {
    if (reader->ascii && reader->at[strspn(reader->at, " \t\r\n")])
        fail_data(reader, text_of("is too long: it has more than the %zu values that %s needs", reader->count,
                                  reader->needer));
    free_buffers(reader);
    free(reader);
}

xmlNode *array_named(xmlNode *parent, const char *name) {
    EACH_CHILD(array, parent)
    if (is_element(array, "DataArray") && is(attribute(array, "Name"), name))
        return array;
    return NULL;
}
