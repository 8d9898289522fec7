/* The names of classes. */
#ifndef CLI_DATA_LABELS_H
#define CLI_DATA_LABELS_H

#include "cli/frame/command.h"

#define CLI_MAX_LABELS 10000000

typedef struct cli_labels {
    const char **names; /* NULL for a class without one */
    size_t count;
} cli_labels;

/* A name to a line, perhaps beside its index. `class_count` is the model's, or 0 if unknown; it
 * settles what empty lines and a first line for the background mean. The result belongs to the
 * call. Messages name the file. */
isonn_status cli_read_labels(cli_call *call, const char *path, size_t class_count,
                             cli_labels *labels);
isonn_status cli_parse_labels(cli_call *call, const char *name, const void *data, size_t size,
                              size_t class_count, cli_labels *labels);

static inline const char *cli_label(const cli_labels *labels, size_t index) {
    return index < labels->count ? labels->names[index] : NULL;
}

#endif
