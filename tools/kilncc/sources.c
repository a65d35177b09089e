/* The text of the sources, for the messages that neither clang nor the IR can give. */
#include "kilncc.h"

#include <string.h>
#include <sys/stat.h>

/* Turns comments, strings and character constants into spaces. */
static void blank_out(char *text) {
    for (char *at = text; (at = strpbrk(at, "/\"'"));) {
        char *end = at + 1;
        if (kiln_starts_with(at, "//")) {
            end = strchrnul(at, '\n');
        } else if (kiln_starts_with(at, "/*")) {
            end = strstr(at + 2, "*/");
            end = end ? end + 2 : strchr(at, '\0');
        } else if (*at != '/') {
            while (*end && *end != *at && *end != '\n')
                end += *end == '\\' && end[1] ? 2 : 1;
            end += *end != '\0';
        }
        for (; at < end; at++)
            *at = *at == '\n' ? '\n' : ' ';
    }
}

void scan_sources(struct driver *driver,
                  void (*scan)(struct driver *driver, const char *path, const char *text)) {
    kiln_each(input, driver->options.inputs) {
        struct kiln_text text = {0};
        struct stat status;
        /* A pipe can be read only once. A file that knows nothing of Kiln may quote OpenCL C in a macro. */
        if (input.kind == INPUT_SOURCE && stat(input.path, &status) == 0 && S_ISREG(status.st_mode) &&
            kiln_read_file(driver->arena, input.path, &text) && text.len &&
            (strstr(text.at, "kiln/") || strstr(text.at, "KILN_"))) {
            blank_out(text.at);
            scan(driver, input.path, text.at);
        }
    }
}

/* Whether the declaration that starts here has an equals sign outside all brackets. */
static bool has_initialiser(const char *at) {
    for (int depth = 0; *at && depth >= 0 && (*at != ';' || depth); at++) {
        if (*at == '=' && depth == 0)
            return true;
        depth += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
    }
    return false;
}

static void note_shared_initialisers(struct driver *driver, const char *path, const char *text) {
    int line = 1;
    for (const char *at = text, *line_start = text; *at; at++) {
        if (*at == '\n')
            line++, line_start = at + 1;
        else if (kiln_starts_with(at, "KILN_SHARED ") && has_initialiser(at))
            kiln_appendf(driver->arena, &driver->failure_notes,
                         "%s:%d:%td: note: a shared variable cannot have an initialiser; assign to it in the "
                         "kernel, then call kiln_barrier()\n",
                         path, line, at - line_start + 1);
    }
}

/* Clang refuses these itself, but speaks only of the attribute behind KILN_SHARED. */
void explain_shared_initialisers(struct driver *driver) {
    scan_sources(driver, note_shared_initialisers);
}
