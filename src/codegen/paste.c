#include "codegen/paste.h"

#include <string.h>

#define INCLUDE "#include \""

static size_t line_size(const char *line) {
    const size_t length = strcspn(line, "\n");
    return length + (line[length] != '\0');
}

static bool is_include(const char *line) {
    return strncmp(line, INCLUDE, strlen(INCLUDE)) == 0;
}

/* A file is marked before it is read, so this nests no deeper than there are files. */
static void paste(isn_text *text, const char *path, size_t length, bool *is_pasted) {
    const isn_embedded_file *file = isn_embedded_files;
    while (file->path && (strlen(file->path) != length || memcmp(file->path, path, length) != 0))
        file++;
    if (!file->path) {
        isn_text_print(text, "#error \"isonn was built without %.*s\"\n", (int)length, path);
        return;
    }
    if (is_pasted[file - isn_embedded_files])
        return;
    is_pasted[file - isn_embedded_files] = true;
    for (const char *line = (const char *)file->text; *line; line += line_size(line))
        if (is_include(line))
            paste(text, line + strlen(INCLUDE), strcspn(line + strlen(INCLUDE), "\""), is_pasted);
    isn_text_print(text, "\n/* ======== %s ======== */\n", file->path);
    /* Headers guard themselves against a second model in the same translation unit. */
    const bool needs_guard = path[length - 1] == 'c';
    if (needs_guard)
        isn_text_print(text, "#ifndef ISN_PASTED_%td\n#define ISN_PASTED_%td\n",
                       file - isn_embedded_files, file - isn_embedded_files);
    for (const char *line = (const char *)file->text; *line; line += line_size(line))
        if (!is_include(line))
            isn_text_add(text, line, line_size(line));
    if (needs_guard)
        isn_text_print(text, "#endif\n");
}

void isn_paste_sources(isn_text *text, const char *const *paths, size_t count) {
    bool is_pasted[ISN_MOST_EMBEDDED_FILES] = {false};
    for (size_t i = 0; i < count; i++)
        paste(text, paths[i], strlen(paths[i]), is_pasted);
}
