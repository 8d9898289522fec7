/* y is the table's entry for a's bits, plus 256 times b's if there is a second input. */
KERNEL(GROUP_SIZE) lookup(isn_cl_elementwise params, INPUT(a), INPUT(b), INPUT(table), OUTPUT(y)) {
    const isn_cl_elementwise *p = &params;
    const uint index = get_global_id(0);
    if (index >= p->walk.count)
        return;
    const int3 at = walk_offsets(&p->walk, index);
    int4 key = convert_int4(load_broadcast(DATA(const element, a) + at.x, WIDTH, p->repeats[0])) & 0xffff;
    if (p->has_second)
        key |= convert_int4(load_broadcast(DATA(const element, b) + at.y, WIDTH, p->repeats[1])) << 8;
    global const element *table = DATA(const element, table);
    store4(DATA(element, y) + index * WIDTH,
           (element4)(table[key.x], table[key.y], table[key.z], table[key.w]), WIDTH == 4, 1);
}
