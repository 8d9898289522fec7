/* What an importer reads. It fills an empty module, and leaves weights where they lie. Whatever it
 * can step over it files with isn_module_add_problem(), so that a user sees every problem at once.
 * Its messages leave the file's name to the caller. */
#ifndef ISN_FORMATS_SOURCE_H
#define ISN_FORMATS_SOURCE_H

#include "ir/module.h"

typedef struct isn_source {
    const unsigned char *data; /* at any alignment; outlives the module */
    size_t size;
    const char *path; /* NULL for a model in memory, which can refer to no other file */
} isn_source;

typedef struct isn_format {
    const char *name;
    bool (*recognizes)(const isn_source *source);
    isonn_status (*import)(const isn_source *source, isn_module *module);
} isn_format;

/* Imports a model of any format. */
isonn_status isn_import(const isn_source *source, isn_module *module);
/* The same for a file, which the module keeps mapped, or for an nnpackage's folder. */
isonn_status isn_import_path(const char *path, isn_module *module);

#endif
