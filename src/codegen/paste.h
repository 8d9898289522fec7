/* The kernels' source files, which the build embeds in the library. */
#ifndef ISN_CODEGEN_PASTE_H
#define ISN_CODEGEN_PASTE_H

#include "codegen/text.h"

typedef struct isn_embedded_file {
    const char *path; /* as includes name it */
    const unsigned char *text;
} isn_embedded_file;

#define ISN_MOST_EMBEDDED_FILES 64

/* Ends with a zeroed one. */
extern const isn_embedded_file isn_embedded_files[ISN_MOST_EMBEDDED_FILES];

/* Adds the files, each once, after the files that they include. */
void isn_paste_sources(isn_text *text, const char *const *paths, size_t count);

#endif
