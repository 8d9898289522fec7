/* Copies along a walk of x and y. If there is a second input, it is a table for each byte. */
KERNEL(GROUP_SIZE) copy(isn_cl_elementwise p, INPUT(x), INPUT(table), OUTPUT(y)) {
    const uint index = get_global_id(0);
    if (index >= p.walk.count)
        return;
    const int3 at = walk_offsets(&p.walk, index);
    union {
        block whole;
        uchar bytes[BLOCK_BYTES];
    } value;
    value.whole = DATA(const block, x)[at.x];
    if (p.has_second)
        UNROLL for (int i = 0; i < BLOCK_BYTES; i++)
            value.bytes[i] = DATA(const uchar, table)[value.bytes[i]];
    DATA(block, y)[at.y] = value.whole;
}
