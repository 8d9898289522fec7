#include "codegen/paste.h"

#include <string.h>

#define INCLUDE "#include \""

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
    isn_text_print(text, "\n/* ======== %s ======== */\n", file->path);
    for (const char *line = (const char *)file->text; *line;) {
        const size_t size = strcspn(line, "\n") + (strchr(line, '\n') != NULL);
        if (strncmp(line, INCLUDE, strlen(INCLUDE)) == 0)
            paste(text, line + strlen(INCLUDE), strcspn(line + strlen(INCLUDE), "\""), is_pasted);
        else
            isn_text_add(text, line, size);
        line += size;
    }
}

void isn_paste_sources(isn_text *text, const char *const *paths, size_t count) {
    bool is_pasted[ISN_MOST_EMBEDDED_FILES] = {false};
    for (size_t i = 0; i < count; i++)
        paste(text, paths[i], strlen(paths[i]), is_pasted);
}
