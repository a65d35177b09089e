/* Apply --formula, --set, --size, --mesh and --kernel. They change the XML too, so a saved file continues the same run. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formula.h"

enum { DEFAULT_SIZE = 256 };

static bool is_set(const struct edits *edits, const char *name) {
    for (size_t i = 0; i < edits->setting_count; i++)
        if (starts_with(edits->settings[i], name) && edits->settings[i][strlen(name)] == '=')
            return true;
    return false;
}

/* Whether the formula uses the name, and does not seem to declare it. */
static bool is_free(struct tokens tokens, const char *name) {
    for (size_t i = 1; i <= tokens.count; i++) {
        const struct token *token = &tokens.at[i];
        bool follows_type = token[-1].kind == TOKEN_WORD && !is(token[-1].text, "else");
        if (is(token->text, name) && (follows_type || (is(token[-1].text, ",") && is(token[1].text, "="))))
            return false;
    }
    return has_word(tokens, name);
}

/* A letter that is only read may be a missing parameter, so it counts only if it is the next in order. */
static unsigned chemicals_in(const struct edits *edits, struct tokens tokens) {
    unsigned count = 1;
    for (size_t i = 1; i <= tokens.count; i++) {
        const struct token *token = &tokens.at[i];
        struct keyword keyword = find_keyword(token->text, 26);
        bool assigned =
            token[-1].kind != TOKEN_WORD && !is(token[-1].text, ",") &&
            (is(token[1].text, "=") || (is_one_of(token[1].text, "+ -") && is(token[2].text, "=")));
        bool next_chemical = keyword.kind == KEY_CHEMICAL && keyword.chemical == count && assigned;
        bool counts = next_chemical || keyword.kind == KEY_DELTA || keyword.kind == KEY_STENCIL ||
                      keyword.kind == KEY_GRADIENT_SQUARED ||
                      (keyword.kind == KEY_NEIGHBOUR && keyword.chemical <= count);
        if (counts && keyword.chemical >= count && !is_set(edits, token->text))
            count = keyword.chemical + 1;
    }
    for (; count < 26 && is_free(tokens, chemical_name(count)) && !is_set(edits, chemical_name(count));
         count++)
        warn("'%s' is taken for a chemical; to make it a parameter, give --set %s=VALUE",
             chemical_name(count), chemical_name(count));
    return count;
}

/* The middle of a surface is hollow, so its patch is around the cell that is nearest the middle of its front. */
static const char *patch_on(const struct mesh *mesh) {
    struct bounds bounds = bounds_of(mesh);
    const double *size = bounds.extent;
    struct point nearest = {0};
    double least = INFINITY;
    for (size_t i = 0; i < mesh->cells.count; i++) {
        struct point p = cell_position(mesh, &bounds, i);
        double distance = hypot(hypot(p.at[0] - size[0] / 2, p.at[1] - size[1] / 2), p.at[2] - size[2]);
        if (distance < least)
            least = distance, nearest = p;
    }
    for (int d = 0; d < 3; d++)
        nearest.at[d] = size[d] ? nearest.at[d] / size[d] : 0;
    return text_of("<circle radius=\"0.1\"><point3D x=\"%g\" y=\"%g\" z=\"%g\"/></circle>", nearest.at[0],
                   nearest.at[1], nearest.at[2]);
}

/* Chemical a is 1 and the others 0, but for a patch of noise in the middle: a start that suits Gray-Scott. */
static void make_blank_pattern(struct pattern *pattern, const struct edits *edits, struct tokens tokens) {
    const struct mesh *mesh = edits->mesh_path ? read_surface(edits->mesh_path) : NULL;
    pattern->grid.chemicals = chemicals_in(edits, tokens);
    const char *patch = mesh ? patch_on(mesh)
                             : "<rectangle><point3D x=\"0.4\" y=\"0.4\" z=\"0.4\"/><point3D x=\"0.6\" "
                               "y=\"0.6\" z=\"0.6\"/></rectangle>";
    const char *overlays =
        "      <overlay chemical=\"a\"><overwrite/><constant value=\"1\"/><everywhere/></overlay>\n";
    for (unsigned c = 0; c < pattern->grid.chemicals; c++)
        overlays = text_of(
            "%s      <overlay chemical=\"%s\">\n        <overwrite/><white_noise low=\"0\" high=\"1\"/>\n"
            "        %s\n      </overlay>\n",
            overlays, chemical_name(c), patch);
    read_rule_text(pattern, "--formula",
                   text_of("<RD format_version=\"6\">\n    <rule name=\"Formula\" type=\"formula\" "
                           "wrap=\"1\">\n      <param name=\"timestep\">1</param>\n"
                           "      <formula number_of_chemicals=\"1\" block_size_x=\"1\" block_size_y=\"1\" "
                           "block_size_z=\"1\"/>\n    </rule>\n"
                           "    <initial_pattern_generator apply_when_loading=\"true\">\n%s    "
                           "</initial_pattern_generator>\n  </RD>",
                           overlays));
    if (mesh) {
        reset_to_mesh(&pattern->grid, mesh);
        return;
    }
    reset_grid(&pattern->grid, edits->size[0] ? edits->size : (double[]){DEFAULT_SIZE, DEFAULT_SIZE, 1},
               "--size");
    /* Ready's usual blocks, wherever they fit. */
    if (pattern->grid.size[0] % 4 == 0) {
        pattern->block[0] = 4;
        set_attribute(pattern->code_element, "block_size_x", "4");
    }
}

static void replace_formula(struct pattern *pattern, struct source formula) {
    if (pattern->kind != RULE_FORMULA)
        fail("--formula replaces a pattern's formula, but '%s' has %s rule", pattern->path,
             pattern->kind == RULE_KERNEL ? "a kernel" : "the inbuilt");
    for (const char *c = formula.text; *c; c++)
        if ((unsigned char)*c < ' ' && !strchr("\t\r\n", *c))
            FAIL_IN(&formula, c - formula.text, "a formula cannot have control characters");
    if (!xmlCheckUTF8((const xmlChar *)formula.text))
        fail("the text of --formula is not UTF-8");
    pattern->code = formula;
    set_text(pattern->code_element, formula.text);
}

static struct parameter *add_parameter(struct pattern *pattern, const char *name) {
    bool wanted = pattern->kind != RULE_KERNEL && is(name, "timestep");
    if (pattern->kind == RULE_FORMULA)
        wanted |= (is(name, "dx") && !pattern->grid.mesh) || has_word(split_tokens(&pattern->code), name);
    if (!wanted) {
        struct suggestion suggestion = {.word = name};
        for (size_t i = 0; i < pattern->parameter_count; i++)
            consider(&suggestion, pattern->parameters[i].name);
        fail("--set: the rule has no parameter '%s'%s", name,
             pattern->kind == RULE_KERNEL ? "; a kernel rule keeps its numbers in its code"
                                          : did_you_mean(&suggestion));
    }
    xmlNode *element = xmlNewDocNode(pattern->rule->doc, NULL, (const xmlChar *)"param", NULL);
    set_attribute(element, "name", name);
    if (pattern->code_element) {
        xmlAddPrevSibling(pattern->code_element, element);
        xmlAddNextSibling(element, xmlNewDocText(element->doc, (const xmlChar *)"\n      "));
    } else {
        xmlAddChild(pattern->rule, element);
    }
    APPEND(pattern->parameters, pattern->parameter_count,
           (struct parameter){.name = name, .element = element});
    return &pattern->parameters[pattern->parameter_count - 1];
}

static void set_parameter(struct pattern *pattern, const char *setting) {
    const char *equals = strchr(setting, '=');
    double value;
    if (!equals || !parse_number(equals + 1, &value) || !isfinite((float)value))
        fail("--set takes a name and a number, as in k=0.06, not '%s'", setting);
    const char *name = text_of("%.*s", (int)(equals - setting), setting);
    struct parameter *parameter = find_parameter(pattern, name);
    parameter = parameter ? parameter : add_parameter(pattern, name);
    parameter->value = (float)value;
    const char *text = text_of("%.7g", parameter->value);
    set_text(parameter->element,
             (float)strtod(text, NULL) == parameter->value ? text : text_of("%.9g", parameter->value));
}

/* True if the stored values are gone. */
static bool resize(struct pattern *pattern, const double size[3], bool start) {
    struct grid *grid = &pattern->grid;
    if (size[0] && grid->mesh)
        fail("--size is for grids, and '%s' is a mesh", grid->mesh->path);
    if (!size[0] || (size[0] == grid->size[0] && size[1] == grid->size[1] && size[2] == grid->size[2]))
        return false;
    if (start && !has_generator(pattern))
        fail("--size cannot change '%s': it has only its stored state, and no generator to make a new one",
             pattern->path);
    if (start && !applies_generator(pattern))
        warn("the state stored in '%s' has another size, so this run starts again from its generator",
             pattern->path);
    reset_grid(grid, size, "--size");
    return true;
}

static void move_to_mesh(struct pattern *pattern, const char *path, bool start) {
    struct grid *grid = &pattern->grid;
    if (pattern->kind == RULE_KERNEL && !grid->mesh)
        fail("--mesh cannot take the rule of '%s', which is a kernel for a grid", pattern->path);
    if (start && !has_generator(pattern))
        fail("--mesh cannot change '%s': it has only its stored state, and no generator to make a new one",
             pattern->path);
    const struct parameter *dx = find_parameter(pattern, "dx");
    if (!grid->mesh && dx && dx->value != 1)
        warn("'%s' has dx = %g, but the Laplacian of a mesh takes no account of dx", pattern->path,
             dx->value);
    if (!grid->mesh)
        memcpy(pattern->former_size, grid->size, sizeof grid->size);
    pattern->has_other_mesh = true;
    pattern->block[0] = 1;
    reset_to_mesh(grid, read_surface(path));
}

struct pattern *load_pattern(const struct edits *edits, bool start) {
    struct pattern *pattern = allocate(sizeof *pattern);
    pattern->spacing[0] = pattern->spacing[1] = pattern->spacing[2] = 1;
    struct source formula = {.name = "formula", .text = edits->formula, .line = 1};
    if (edits->path)
        read_pattern(pattern, edits->path);
    else
        make_blank_pattern(pattern, edits, split_tokens(&formula));
    if (pattern->kind == RULE_CONVERTED && (edits->formula || edits->setting_count))
        fail("the rule of '%s' is a converted kernel; 'kiln-rd convert' writes it out for editing",
             pattern->path);
    if (edits->path && edits->mesh_path)
        move_to_mesh(pattern, edits->mesh_path, start);
    if (edits->formula)
        replace_formula(pattern, formula);
    for (size_t i = 0; i < edits->setting_count; i++)
        set_parameter(pattern, edits->settings[i]);

    if (pattern->grid.mesh)
        pattern->neighbourhood = read_neighbourhood(pattern->rule);
    bool resized = resize(pattern, edits->size, start);
    if (pattern->kind == RULE_INBUILT)
        write_inbuilt_rule(pattern);
    if (start && (resized || pattern->has_other_mesh || applies_generator(pattern)))
        generate_start(pattern, edits->seed);
    return pattern;
}

/* XML holds only UTF-8, and few control characters. */
static char *as_xml_text(const char *text) {
    char *copy = text_of("%s", text);
    bool is_utf8 = xmlCheckUTF8((const xmlChar *)text);
    for (unsigned char *c = (unsigned char *)copy; *c; c++)
        if (*c < ' ' ? !strchr("\t\r\n", *c) : *c > '~' && !is_utf8)
            *c = ' ';
    return copy;
}

void record_converted_rule(struct pattern *pattern, const char *path, const char *text) {
    xmlNode *rule = xmlNewDocNode(pattern->rd->doc, NULL, (const xmlChar *)"rule", NULL);
    set_attribute(rule, "name", as_xml_text(basename(path)));
    set_attribute(rule, "type", "kiln");
    if (pattern->grid.mesh && attribute(pattern->rule, "neighborhood_type"))
        set_attribute(rule, "neighborhood_type", attribute(pattern->rule, "neighborhood_type"));
    xmlReplaceNode(pattern->rule, rule);
    pattern->rule = rule;
    pattern->kind = RULE_CONVERTED;
    pattern->code_element = xmlNewChild(rule, NULL, (const xmlChar *)"kernel", NULL);
    set_text(pattern->code_element, as_xml_text(text));
}
