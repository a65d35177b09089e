/* A pattern of Ready's: a rule, a grid or mesh of chemicals, and the XML that they came from. */
#ifndef KILN_RD_PATTERN_H
#define KILN_RD_PATTERN_H

#include <stdint.h>

#include <libxml/tree.h>

#include "mesh.h"

enum {
    MAX_CHEMICALS = 100,
    MAX_PARAMETERS = 10000,
    MAX_VALUES = 1 << 30,        /* cells times chemicals, so that an int indexes any grid */
    MAX_BLOCK_BYTES = 256 << 20, /* of one compressed block, once unpacked */
    MAX_CODE_BYTES = 1 << 20,    /* of a formula or kernel */
};

struct grid {
    const struct mesh *mesh; /* or NULL. A mesh's cells are one row. */
    size_t size[3];
    unsigned chemicals;
    bool is_double;
    void *values[MAX_CHEMICALS]; /* x runs fastest; NULL while a chemical is only on the device */
};

/* A formula or kernel, and where the user wrote it. */
struct source {
    const char *name; /* of the file, or of the option */
    const char *text;
    const char *xml;  /* the same before entities were read, from the start of its first line; or NULL */
    size_t xml_start; /* where the text begins in that */
    unsigned line;
};

struct parameter {
    const char *name;
    float value;
    xmlNode *element;
};

/* A converted rule is the record of a --kernel file. It is any C, which cannot be vetted, so it is never run. */
enum rule_kind { RULE_FORMULA, RULE_KERNEL, RULE_INBUILT, RULE_CONVERTED };
enum accuracy { ACCURACY_LOW, ACCURACY_MEDIUM, ACCURACY_HIGH };

struct pattern {
    const char *path;
    xmlNode *rd, *rule, *code_element;
    enum rule_kind kind;
    enum accuracy accuracy;
    enum part_kind neighbourhood; /* on a mesh */
    bool wrap;
    size_t block[3];
    struct source code;
    struct parameter *parameters;
    size_t parameter_count;
    struct grid grid;
    bool has_other_mesh;                          /* from --mesh */
    size_t former_size[3];                        /* of the grid that it replaced, or zeros */
    double first_index[3], origin[3], spacing[3]; /* only kept for the saved file */
};

/* grid.c */
size_t cell_count(const struct grid *grid);
size_t value_size(const struct grid *grid);
unsigned dimensions_of(const struct grid *grid);
double get_value(const struct grid *grid, unsigned chemical, size_t cell);
void set_value(struct grid *grid, unsigned chemical, size_t cell, double value);
/* Gives the grid zeroed values of this size, or fails if that is over the limits. */
void reset_grid(struct grid *grid, const double size[3], const char *asker);
/* The same for a mesh. */
void reset_to_mesh(struct grid *grid, const struct mesh *mesh);
void release_values(struct grid *grid);
const char *chemical_name(unsigned chemical);
/* The number of the chemical with this name of `len` characters, or -1. It may be beyond any grid's count. */
int chemical_number(const char *name, size_t len);

/* xml.c: these take NULL for an element that is absent. */
PRINTF_LIKE(2) _Noreturn void fail_at(const xmlNode *element, const char *format, ...);
bool is_element(const xmlNode *node, const char *name);
xmlNode *child_named(const xmlNode *parent, const char *name);
xmlNode *required_child(const xmlNode *parent, const char *name);
#define EACH_CHILD(child, parent) \
    for (xmlNode *child = xmlFirstElementChild(parent); child; child = xmlNextElementSibling(child))
const char *attribute(const xmlNode *element, const char *name);
const char *required_attribute(const xmlNode *element, const char *name);
double number_attribute(const xmlNode *element, const char *name);
double number_or(const xmlNode *element, const char *name, double fallback);
/* Reads a list of exactly `count` numbers. False if the attribute is absent. */
bool numbers_attribute(const xmlNode *element, const char *name, double *values, size_t count);
void set_attribute(xmlNode *element, const char *name, const char *value);
void set_text(xmlNode *element, const char *text);
/* The element's own text, without that of its children. The caller frees it. */
char *own_text(const xmlNode *element);

/* read_pattern.c */
void read_pattern(struct pattern *pattern, const char *path);
/* Reads the rule of an RD element that is held in memory. The grid is left to the caller. */
void read_rule_text(struct pattern *pattern, const char *name, const char *xml);
struct parameter *find_parameter(const struct pattern *pattern, const char *name);
enum part_kind read_neighbourhood(const xmlNode *rule);
/* Spells out the inbuilt rule as a formula, once the grid has its size. */
void write_inbuilt_rule(struct pattern *pattern);

/* write_pattern.c */
void write_pattern(const struct pattern *pattern, const char *path);

/* initial.c */
bool has_generator(const struct pattern *pattern);
bool applies_generator(const struct pattern *pattern);
void generate_start(struct pattern *pattern, uint64_t seed);

/* noise.c: both depend only on their arguments. */
double white_noise(uint64_t seed, uint64_t index);         /* from 0 up to 1 */
double perlin_noise(uint64_t seed, const double point[3]); /* from -1 to 1 */

/* edit_pattern.c: what the command line changes. */
struct edits {
    const char *path, *formula, *mesh_path;
    const char **settings; /* NAME=VALUE */
    size_t setting_count;
    double size[3]; /* zeros keep the file's */
    uint64_t seed;
};
/* The pattern with its edits made. With `start`, its grid holds the starting state. */
struct pattern *load_pattern(const struct edits *edits, bool start);
/* Makes the text of a converted kernel the rule that the pattern is saved with. */
void record_converted_rule(struct pattern *pattern, const char *path, const char *text);

#endif
