/* See isn_cl_gather_rows. A work item moves one block. */
KERNEL(GROUP_SIZE) gather(isn_cl_gather_rows p, INPUT(x), INPUT(indices), OUTPUT(y)) {
    const uint index = get_global_id(0);
    if (index >= p.blocks)
        return;
    uint outer = index;
    const uint inner = split(&outer, p.inner), position = split(&outer, p.count);
    const uint row = DATA(const uint, indices)[quotient(outer, p.outer) * p.count.divisor + position];
    DATA(block, y)[index] = DATA(const block, x)[(outer * p.length + row) * p.inner.divisor + inner];
}
