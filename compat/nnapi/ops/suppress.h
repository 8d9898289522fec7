/* Choosing among overlapping boxes. */
#ifndef ISONN_COMPAT_NNAPI_OPS_SUPPRESS_H
#define ISONN_COMPAT_NNAPI_OPS_SUPPRESS_H

#include <stddef.h>
#include <stdint.h>

typedef struct isnn_candidate {
    float box[4]; /* two opposite corners, the lesser first */
    float score;
    int32_t label, index;
} isnn_candidate;

/* What a chosen box does to another. The first three are the interface's kernels. */
typedef enum isnn_penalty {
    ISNN_ZERO_SCORE,
    ISNN_LINEAR,
    ISNN_GAUSSIAN,
    ISNN_DROP
} isnn_penalty;

typedef struct isnn_suppression {
    int32_t penalty;
    float overlap; /* the intersection over union from which all but the Gaussian apply */
    float sigma;
    float least_score; /* a box whose score falls below it is dropped */
    int32_t limit;     /* negative: none */
} isnn_suppression;

/* Both put the chosen ones first, the best first, and return their count. Among equal scores, the
 * lower label and then the lower index wins. */
size_t isnn_suppress(isnn_candidate *candidates, size_t count, const isnn_suppression *rule);
size_t isnn_keep_best(isnn_candidate *candidates, size_t count, int32_t limit);

/* Keeps the best first within each label. */
void isnn_group_by_label(isnn_candidate *candidates, size_t count);

#endif
