/* Where a path really leads. */
#ifndef ISN_BASE_PATH_H
#define ISN_BASE_PATH_H

#include "base/memory.h"

/* The absolute path, without links, of something that exists. Messages give the cause alone. */
isonn_status isn_real_path(isn_region *region, const char *path, char **real);

/* Whether something lies in a folder, at any depth. Both paths are real. */
bool isn_path_is_inside(const char *path, const char *folder);

#endif
