/* The symbols that code without saved IR can name. The device compiler cannot look into that code, which may
 * replace a weak definition, for example. */
#include "kilncc.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "support/ir_section.h"
#include <kiln/abi/bundle.h>

static const char *skip_fields(const char *line, int count) {
    for (line += strspn(line, " "); count--; line += strspn(line, " "))
        line += strcspn(line, " ");
    return line;
}

/* The file whose IR the line of the map places, or NULL.
 *   lld:           address  address  size  alignment  FILE:(.kiln.ir)
 *   bfd and gold:  .kiln.ir  address  size  FILE */
static const char *file_with_ir(char *line) {
    static const char suffix[] = ":(" KILN_IR_SECTION ")";
    if (kiln_starts_with(line, " " KILN_IR_SECTION " "))
        return skip_fields(line, 3);
    if (!kiln_ends_with(line, suffix))
        return NULL;
    line[strlen(line) - strlen(suffix)] = '\0';
    return skip_fields(line, 4);
}

static const void *key_of(const char *file) {
    return (const void *)kiln_checksum(file, strlen(file));
}

/* The map names the files that gave IR. The table that follows it has a line for each file that defines or
 * uses a symbol, with the symbol at the start of the first. False if there is no such table. */
static bool add_cross_references(struct driver *driver, char *map, struct kiln_text *names) {
    struct kiln_map with_ir = {0};
    const char *symbol = NULL;
    for (char *line; (line = strsep(&map, "\n"));) {
        if (!symbol) {
            const char *file = file_with_ir(line);
            if (file)
                kiln_set_add(driver->arena, &with_ir, key_of(file));
            symbol = kiln_starts_with(line, "Symbol ") ? "" : NULL;
            continue;
        }
        size_t length = strcspn(line, " ");
        const char *file = line + length + strspn(line + length, " ");
        symbol = length ? kiln_format(driver->arena, "%.*s", (int)length, line) : symbol;
        if (*file && *symbol && !kiln_map_get(&with_ir, key_of(file))) {
            kiln_appendf(driver->arena, names, "%s\n", symbol);
            symbol = "";
        }
    }
    return symbol != NULL;
}

const char *list_foreign_symbols(struct driver *driver, struct kiln_strings link_command,
                                 const struct elf_file *linked) {
    struct kiln_text names = {0}, map = {0}, messages = {0};
    struct kiln_strings dynamic = dynamic_symbols(driver, linked);
    kiln_each(name, dynamic)
        kiln_appendf(driver->arena, &names, "%s\n", name);
    if (link_command.len) {
        const char *path = temp_path(driver, "link.map");
        add(driver, &link_command, "--cref", "--no-demangle", "-Map", path);
        setenv("LC_ALL", "C", true); /* GNU's linkers translate the map's headings */
        if (!run(driver, link_command, &messages) || !kiln_read_file(driver->arena, path, &map)) {
            fail("cannot get a map from the linker: %s", messages.len ? messages.at : strerror(errno));
            return NULL;
        }
        if (!add_cross_references(driver, map.at, &names)) {
            fail("the linker's map has no cross-reference table; link with lld, bfd or gold");
            return NULL;
        }
    }
    return write_temp(driver, "foreign.txt", names.at, names.len);
}
