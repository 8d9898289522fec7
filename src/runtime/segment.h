/* A segment is a run of a graph's nodes, planned for the values that reach it. It goes on for as
 * long as shapes follow from those values' shapes, so most graphs are one segment. Its guards say
 * what it assumed. */
#ifndef ISN_RUNTIME_SEGMENT_H
#define ISN_RUNTIME_SEGMENT_H

#include "plan/layout.h"
#include "runtime/program.h"
#include "runtime/value.h"

/* A value that enters or leaves a segment. One that is ISN_VARYING passes through a port. */
typedef struct isn_crossing {
    const isn_tensor *source; /* in the routine's graph */
    const isn_tensor *tensor; /* in the segment's */
    isn_certainty certainty;
    size_t bytes;
    size_t port;
} isn_crossing;

struct isn_segment {
    isn_segment *next;
    size_t references; /* under the program's mutex */
    size_t end;        /* the position after its last node */
    isn_graph *graph;
    /* NULL if its one node cannot be planned: an IF, a WHILE, or a node that measures its data. */
    isn_schedule *schedule;
    size_t *source_ids; /* by tensor id: that of the tensor which it is a copy of */
    isn_crossing *guards, *results;
    size_t guard_count, result_count;
};

/* In each of these, `values` is indexed by the routine's tensor ids. */
bool isn_segment_fits(const isn_segment *segment, isn_value *const *values);

/* Specialises the nodes from `begin`, and leaves the schedule to the caller. Gives NULL if that
 * needs the bytes of a value whose `data` is NULL. `is_lasting` is by the segment's tensor ids, and
 * is NULL if the segment is to have no schedule. */
isonn_status isn_segment_specialize(isonn_program *program, isn_routine *routine, size_t begin,
                                    isn_value *const *values, isn_segment **segment,
                                    const bool **is_lasting);

/* Finds or plans a segment that fits, and holds it. Gives NULL as above. Thread-safe. */
isonn_status isn_segment_acquire(isonn_program *program, isn_routine *routine, size_t begin,
                                 isn_value *const *values, isn_segment **segment);
void isn_segment_release(isonn_program *program, isn_segment *segment);

void isn_routine_forget_segments(isn_routine *routine);

#endif
