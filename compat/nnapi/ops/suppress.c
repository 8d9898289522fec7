#include "suppress.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

static int by_score(const void *first, const void *second) {
    const isnn_candidate *a = first, *b = second;
    const float one = isnan(a->score) ? -INFINITY : a->score,
                other = isnan(b->score) ? -INFINITY : b->score;
    if (one != other)
        return one > other ? -1 : 1;
    return a->label != b->label ? a->label - b->label : a->index - b->index;
}

static int by_label(const void *first, const void *second) {
    const isnn_candidate *a = first, *b = second;
    return a->label != b->label ? a->label - b->label : by_score(a, b);
}

size_t isnn_keep_best(isnn_candidate *candidates, size_t count, int32_t limit) {
    qsort(candidates, count, sizeof *candidates, by_score);
    return limit >= 0 && (size_t)limit < count ? (size_t)limit : count;
}

void isnn_group_by_label(isnn_candidate *candidates, size_t count) {
    qsort(candidates, count, sizeof *candidates, by_label);
}

static float overlap_of(const float a[4], const float b[4]) {
    const float shared = fmaxf(fminf(a[2], b[2]) - fmaxf(a[0], b[0]), 0) *
                         fmaxf(fminf(a[3], b[3]) - fmaxf(a[1], b[1]), 0);
    return shared > 0
               ? shared / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared)
               : 0;
}

static bool survives(isnn_candidate *other, const isnn_candidate *chosen,
                     const isnn_suppression *rule) {
    const float overlap = overlap_of(other->box, chosen->box);
    if (rule->penalty == ISNN_DROP)
        return overlap < rule->overlap;
    if (rule->penalty == ISNN_GAUSSIAN)
        other->score *= expf(-overlap * overlap / rule->sigma);
    else if (overlap >= rule->overlap)
        other->score *= rule->penalty == ISNN_LINEAR ? 1 - overlap : 0;
    return other->score >= rule->least_score;
}

size_t isnn_suppress(isnn_candidate *candidates, size_t count, const isnn_suppression *rule) {
    size_t chosen = 0;
    for (; chosen < count && (rule->limit < 0 || chosen < (size_t)rule->limit); chosen++) {
        size_t best = chosen;
        for (size_t i = chosen + 1; i < count; i++)
            if (by_score(&candidates[i], &candidates[best]) < 0)
                best = i;
        const isnn_candidate winner = candidates[best];
        candidates[best] = candidates[chosen];
        candidates[chosen] = winner;
        size_t left = chosen + 1;
        for (size_t i = left; i < count; i++)
            if (survives(&candidates[i], &winner, rule))
                candidates[left++] = candidates[i];
        count = left;
    }
    return chosen;
}
