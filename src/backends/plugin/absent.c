/* Takes the loader's place in a build without plug-ins. */
#include "backends/plugin/plugin.h"

#include "base/error.h"

isonn_status isn_plugin_backend_create(const char *path, const isn_backend_options *options,
                                       isn_backend **created) {
    (void)options;
    *created = NULL;
    return ISN_FAIL(ISONN_ERROR_UNSUPPORTED, "plug-in %s: this build has ISONN_PLUGINS off", path);
}
