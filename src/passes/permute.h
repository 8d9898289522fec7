/* Algebra on permutations, and how operators look to a transposed input. */
#ifndef ISN_PASSES_PERMUTE_H
#define ISN_PASSES_PERMUTE_H

#include "passes/rewrite.h"

isn_permutation isn_permutation_identity(int rank);
isn_permutation isn_permutation_inverse(isn_permutation order);
/* One transpose that does `first` and then `second`. */
isn_permutation isn_permutation_then(isn_permutation first, isn_permutation second);
bool isn_permutation_equal(isn_permutation a, isn_permutation b);
/* The one that swaps the last two axes. */
isn_permutation isn_permutation_swap(int rank);

/* The entries of a list that has one for each axis, in `order`. */
isn_tensor *isn_emit_permuted_list(isn_graph *graph, isn_tensor *list, isn_permutation order,
                                   isn_tensor *output);

/* A TRANSPOSE of x, merged with one that wrote x; or no node at all, if they cancel. */
isn_tensor *isn_emit_permuted(isn_graph *graph, isn_tensor *x, isn_permutation order);

/* Whether a transpose by `order` to shape `from`, and then a reshape to `to`, could be a reshape
 * and then a transpose. If so, gives the shape between those and the second's permutation. */
bool isn_commute_reshape(const isn_shape *from, const isn_shape *to, isn_permutation order,
                         isn_shape *between, isn_permutation *result);

/* How many of the node's first inputs would be transposed with it; 0 if it cannot be. */
size_t isn_permutable_operands(const isn_node *node);

/* A node as it would be on operands from which `order` has been undone. */
typedef struct isn_permuted_node {
    void *attrs;
    isn_tensor **inputs; /* the operands are still the node's own */
    size_t input_count;
    isn_permutation result; /* gives the node's outputs from the new ones */
} isn_permuted_node;

/* False if there is no such form, or if it would be slower or give other bits. */
bool isn_permute_node(const isn_node *node, isn_permutation order, isn_permuted_node *permuted);

#endif
