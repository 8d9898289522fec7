/* The true class of each sample. Results belong to the call, and messages name the file. */
#ifndef CLI_DATA_TRUTH_H
#define CLI_DATA_TRUTH_H

#include "cli/data/labels.h"
#include "cli/data/samples.h"

/* From an .npy or a table, with a number or a one-hot row for each sample. */
isonn_status cli_read_truth(cli_call *call, const char *path, const cli_samples *samples,
                            size_t class_count, uint32_t **truth);

/* From the folders that the samples lie in. Each is named by a label or by its class's number. If
 * there are no labels, and a folder for each class, their names in order become the labels. */
isonn_status cli_truth_from_folders(cli_call *call, const cli_samples *samples, size_t class_count,
                                    cli_labels *labels, uint32_t **truth);

#endif
