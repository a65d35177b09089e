/* NumPy's .npy files: a magic string, a version, the length of a header that is a Python dictionary, the
 * header, and the elements. numpy.lib.format describes them. */
#include "tensor/run/run.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "support/replace.h"

#define MAGIC "\x93NUMPY"
enum {
    MAGIC_BYTES = sizeof MAGIC - 1,
    MAX_HEADER_BYTES = 1 << 20,
    HEADER_ALIGNMENT = 64,
    /* NumPy leaves room for the length of the slowest axis to grow to this many digits. */
    GROWTH_DIGITS = 21,
    BLOCK_BYTES = 1 << 24,
};

static const char family_letter[FAMILY_COUNT + 1] = {
    [FAMILY_FLOAT] = 'f', [FAMILY_SIGNED] = 'i', [FAMILY_UNSIGNED] = 'u', [FAMILY_BOOL] = 'b'};

struct header {
    kiln_dtype dtype;
    kiln_shape shape;
    bool big_endian, column_major;
};

/* ---- Reading. A function that fails sets the cause, and kiln_npy_load adds the path. ---- */

#define refuse_file(...) (kiln_set_error(KILN_BAD_IMAGE, __VA_ARGS__), false)

static bool accept(const char **text, const char *token) {
    *text += strspn(*text, " \t\r\n");
    bool found = strncmp(*text, token, strlen(token)) == 0;
    *text += found ? strlen(token) : 0;
    return found;
}

static bool parse_string(const char **text, char *string, size_t size) {
    const char *quote = accept(text, "'") ? "'" : accept(text, "\"") ? "\"" : NULL;
    size_t length = quote ? strcspn(*text, quote) : 0;
    snprintf(string, size, "%.*s", (int)length, *text);
    for (char *c = string; *c; c++) /* it may end up in a message */
        *c = *c >= ' ' && *c <= '~' ? *c : '?';
    *text += length;
    return quote && accept(text, quote);
}

static bool parse_type(const char **text, struct header *header) {
    char name[16];
    if (!parse_string(text, name, sizeof name))
        return refuse_file("its elements are records, or their type is not a string");
    const char *code = name + (name[0] && strchr("<>|=", name[0]));
    const char *letter = code[0] ? strchr(family_letter, code[0]) : NULL;
    header->big_endian = name[0] == '>';
    if (letter && code[1] && !code[2] &&
        kiln_find_dtype(letter - family_letter, code[1] - '0', &header->dtype))
        return true;
    kiln_set_error(KILN_UNSUPPORTED,
                   "its element type '%s' is none of bool, the integers and float16 to float64", name);
    return false;
}

static bool parse_order(const char **text, struct header *header) {
    header->column_major = accept(text, "True");
    return header->column_major || accept(text, "False") ||
           refuse_file("'fortran_order' is neither True nor False");
}

static bool parse_shape(const char **text, struct header *header) {
    kiln_shape *shape = &header->shape;
    bool more = accept(text, "(");
    for (shape->rank = 0; more && !accept(text, ")"); shape->rank++) {
        if (shape->rank == KILN_MAX_RANK) {
            kiln_set_error(KILN_UNSUPPORTED, "its shape has more than %d axes", KILN_MAX_RANK);
            return false;
        }
        char *end;
        shape->extent[shape->rank] = strtoll(*text, &end, 10);
        more = end > *text;
        *text = end + (*end == 'L'); /* Python 2's long */
        more &= accept(text, ",") || **text == ')';
    }
    return more ? kiln_check_shape("its header", shape) : refuse_file("its shape is not a tuple of integers");
}

static bool parse_header(const char *text, struct header *header) {
    static const struct {
        const char *key;
        bool (*parse)(const char **text, struct header *header);
    } fields[] = {{"descr", parse_type}, {"fortran_order", parse_order}, {"shape", parse_shape}};
    bool seen[KILN_COUNT(fields)] = {0};
    if (!accept(&text, "{"))
        return refuse_file("its header is not a dictionary");
    while (!accept(&text, "}")) {
        char key[32];
        if (!parse_string(&text, key, sizeof key) || !accept(&text, ":"))
            return refuse_file("its header is not a dictionary");
        size_t i = 0;
        while (i < KILN_COUNT(fields) && strcmp(key, fields[i].key) != 0)
            i++;
        if (i == KILN_COUNT(fields))
            return refuse_file("its header has an unknown key '%s'", key);
        if (!(seen[i] = fields[i].parse(&text, header)))
            return false;
        accept(&text, ",");
    }
    for (size_t i = 0; i < KILN_COUNT(fields); i++)
        if (!seen[i])
            return refuse_file("its header lacks '%s'", fields[i].key);
    return true;
}

static bool read_bytes(FILE *file, void *bytes, size_t size, const char *part) {
    if (fread(bytes, 1, size, file) == size)
        return true;
    return ferror(file) ? refuse_file("%s", strerror(errno)) : refuse_file("it ends within %s", part);
}

static bool read_header(FILE *file, struct header *header) {
    unsigned char start[MAGIC_BYTES + 2];
    if (!read_bytes(file, start, sizeof start, "its first 8 bytes"))
        return false;
    if (memcmp(start, MAGIC, MAGIC_BYTES) != 0)
        return refuse_file(memcmp(start, "PK", 2) == 0
                               ? "it is a zip archive, such as .npz, not a .npy file"
                               : "it is not a .npy file: the magic string is missing");
    int major = start[MAGIC_BYTES], minor = start[MAGIC_BYTES + 1];
    if (major < 1 || major > 3 || minor != 0)
        return refuse_file("its format version is %d.%d, not 1.0, 2.0 or 3.0", major, minor);
    uint32_t length = 0;
    if (!read_bytes(file, &length, major == 1 ? 2 : 4, "its header"))
        return false;
    if (length > MAX_HEADER_BYTES)
        return refuse_file("its header has %u bytes, and the limit is %d", length, MAX_HEADER_BYTES);
    char *text = kiln_allocate(length + 1);
    bool good = text && read_bytes(file, text, length, "its header");
    if (good) {
        text[length] = '\0';
        good = parse_header(text, header);
    }
    free(text);
    return good;
}

/* Before anything is allocated for a shape that may be nonsense. A pipe shows its length only at its end. */
static bool check_length(FILE *file, const struct header *header, size_t bytes) {
    struct stat status;
    if (fstat(fileno(file), &status) != 0 || !S_ISREG(status.st_mode) ||
        (size_t)(status.st_size - ftell(file)) >= bytes)
        return true;
    return refuse_file("it is truncated: %s of shape %s takes %zu bytes, and it holds %ld",
                       kiln_type[header->dtype].name, SHAPE_TEXT(header->shape), bytes,
                       status.st_size - ftell(file));
}

static void swap_bytes(char *elements, size_t bytes, int size) {
    for (char *element = elements; element < elements + bytes; element += size) {
        for (int i = 0; i < size / 2; i++) {
            char byte = element[i];
            element[i] = element[size - 1 - i];
            element[size - 1 - i] = byte;
        }
    }
}

static bool read_elements(FILE *file, const struct header *header, kiln_tensor *tensor, size_t bytes) {
    char *block = kiln_allocate(kiln_least(bytes, BLOCK_BYTES));
    bool good = block != NULL;
    for (size_t done = 0; good && done < bytes; done += BLOCK_BYTES) {
        size_t size = kiln_least(bytes - done, BLOCK_BYTES);
        good = read_bytes(file, block, size, "its elements");
        if (good && header->big_endian)
            swap_bytes(block, size, kiln_type[header->dtype].size);
        good = good && kiln_copy(tensor->per_stream->stream, tensor->layout.buffer->data + done, block,
                                 size) == KILN_OK;
    }
    free(block);
    return good;
}

static kiln_tensor *read_tensor(kiln_scope *scope, FILE *file) {
    struct header header = {0};
    if (!read_header(file, &header))
        return NULL;
    size_t bytes = kiln_count_of(&header.shape) * kiln_type[header.dtype].size, mark = scope->count;
    if (!check_length(file, &header, bytes))
        return NULL;
    kiln_shape stored = header.column_major ? kiln_reversed_shape(&header.shape) : header.shape;
    kiln_tensor *tensor = kiln_tensor_create(scope, header.dtype, stored);
    if (tensor && read_elements(file, &header, tensor, bytes))
        return header.column_major ? kiln_keep(scope, kiln_transpose(tensor)) : tensor;
    kiln_rewind(scope, mark);
    return NULL;
}

kiln_tensor *kiln_npy_load(kiln_scope *scope, const char *path) {
    if (!kiln_usable_scope(__func__, scope))
        return NULL;
    if (!path)
        return kiln_refuse("%s: the path is NULL", __func__);
    FILE *file = fopen(path, "rbe");
    if (!file) {
        kiln_set_error(KILN_NOT_FOUND, "%s: cannot open '%s': %s", __func__, path, strerror(errno));
        return NULL;
    }
    kiln_tensor *tensor = read_tensor(scope, file);
    fclose(file);
    if (!tensor)
        kiln_set_error(kiln_last_status(), "%s: cannot read '%s': %s", __func__, path, kiln_last_error());
    return tensor;
}

/* ---- Writing ---- */

static void write_header(FILE *file, const kiln_tensor *tensor, bool column_major) {
    const struct kiln_type *type = &kiln_type[tensor->dtype];
    const kiln_shape *shape = &tensor->shape;
    char text[sizeof(struct kiln_shape_text) + 64];
    int length = snprintf(text, sizeof text, "{'descr': '%c%c%d', 'fortran_order': %s, 'shape': %s, }",
                          type->size == 1 ? '|' : '<', family_letter[type->family], type->size,
                          column_major ? "True" : "False", SHAPE_TEXT(*shape));
    if (shape->rank > 0)
        length += GROWTH_DIGITS - snprintf(NULL, 0, "%ld", shape->extent[column_major ? shape->rank - 1 : 0]);
    int preamble = MAGIC_BYTES + 4;
    length += HEADER_ALIGNMENT - (preamble + length + 1) % HEADER_ALIGNMENT;
    fprintf(file, MAGIC "%c%c%c%c%-*s\n", 1, 0, (length + 1) & 255, (length + 1) >> 8, length, text);
}

static kiln_status write_file(const char *path, const kiln_tensor *tensor, bool column_major,
                              const void *elements) {
    struct kiln_replacement file;
    if (kiln_begin_replacing(&file, path)) {
        write_header(file.stream, tensor, column_major);
        fwrite(elements, kiln_type[tensor->dtype].size, tensor->count, file.stream);
        if (kiln_finish_replacing(&file))
            return KILN_OK;
    }
    return kiln_set_error(errno == ENOENT ? KILN_NOT_FOUND : KILN_UNAVAILABLE,
                          "kiln_npy_save: cannot write '%s': %s", path, strerror(errno));
}

kiln_status kiln_npy_save(kiln_tensor *tensor, const char *path) {
    if (!kiln_usable(__func__, tensor))
        return kiln_last_status();
    if (!path)
        return kiln_set_error(KILN_INVALID_ARGUMENT, "%s: the path is NULL", __func__);
    kiln_scope *scope = tensor->per_stream->newest;
    size_t mark = scope->count;
    kiln_tensor *transposed = kiln_transpose(tensor);
    void *elements = transposed ? kiln_allocate(tensor->count * kiln_type[tensor->dtype].size) : NULL;
    bool column_major = elements && !kiln_is_row_major(tensor) && kiln_is_row_major(transposed);
    kiln_status status =
        elements ? kiln_read_as(__func__, column_major ? transposed : tensor, elements) : kiln_last_status();
    if (status == KILN_OK)
        status = write_file(path, tensor, column_major, elements);
    free(elements);
    kiln_rewind(scope, mark);
    return status;
}
