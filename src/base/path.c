#include "base/path.h"

#include "base/error.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

isonn_status isn_real_path(isn_region *region, const char *path, char **real) {
    char buffer[PATH_MAX];
    ISN_REQUIRE(realpath(path, buffer), ISONN_ERROR_IO, "%s", strerror(errno));
    *real = isn_region_string(region, buffer, strlen(buffer));
    return *real ? ISONN_OK : ISONN_ERROR_MEMORY;
}

bool isn_path_is_inside(const char *path, const char *folder) {
    const size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && path[length] == '/';
}
