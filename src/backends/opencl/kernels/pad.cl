/* PAD: see isn_cl_pad. A work item makes one block. */

/* Position i, counted from x's start, as a position in x; or -1 where y holds the value. */
INLINE int source_of(int mode, int i, int length) {
    if (i >= 0 && i < length)
        return i;
    if (mode == ISN_CL_PAD_CONSTANT)
        return -1;
    if (mode == ISN_CL_PAD_EDGE || length == 1)
        return clamp(i, 0, length - 1);
    const int period = mode == ISN_CL_PAD_WRAP      ? length
                       : mode == ISN_CL_PAD_REFLECT ? 2 * length - 2
                                                    : 2 * length;
    const int phase = (i % period + period) % period;
    return phase < length ? phase : period - phase - (mode == ISN_CL_PAD_SYMMETRIC);
}

KERNEL(GROUP_SIZE) pad(isn_cl_pad p, INPUT(x), OUTPUT(y)) {
    uint index = get_global_id(0);
    if (index >= p.walk.count)
        return;
    int offset = p.walk.start[0];
    bool is_inside = true;
    UNROLL for (uint axis = 0; axis < ISN_CL_MAX_RANK; axis++) {
        if (axis >= p.walk.rank)
            break;
        const int position = split(&index, p.walk.size[axis]);
        const int source = source_of(p.mode, position - p.before[axis], p.length[axis]);
        is_inside &= source >= 0;
        offset += source * p.walk.stride[0][axis];
    }
    union {
        uint4 words;
        block first;
    } value = {(uint4)(p.value[0], p.value[1], p.value[2], p.value[3])};
    DATA(block, y)[get_global_id(0)] = is_inside ? DATA(const block, x)[offset] : value.first;
}
