/* The headers that a compilation read. They are known only afterwards, so a cache entry lists them, and is
 * valid while they hash the same. */
#include "compiler/request.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/abi.h"

#define each_path(path, paths) \
    for (const char *path = (paths).at; path != (paths).at + (paths).len; path += strlen(path) + 1)

struct kiln_text kiln_headers_of_rule(struct kiln_arena *arena, const char *rule) {
    struct kiln_text headers = {0};
    for (const char *c = rule + strcspn(rule, " "); *c; c++) {
        bool escaped = (c[0] == '\\' && (c[1] == ' ' || c[1] == '#')) || (c[0] == '$' && c[1] == '$');
        bool separates = *c == ' ' || *c == '\n' || (c[0] == '\\' && c[1] == '\n');
        if (!separates)
            kiln_append(arena, &headers, c += escaped, 1);
        else if (headers.len && headers.at[headers.len - 1])
            kiln_append(arena, &headers, "", 1);
    }
    if (headers.len && headers.at[headers.len - 1])
        kiln_append(arena, &headers, "", 1);
    return headers;
}

/* The folders that the caller has put before the system's. */
static struct kiln_strings include_folders(struct kiln_request *request) {
    static const char *const options[] = {"-I", "-iquote", "-isystem"};
    struct kiln_strings folders = {0};
    kiln_push(request->arena, &folders, ".");
    const char *name = request->options.name;
    if (basename(name) != name)
        kiln_push(request->arena, &folders,
                  kiln_format(request->arena, "%.*s", (int)(basename(name) - name), name));
    for (const char *const *flag = request->options.flags; *flag; flag++)
        for (size_t i = 0; i < KILN_COUNT(options); i++)
            if (kiln_starts_with(*flag, options[i])) {
                const char *joined = *flag + strlen(options[i]);
                kiln_push(request->arena, &folders, *joined || !flag[1] ? joined : flag[1]);
            }
    return folders;
}

/* We do not know how the header was named in its #include, so every tail of its path is tried. */
static void add_namesakes(struct kiln_arena *arena, const char *header, struct kiln_strings folders,
                          struct kiln_text *state) {
    for (const char *slash = header; (slash = strchr(slash, '/')); slash++)
        kiln_each(folder, folders) {
            const char *path = kiln_format(arena, "%s%s", folder, slash);
            if (slash != header && access(path, F_OK) == 0)
                kiln_appendf(arena, state, "%s\n", path);
        }
}

uint64_t kiln_hash_headers(struct kiln_request *request, struct kiln_text headers) {
    struct kiln_strings folders = include_folders(request);
    struct kiln_text state = {0}, contents = {0};
    each_path(header, headers) {
        contents.len = 0;
        bool found = kiln_read_file(request->arena, header, &contents);
        kiln_appendf(request->arena, &state, "%d %zu %llx\n", found, contents.len,
                     (unsigned long long)kiln_checksum(contents.at, contents.len));
        add_namesakes(request->arena, header, folders, &state);
    }
    return kiln_checksum(state.at, state.len);
}

bool kiln_headers_changed_since(struct kiln_text headers, struct timespec start) {
    struct stat info;
    each_path(header, headers) {
        if (stat(header, &info) != 0 || info.st_ctim.tv_sec > start.tv_sec ||
            (info.st_ctim.tv_sec == start.tv_sec && info.st_ctim.tv_nsec > start.tv_nsec))
            return true;
    }
    return false;
}
