/* What a package's manifest says. */
#ifndef ISN_FORMATS_NNPACKAGE_MANIFEST_H
#define ISN_FORMATS_NNPACKAGE_MANIFEST_H

#include "formats/source.h"

/* An input or an output of the main graph of one of the package's models. */
typedef struct isn_port {
    size_t model, position;
} isn_port;

typedef struct isn_connection {
    isn_port from, to;
} isn_connection;

typedef struct isn_manifest {
    const char **models; /* at least one */
    isn_port *inputs, *outputs;
    isn_connection *connections;
    size_t model_count, input_count, output_count, connection_count;
} isn_manifest;

/* The ports' models are checked, and their positions are not. */
isonn_status isn_manifest_parse(const isn_source *text, isn_region *region, isn_manifest *manifest);

#endif
