/* Operators that the runtime carries out itself. Graphs are indices into module->graphs. A called
 * graph sees nothing but its inputs, and takes their dimensions from each call; where an input has
 * a rank, every call must bring that rank. Graphs may not call themselves, even through others.
 * If the called graphs already have their outputs when a node is added, they give its results their
 * types and what shapes they can. Otherwise give the results their types, and their rank is open.
 *
 * IF (condition, arguments...) -> results...: either graph maps the arguments to the results. The
 *     condition is one bool. The branches' results have the same types, and may differ in shape.
 * WHILE (values...) -> values...: `condition` maps the values to one bool, and `body` to their next
 *     ones, which may differ in shape. The last `stack_count` values are stacks: for each, `body`
 *     gives one row, and the result has every round's along a new first axis. The graphs see the
 *     initial value, which is also the result if no round runs.
 * READ_VARIABLE () -> value, and ASSIGN_VARIABLE (value): the value has the variable's shape.
 * CUSTOM (inputs...) -> outputs...: module->customs[index] says what it is. Inputs may be
 *     absent. Outputs need a type, and have their `declared_shape` unless the operator infers one.
 */
#ifndef ISN_IR_OPS_CONTROL_H
#define ISN_IR_OPS_CONTROL_H

#include "ir/op.h"

typedef struct isn_if_attrs {
    int32_t then_graph, else_graph;
} isn_if_attrs;

typedef struct isn_while_attrs {
    int32_t condition_graph, body_graph;
    int32_t stack_count;
} isn_while_attrs;

typedef struct isn_variable_attrs {
    int32_t variable; /* an index into module->variables */
} isn_variable_attrs;

typedef struct isn_custom_attrs {
    int32_t index;
} isn_custom_attrs;

/* The two graphs that an IF or a WHILE calls, in the order of its attributes. Returns how many:
 * none for any other node. */
size_t isn_node_callees(const isn_node *node, int32_t callees[2]);

/* The shape of a stack of `rows`, which may be unknown. The row's rank is known. */
isonn_status isn_stack_shape(const isn_shape *row, int64_t rows, isn_shape *stack);

/* Checks an IF or a WHILE against its graphs, once they are complete. */
isonn_status isn_check_call(const isn_node *node);

#endif
