/* Work along the lines of a tensor: see isn_cl_lines. Each of a line's lanes takes every so many of
 * its elements. Work items past the last line repeat it, so that all reach the barriers. */
typedef struct line {
    uint number, start, lane, lanes;
    uint slot, slot_step; /* in local memory: of lane 0, and between lanes */
    bool is_real;
} line;

INLINE line find_line(const isn_cl_lines *p) {
    const uint item = get_local_id(0), lines = 1U << p->line_bits, lanes = 1U << p->lane_bits;
    const uint in_group = p->is_across ? item & (lines - 1) : item >> p->lane_bits;
    const uint wanted = (uint)get_group_id(0) * lines + in_group;
    line l;
    l.is_real = wanted < p->count;
    l.number = min(wanted, p->count - 1);
    l.lane = p->is_across ? item >> p->line_bits : item & (lanes - 1);
    l.lanes = lanes;
    l.slot = p->is_across ? in_group : in_group * lanes;
    l.slot_step = p->is_across ? lines : 1;
    uint outer = l.number;
    const uint inner = split(&outer, p->inner);
    l.start = outer * p->length * p->inner.divisor + inner * p->run.divisor;
    return l;
}

INLINE uint element_of(const isn_cl_lines *p, const line *l, uint position) {
    const uint within_run = split(&position, p->run);
    return l->start + position * p->inner.divisor * p->run.divisor + within_run;
}

#define FOR_EACH_POSITION(i, p, l) for (uint i = (l).lane; i < (p).length; i += (l).lanes)

/* Gives every lane of a line the combination of all their values. `combined` is an expression in
 * `a` and `b`, and `shared` holds GROUP_SIZE of `type`. */
#define COMBINE_LANES(type, value, combined, l, shared)                                            \
    do {                                                                                           \
        local type *own = (local type *)(shared) + (l).slot + (l).lane * (l).slot_step;            \
        *own = (value);                                                                            \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        for (uint apart = (l).lanes / 2; apart > 0; apart /= 2) {                                  \
            if ((l).lane < apart) {                                                                \
                const type a = own[0], b = own[apart * (l).slot_step];                             \
                *own = (combined);                                                                 \
            }                                                                                      \
            barrier(CLK_LOCAL_MEM_FENCE);                                                          \
        }                                                                                          \
        (value) = ((local type *)(shared))[(l).slot];                                              \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
    } while (0)
