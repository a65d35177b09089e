/* Refuse device code whose OpenMP synchronisation clang has ignored, as it does without -fopenmp.
 * kiln_mark_openmp needs one file as clang wrote it, and leaves a call where each directive stood. The check
 * needs unreachable code removed, and leaves the module as it was.
 *   define void @add() "kiln.openmp"="6:1:atomic "  ->  call void @kiln.openmp.atomic()  ->  error
 */
#include <regex.h>
#include <stdio.h>
#include <string.h>

#include <llvm-c/DebugInfo.h>

#include "passes/check/check.h"
#include "support/source_tags.h"

#define MARKER KILN_TAG_OPENMP "."

static uint64_t position(unsigned line, unsigned column) {
    return (uint64_t)line << 32 | (column ? column : UINT32_MAX);
}

/* The instruction that comes first in the source from there on, or the function's first if none does. */
static LLVMValueRef instruction_at(LLVMValueRef fn, uint64_t start) {
    LLVMValueRef found = kiln_first_instruction(fn);
    uint64_t nearest = UINT64_MAX;
    kiln_each_instruction(inst, fn) {
        uint64_t own = position(LLVMGetDebugLocLine(inst), LLVMGetDebugLocColumn(inst));
        if (LLVMGetDebugLocLine(inst) && own >= start && own < nearest && !LLVMIsAPHINode(inst))
            found = inst, nearest = own;
    }
    return found;
}

static void mark(struct kiln_job *job, LLVMValueRef fn, uint64_t start, const char *directive) {
    kiln_build_before(job, instruction_at(fn, start));
    kiln_build_call(job, kiln_format(job->arena, MARKER "%s", directive), LLVMVoidTypeInContext(job->context),
                    NULL, 0);
}

static const struct kiln_strings *lines_of(struct kiln_job *job, LLVMValueRef fn, struct kiln_map *files) {
    LLVMMetadataRef file = LLVMDIScopeGetFile(LLVMGetSubprogram(fn));
    struct kiln_strings *lines = kiln_map_get(files, file);
    if (lines)
        return lines;
    kiln_map_put(job->arena, files, file, lines = kiln_new(job->arena, struct kiln_strings, 1));
    unsigned folder_size, name_size;
    const char *folder = LLVMDIFileGetDirectory(file, &folder_size),
               *name = LLVMDIFileGetFilename(file, &name_size);
    const char *path = kiln_format(job->arena, "%.*s/%.*s", *name == '/' ? 0 : (int)folder_size, folder,
                                   (int)name_size, name);
    struct kiln_text text = {0};
    if (!strstr(path, "/dev/") && kiln_read_file(job->arena, path, &text) && strstr(text.at, "omp"))
        while (text.at)
            kiln_push(job->arena, lines, strsep(&text.at, "\n"));
    return lines;
}

/* Without the parser's word, the function's own lines are all that there is to go by. */
static void mark_from_text(struct kiln_job *job, LLVMValueRef fn, struct kiln_map *files) {
    const struct kiln_strings *lines = lines_of(job, fn, files);
    regex_t directive;
    if (!lines->len ||
        regcomp(&directive, "^\\s*(#\\s*pragma\\s+|_Pragma\\s*\\(\\s*\")omp\\s+(atomic|critical|flush)",
                REG_EXTENDED) != 0)
        return;
    unsigned last = 0;
    kiln_each_instruction(inst, fn)
        last = LLVMGetDebugLocLine(inst) > last ? LLVMGetDebugLocLine(inst) : last;
    regmatch_t found[3];
    for (unsigned i = LLVMGetDebugLocLine(fn); i < last && i < lines->len; i++)
        if (regexec(&directive, lines->at[i], KILN_COUNT(found), found, 0) == 0)
            mark(job, fn, position(i + 1, 1),
                 kiln_format(job->arena, "%.*s", found[2].rm_eo - found[2].rm_so,
                             lines->at[i] + found[2].rm_so));
    regfree(&directive);
}

bool kiln_mark_openmp(struct kiln_job *job) {
    if (LLVMGetModuleFlag(job->module, "openmp", strlen("openmp")))
        return false;
    struct kiln_map files = {0};
    kiln_each_function(fn, job->module) {
        const char *list = kiln_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_OPENMP);
        if (LLVMIsDeclaration(fn))
            continue;
        unsigned line, column;
        char directive[16];
        for (int used; list && sscanf(list, "%u:%u:%15s%n", &line, &column, directive, &used) == 3;
             list += used)
            mark(job, fn, position(line, column), directive);
        if (kiln_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_NO_FRONT_END) && LLVMGetSubprogram(fn))
            mark_from_text(job, fn, &files);
    }
    return true;
}

struct kiln_refusal kiln_openmp_refusal(struct kiln_job *job, LLVMValueRef inst) {
    if (!kiln_starts_with(kiln_callee_name(inst), MARKER))
        return (struct kiln_refusal){0};
    const char *directive = kiln_callee_name(inst) + strlen(MARKER);
    return (struct kiln_refusal){
        kiln_format(job->arena, "'#pragma omp %s' is ignored without -fopenmp, so work-items would race here",
                    directive),
        .way_out = strcmp(directive, "atomic") == 0
                       ? "compile this file with -fopenmp, or use the functions of <kiln/atomic.h>"
                       : "use the functions of <kiln/atomic.h>, or kiln_barrier() within a group"};
}

bool kiln_check_openmp(struct kiln_job *job) {
    kiln_each_function(fn, job->module) {
        struct kiln_values calls =
            kiln_starts_with(kiln_name(fn), MARKER) ? kiln_users(job, fn) : (struct kiln_values){0};
        kiln_each(call, calls) {
            struct kiln_refusal refusal = kiln_openmp_refusal(job, call);
            kiln_error(job, call, "%s", refusal.problem);
            kiln_note_call_chain(job, call);
            kiln_note(job, NULL, "%s", refusal.way_out);
        }
    }
    return false;
}
