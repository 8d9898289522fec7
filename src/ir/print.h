/* A graph as text, one node a line, for people to read:
 *
 *     %7 int8[1, 48, 48, 8] (0.02, -128) = CONV(%0, %1:int8[8, 3, 3, 3], %2:int32[8]) stride=2,2,1
 *
 * Constants show their type and shape, or their values if they are few. Attributes at their
 * defaults are left out. To see one while debugging: isn_print_graph(graph, isn_write_to_file,
 * stderr). */
#ifndef ISN_IR_PRINT_H
#define ISN_IR_PRINT_H

#include "ir/module.h"

/* Receives the text piece by piece. */
typedef void isn_writer(void *context, const char *text);

/* A writer whose context is a FILE. */
void isn_write_to_file(void *file, const char *text);

void isn_print_graph(const isn_graph *graph, isn_writer *write, void *context);
void isn_print_module(const isn_module *module, isn_writer *write, void *context);

#endif
