/* See isn_cl_join_rows. A work item moves one block. */
#define TAKE(i)                                                                                    \
    if (column >= p.starts[i] && column < p.starts[i + 1]) {                                       \
        from = DATA(const block, x##i) + row * (p.starts[i + 1] - p.starts[i]) +                   \
               (column - p.starts[i]);                                                             \
        part = i;                                                                                  \
    }

KERNEL(GROUP_SIZE)
join(isn_cl_join_rows p, INPUT(x0), INPUT(x1), INPUT(x2), INPUT(x3), INPUT(x4), INPUT(x5), INPUT(x6),
     INPUT(x7), INPUT(tables), OUTPUT(y)) {
    uint row = get_global_id(0), part = 0;
    if (row >= p.blocks)
        return;
    const uint column = split(&row, p.width);
    global const block *from = 0;
    TAKE(0) TAKE(1) TAKE(2) TAKE(3) TAKE(4) TAKE(5) TAKE(6) TAKE(7)
    union {
        block whole;
        uchar bytes[BLOCK_BYTES];
    } value;
    value.whole = *from;
    if (p.rescaled >> part & 1)
        UNROLL for (int i = 0; i < BLOCK_BYTES; i++)
            value.bytes[i] = DATA(const uchar, tables)[256 * part + value.bytes[i]];
    DATA(block, y)[row * p.y_width + p.y_start + column] = value.whole;
}
