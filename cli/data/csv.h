/* Tables of numbers in text. */
#ifndef CLI_DATA_CSV_H
#define CLI_DATA_CSV_H

#include "cli/data/array.h"

/* Gives float64 [rows, columns]. Cells are parted by commas, semicolons, tabs or spaces, and may be
 * quoted, or have decimal commas or thousands separators. Titles and headers above the numbers,
 * empty rows and columns at the edges, comments, and a column of row names under an empty header
 * are passed over. Messages give the line, and leave the file's name to the caller. */
isonn_status cli_parse_csv(const isn_mapping *file, const char *encoding, cli_array *table);

#endif
