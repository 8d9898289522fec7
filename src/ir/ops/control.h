/* Operators that the runtime carries out itself. Graphs are indices into module->graphs. A called
 * graph sees nothing but its inputs, and takes their shapes from each call.
 *
 * IF (condition, arguments...) -> results...: either graph maps the arguments to the results.
 * WHILE (values...) -> values...: `condition` maps the values to one bool, and `body` to their next
 *     ones, which may differ in shape.
 * READ_VARIABLE () -> value, and ASSIGN_VARIABLE (value): the value has the variable's shape.
 * CUSTOM (inputs...) -> outputs...: module->customs[index] says what it is. */
#ifndef ISN_IR_OPS_CONTROL_H
#define ISN_IR_OPS_CONTROL_H

#include "ir/op.h"

typedef struct isn_if_attrs {
    int32_t then_graph, else_graph;
} isn_if_attrs;

typedef struct isn_while_attrs {
    int32_t condition_graph, body_graph;
} isn_while_attrs;

typedef struct isn_variable_attrs {
    int32_t variable; /* an index into module->variables */
} isn_variable_attrs;

typedef struct isn_custom_attrs {
    int32_t index;
} isn_custom_attrs;

#endif
