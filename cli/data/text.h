/* Text files as editors and spreadsheets save them. Messages leave the name to the caller. */
#ifndef CLI_DATA_TEXT_H
#define CLI_DATA_TEXT_H

#include "cli/frame/command.h"

#define CLI_MAX_TEXT_BYTES 1000000000

typedef struct cli_lines {
    char **lines; /* without their ends, and without spaces at either end */
    size_t count;
} cli_lines;

/* A byte-order mark decides the encoding; without one it is `encoding`, as iconv names them. Lines
 * may end in LF, CRLF or CR. The result lies in `region`. */
isonn_status cli_split_lines(isn_region *region, const void *data, size_t size,
                             const char *encoding, cli_lines *text);

/* Drops spaces and tabs from both ends. */
char *cli_trim(char *text);
/* Undoes a spreadsheet's quoting, in place, if the whole of the text is one quoted cell. */
char *cli_unquote(char *text);

#endif
