/* In OpenCL C, (float4)(a, b, c, d) is a vector. In C it is a cast of a comma expression, so four times d,
 * and clang objects only if a, b and c have no side effects. No trace of it reaches the IR, so we read the
 * text. */
#include "kilncc.h"

#include <regex.h>
#include <stdio.h>
#include <string.h>

/* The text follows an opening parenthesis. */
static bool holds_a_list(const char *at) {
    for (int depth = 0; *at && depth >= 0; at++) {
        if (*at == ',' && depth == 0)
            return true;
        depth += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
    }
    return false;
}

static void check_text(struct driver *driver, const char *path, const char *text) {
    (void)driver;
    regex_t cast;
    regmatch_t match[2];
    if (regcomp(&cast, "\\( *((u?(char|short|int|long)|half|float|double)(2|3|4|8|16)) *\\)[[:space:]]*\\(",
                REG_EXTENDED) != 0)
        return;
    const char *line_start = text, *counted = text, *end = strchr(text, '\0');
    int line = 1;
    for (const char *at = text;
         match[0] = (regmatch_t){0, end - at}, regexec(&cast, at, 2, match, REG_STARTEND) == 0;
         at += match[0].rm_eo) {
        const char *start = at + match[0].rm_so, *type = at + match[1].rm_so;
        int size = match[1].rm_eo - match[1].rm_so;
        for (; counted < start; counted++)
            if (*counted == '\n')
                line++, line_start = counted + 1;
        if (holds_a_list(at + match[0].rm_eo))
            fprintf(stderr,
                    "%s:%d:%td: warning: in C, (%.*s)(a, b, ...) fills every lane with the last value; "
                    "write (%.*s){a, b, ...}\n",
                    path, line, start - line_start + 1, size, type, size, type);
    }
    regfree(&cast);
}

void warn_of_vector_literals(struct driver *driver) {
    if (driver->options.no_warnings || driver->options.mode == MODE_FRONT_END)
        return;
    scan_sources(driver, check_text);
}
