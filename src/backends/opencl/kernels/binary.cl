/* A function of two real values, or of two plain integers. Comparisons give bytes. More may follow
 * on real values: see isn_cl_chain. */
#ifndef FUNCTION
#define FUNCTION p->function
#define SECOND_FUNCTION chain.second_function
#endif

INLINE number4 apply(int function, number4 a, number4 b) {
    switch (function) {
    case ISN_CL_ADD: return a + b;
    case ISN_CL_SUB: return a - b;
    case ISN_CL_MUL: return a * b;
    case ISN_CL_MINIMUM: return SMALLER(a, b);
    case ISN_CL_MAXIMUM: return LARGER(a, b);
    case ISN_CL_SQUARED_DIFFERENCE: return (a - b) * (a - b);
#if IS_REAL
    case ISN_CL_DIV: return a / b;
    case ISN_CL_POW: return pow(a, b);
#endif
    default: return a < 0 ? a * b : a;
    }
}

INLINE int4 compare(int function, number4 a, number4 b) {
    switch (function) {
    case ISN_CL_EQUAL: return a == b;
    case ISN_CL_NOT_EQUAL: return a != b;
    case ISN_CL_LESS: return a < b;
    case ISN_CL_LESS_EQUAL: return a <= b;
    case ISN_CL_GREATER: return a > b;
    default: return a >= b;
    }
}

KERNEL(GROUP_SIZE) binary(isn_cl_chain chain, INPUT(a), INPUT(b), INPUT(c), OUTPUT(y)) {
    const isn_cl_elementwise *p = &chain.first;
    const uint index = get_global_id(0);
    if (index >= p->walk.count)
        return;
    const int3 at = walk_offsets(&p->walk, index);
    const number4 a = decode4(load_broadcast(DATA(const element, a) + at.x, WIDTH, p->repeats[0]), 0);
    const number4 b = decode4(load_broadcast(DATA(const element, b) + at.y, WIDTH, p->repeats[1]), 0);
    if (FUNCTION >= ISN_CL_EQUAL) {
        const uchar4 truth = convert_uchar4(compare(FUNCTION, a, b) & 1);
        if (WIDTH == 4)
            DATA(uchar4, y)[index] = truth;
        else
            DATA(uchar, y)[index] = truth.x;
        return;
    }
    number4 y = apply(FUNCTION, a, b);
#if IS_REAL
    y = CLAMP(y, p->min, p->max);
    if (SECOND_FUNCTION != ISN_CL_NO_FUNCTION) {
        const float4 c = decode4(load_broadcast(DATA(const element, c) + at.z, WIDTH, p->repeats[2]), 0);
        y = apply(SECOND_FUNCTION, chain.c_is_first ? c : y, chain.c_is_first ? y : c);
        y = CLAMP(y, chain.second_min, chain.second_max);
    }
    y = activate4(ACTIVATION, y, p->alpha);
#endif
    store4(DATA(element, y) + index * WIDTH, encode4(y), WIDTH == 4, 1);
}
