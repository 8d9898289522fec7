/* A back end that a shared library provides, through isonn/plugin.h. */
#ifndef ISN_BACKENDS_PLUGIN_PLUGIN_H
#define ISN_BACKENDS_PLUGIN_PLUGIN_H

#include "plan/backend.h"

/* Messages name the file. */
isonn_status isn_plugin_backend_create(const char *path, const isn_backend_options *options,
                                       isn_backend **created);

#endif
