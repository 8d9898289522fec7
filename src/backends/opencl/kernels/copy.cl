/* Copies along a walk of x and y. */
KERNEL(GROUP_SIZE) copy(isn_cl_elementwise p, INPUT(x), OUTPUT(y)) {
    const uint index = get_global_id(0);
    if (index >= p.walk.count)
        return;
    const int3 at = walk_offsets(&p.walk, index);
    DATA(block, y)[at.y] = DATA(const block, x)[at.x];
}
