/* A function of each real value. A work item makes four; the walk's count is of elements. */
#ifndef FUNCTION
#define FUNCTION p.function
#endif

KERNEL(GROUP_SIZE) unary(isn_cl_elementwise p, INPUT(x), OUTPUT(y)) {
    const uint index = 4 * get_global_id(0);
    if (index >= p.walk.count)
        return;
    const uint count = p.walk.count - index;
    const float4 x = decode4(load4(DATA(const element, x) + index, count >= 4, count), 0);
    float values[4] = {x.x, x.y, x.z, x.w};
    for (int i = 0; i < 4; i++)
        values[i] = activate(FUNCTION, values[i], p.alpha);
    const float4 y = (float4)(values[0], values[1], values[2], values[3]);
    store4(DATA(element, y) + index, encode4(CLAMP(y, p.min, p.max)), count >= 4, count);
}
