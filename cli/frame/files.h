/* The files that a command writes. Each is staged beside its place, and all are moved there once
 * the command has succeeded. A failure, a full disk or Ctrl-C leaves earlier files as they were.
 * Messages name the file. */
#ifndef CLI_FRAME_FILES_H
#define CLI_FRAME_FILES_H

#include "cli/frame/command.h"

#include <stdio.h>

/* Makes a folder and its parents. Those that were new are removed again if the command fails. */
isonn_status cli_make_folder(cli_call *call, const char *path);

/* Writes to the stream need no checks: closing it, or the call's end, reports any failure. */
isonn_status cli_create_file(cli_call *call, const char *path, FILE **stream);
isonn_status cli_close_file(cli_call *call, FILE *stream);
isonn_status cli_write_file(cli_call *call, const char *path, const void *data, size_t size);

/* For cli_finish(). */
isonn_status cli_commit_files(cli_call *call);
void cli_discard_files(cli_call *call);

/* For main(): a signal that ends the process removes this call's staged files first. */
void cli_guard_files(cli_call *call);

#endif
