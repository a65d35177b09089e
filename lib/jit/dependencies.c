/* The files that a compilation read. Headers are known only afterwards, so a cache entry lists them all, and is
 * valid while they hash the same. */
#include "jit/request.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <kiln/abi/bundle.h>

#define each_path(path, paths) \
    for (const char *path = (paths).at; path != (paths).at + (paths).len; path += strlen(path) + 1)

/* Returns the end of the rule. */
static const char *add_prerequisites(struct kiln_arena *arena, const char *c, struct kiln_text *files) {
    for (;; c++) {
        bool continues = c[0] == '\\' && c[1] == '\n', ends = !*c || *c == '\n';
        bool escaped = (c[0] == '\\' && (c[1] == ' ' || c[1] == '#')) || (c[0] == '$' && c[1] == '$');
        if (!continues && !ends && *c != ' ')
            kiln_append(arena, files, c += escaped, 1);
        else if (files->len && files->at[files->len - 1])
            kiln_append(arena, files, "", 1);
        if (ends)
            return c;
        c += continues;
    }
}

struct kiln_text kiln_files_of_rules(struct kiln_arena *arena, const char *rules) {
    struct kiln_text files = {0};
    while ((rules = strstr(rules, KILN_RULE_TARGET ":")))
        rules = add_prerequisites(arena, rules + strlen(KILN_RULE_TARGET ":"), &files);
    return files;
}

/* A thin archive and a linker script only name the files that count. */
static bool holds_its_members(struct kiln_arena *arena, const char *archive) {
    struct kiln_text contents = {0};
    return kiln_read_file(arena, archive, &contents) && kiln_starts_with(contents.at, "!<arch>\n");
}

static bool add_if_file(struct kiln_arena *arena, const char *path, struct kiln_text *files) {
    struct stat info;
    if (stat(path, &info) != 0 || S_ISDIR(info.st_mode))
        return true;
    kiln_append(arena, files, path, strlen(path) + 1);
    return S_ISREG(info.st_mode) && (!kiln_ends_with(path, ".a") || holds_its_members(arena, path));
}

/* Whatever a flag means, a file that it reads is a word of its own, or follows an equals sign. */
bool kiln_add_named_files(struct kiln_request *request, struct kiln_text *files) {
    /* These lead to files whose names are not among the flags. */
    static const char *const indirect[] = {
        "-Wl,",     "-Xlinker",      "--for-linker",       "-T",
        "-B",       "-Wp,",          "-fuse-ld",           "--ld-path",
        "--config", "-ivfsoverlay",  "-vfsoverlay",        "-working-directory",
        "-fmodule", "-fprofile-use", "-fprofile-instr-use"};
    bool known = true;
    for (const char *const *flag = request->options.flags; known && *flag; flag++) {
        const char *equals = **flag == '-' && !kiln_starts_with(*flag, "-D") ? strchr(*flag, '=') : NULL;
        known = !kiln_starts_with_any(*flag, indirect, KILN_COUNT(indirect)) &&
                add_if_file(request->arena, equals ? equals + 1 : *flag, files);
    }
    return known;
}

/* The folders that are searched before the system's: those that the caller names, and those of the sources. */
static struct kiln_strings include_folders(struct kiln_request *request) {
    static const char *const options[] = {"-I", "-iquote", "-isystem", "--include-directory"};
    static const char *const variables[] = {"CPATH", "C_INCLUDE_PATH"};
    struct kiln_arena *arena = request->arena;
    struct kiln_strings folders = {0};
    kiln_push(arena, &folders, ".");
    if (basename(request->options.name) != request->options.name)
        kiln_push(arena, &folders, kiln_folder_of(arena, request->options.name));
    for (const char *const *flag = request->options.flags; *flag; flag++) {
        if (basename(*flag) != *flag && (kiln_ends_with(*flag, ".c") || kiln_ends_with(*flag, ".cl")))
            kiln_push(arena, &folders, kiln_folder_of(arena, *flag));
        for (size_t i = 0; i < KILN_COUNT(options); i++)
            if (kiln_starts_with(*flag, options[i])) {
                const char *joined = *flag + strlen(options[i]);
                kiln_push(arena, &folders, *joined || !flag[1] ? joined + (*joined == '=') : flag[1]);
            }
    }
    for (size_t i = 0; i < KILN_COUNT(variables); i++) {
        const char *list = getenv(variables[i]);
        for (char *rest = list ? kiln_format(arena, "%s", list) : NULL; rest;)
            kiln_push(arena, &folders, strsep(&rest, ":"));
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

uint64_t kiln_hash_files(struct kiln_request *request, struct kiln_text files) {
    struct kiln_strings folders = include_folders(request);
    struct kiln_text state = {0}, contents = {0};
    each_path(path, files) {
        contents.len = 0;
        bool found = kiln_read_file(request->arena, path, &contents);
        kiln_appendf(request->arena, &state, "%d %zu %llx\n", found, contents.len,
                     (unsigned long long)kiln_checksum(contents.at, contents.len));
        add_namesakes(request->arena, path, folders, &state);
    }
    return kiln_checksum(state.at, state.len);
}

bool kiln_files_changed_since(struct kiln_text files, struct timespec start) {
    struct stat info;
    each_path(path, files) {
        if (stat(path, &info) != 0 || info.st_ctim.tv_sec > start.tv_sec ||
            (info.st_ctim.tv_sec == start.tv_sec && info.st_ctim.tv_nsec > start.tv_nsec))
            return true;
    }
    return false;
}
