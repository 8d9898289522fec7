/* Elementwise nodes on bytes, worked out for every input by the reference. */
#ifndef ISN_CODEGEN_TABULATE_H
#define ISN_CODEGEN_TABULATE_H

#include "codegen/unit.h"

/* Whether the node reads one tensor of bytes, besides at most a constant of one element. */
bool isn_node_is_table(const isn_node *node);
/* Makes such a node a table. Adds nothing and returns false if some byte makes the node fail. */
bool isn_add_table(isn_unit *unit);

/* Makes an int8 ADD or SUB of equal shapes one linear form, if there is one that gives its result
 * for all 65,536 pairs of inputs. */
bool isn_add_linear_form(isn_unit *unit);

#endif
