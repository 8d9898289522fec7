/* SELECT. The walk is that of the three inputs. */
KERNEL(GROUP_SIZE)
choose(isn_cl_elementwise p, INPUT(condition), INPUT(a), INPUT(b), OUTPUT(y)) {
    const uint index = get_global_id(0);
    if (index >= p.walk.count)
        return;
    const int3 at = walk_offsets(&p.walk, index);
    DATA(block, y)[index] =
        DATA(const uchar, condition)[at.x] ? DATA(const block, a)[at.y] : DATA(const block, b)[at.z];
}
