/* LOCAL_RESPONSE_NORM. A work item makes one element. */
KERNEL(GROUP_SIZE) local_response(isn_cl_local_response p, INPUT(x), OUTPUT(y)) {
    const uint index = get_global_id(0);
    if (index >= p.count)
        return;
    uint pixel = index;
    const int channel = split(&pixel, p.channels);
    global const element *own = DATA(const element, x) + index;
    float squares = 0;
    for (int i = -min(p.before, channel); i <= min(p.after, (int)p.channels.divisor - 1 - channel); i++)
        squares += decode(own[i], 0) * decode(own[i], 0);
    DATA(element, y)[index] = encode(decode(*own, 0) * pow(p.bias + p.alpha * squares, -p.beta));
}
