/* The chemicals of one piece: an array for each, matched by name, or one array that holds them all. */
#include <math.h>
#include <string.h>

#include "data_array.h"

/* The one array that holds every chemical, or NULL if each has its own. */
static xmlNode *interleaved_array(xmlNode *data) {
    size_t count = 0;
    EACH_CHILD(array, data)
    count += is_element(array, "DataArray");
    return count == 1 ? child_named(data, "DataArray") : NULL;
}

static int chemical_of(const xmlNode *array) {
    const char *name = is_element(array, "DataArray") ? attribute(array, "Name") : NULL;
    return name ? chemical_number(name, strlen(name)) : -1;
}

static bool has_chemical(xmlNode *data, int chemical) {
    EACH_CHILD(array, data)
    if (chemical_of(array) == chemical)
        return true;
    return false;
}

/* Other programs add arrays of their own, and one named "id" is not chemical number 238. */
static unsigned count_chemicals(xmlNode *data) {
    double count = interleaved_array(data) ? number_or(interleaved_array(data), "NumberOfComponents", 1) : 0;
    while (!interleaved_array(data) && has_chemical(data, (int)count))
        count++;
    if (count < 1 || count != floor(count))
        fail_at(data, "there is no data for chemical 'a' in <%s>", data->name);
    if (count > MAX_CHEMICALS)
        fail_at(data, "there are %.0f chemicals, over the limit of %d", count, MAX_CHEMICALS);
    if (!interleaved_array(data) && count < MAX_CHEMICALS && has_chemical(data, (int)count + 1))
        fail_at(data, "there is no data for chemical '%s'", chemical_name((unsigned)count));
    return (unsigned)count;
}

void find_chemicals(struct grid *grid, xmlNode *data) {
    grid->chemicals = count_chemicals(data);
    xmlNode *first = interleaved_array(data);
    EACH_CHILD(array, data)
    if (!first && (unsigned)chemical_of(array) < grid->chemicals)
        first = array;
    const char *type = required_attribute(first, "type");
    if (!is_one_of(type, "Float32 Float64"))
        fail_at(first, "the data is of type %s, but a chemical must be Float32 or Float64", type);
    grid->is_double = is(type, "Float64");
}

void read_chemicals(const struct vtk_file *file, struct grid *grid, xmlNode *data, struct box box,
                    const char *needer) {
    if (count_chemicals(data) != grid->chemicals)
        fail_at(data, "this piece does not have the %u chemicals of the first", grid->chemicals);
    xmlNode *all = interleaved_array(data);
    unsigned components = all ? grid->chemicals : 1;
    size_t rows = box.size[1] * box.size[2];
    for (unsigned first = 0; first < grid->chemicals; first += components) {
        struct array_reader *reader = open_array(file, all ? all : array_named(data, chemical_name(first)),
                                                 rows * box.size[0] * components, needer);
        for (size_t row = 0; row < rows; row++) {
            size_t y = box.start[1] + row % box.size[1], z = box.start[2] + row / box.size[1];
            for (size_t x = box.start[0]; x < box.start[0] + box.size[0]; x++)
                for (unsigned c = first; c < first + components; c++)
                    set_value(grid, c, x + grid->size[0] * (y + grid->size[1] * z), read_value(reader));
        }
        close_array(reader);
    }
}
