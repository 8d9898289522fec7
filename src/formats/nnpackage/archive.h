/* The files of a package, in a folder or a zip. */
#ifndef ISN_FORMATS_NNPACKAGE_ARCHIVE_H
#define ISN_FORMATS_NNPACKAGE_ARCHIVE_H

#include "formats/source.h"

#define ISN_MANIFEST_PATH "metadata/MANIFEST"

/* Reads the file `name`, relative to the package's top. The module keeps its bytes. Messages leave
 * the name to the caller. */
isonn_status isn_archive_read(const isn_source *package, const char *name, isn_module *module,
                              isn_source *file);

#endif
