/* The symbols that code without saved IR can name. A kernel may use a table that is not const only if nothing
 * writes it, and the device compiler cannot look into that code. */
#include "kilncc.h"

#include <errno.h>
#include <string.h>

#include "runtime/abi.h"
#include "support/ir_section.h"

static bool is_among(struct kiln_strings lines, const char *file) {
    size_t length = strlen(file);
    kiln_each(line, lines)
        for (const char *at = line; (at = strstr(at, file)); at++)
            if (at > line && at[-1] == ' ' && (!at[length] || at[length] == ':'))
                return true;
    return false;
}

/* A file has a line for each of its symbols, so the answer is kept under the hash of its name. */
static bool gave_ir(struct driver *driver, struct kiln_strings lines, struct kiln_map *known,
                    const char *file) {
    const void *key = (const void *)kiln_checksum(file, strlen(file));
    if (!kiln_map_get(known, key))
        kiln_map_put(driver->arena, known, key, is_among(lines, file) ? "yes" : "no");
    return strcmp(kiln_map_get(known, key), "yes") == 0;
}

/* The map names the files that gave IR. The table that follows it has a line for each file that defines or
 * uses a symbol, with the symbol at the start of the first. */
static void add_cross_references(struct driver *driver, char *map, struct kiln_text *names) {
    struct kiln_strings with_ir = {0};
    struct kiln_map known = {0};
    const char *symbol = NULL;
    for (char *line; (line = strsep(&map, "\n"));) {
        if (!symbol) {
            if (strstr(line, KILN_IR_SECTION))
                add(driver, &with_ir, line);
            symbol = kiln_starts_with(line, "Symbol ") ? "" : NULL;
            continue;
        }
        size_t length = strcspn(line, " ");
        const char *file = line + length + strspn(line + length, " ");
        symbol = length ? kiln_format(driver->arena, "%.*s", (int)length, line) : symbol;
        if (*file && *symbol && !gave_ir(driver, with_ir, &known, file)) {
            kiln_appendf(driver->arena, names, "%s\n", symbol);
            symbol = "";
        }
    }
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
        if (!run(driver, link_command, &messages) || !kiln_read_file(driver->arena, path, &map)) {
            fail("cannot get a map from the linker: %s", messages.len ? messages.at : strerror(errno));
            return NULL;
        }
        add_cross_references(driver, map.at, &names);
    }
    return write_temp(driver, "foreign.txt", names.at, names.len);
}
