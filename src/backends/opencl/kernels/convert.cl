/* CAST, QUANTIZE and DEQUANTIZE, between any two formats. A work item makes one element. */
#ifndef FROM
#define FROM p.from
#define TO p.to
#define CONVERSION p.conversion
#endif

INLINE bool is_real(int format) {
    return format == ISN_CL_FLOAT || format == ISN_CL_HALF;
}

INLINE int bytes_of(int format) {
    return format == ISN_CL_LONG ? 8 : format == ISN_CL_INT ? 4 : format == ISN_CL_SHORT ? 2 : 1;
}

INLINE long load_integer(global const uchar *x, int format, int flip, uint index) {
    switch (format) {
    case ISN_CL_BOOL: return x[index] != 0;
    case ISN_CL_BYTE: return (char)(x[index] ^ flip) + flip;
    case ISN_CL_SHORT: return ((global const short *)x)[index];
    case ISN_CL_INT: return ((global const int *)x)[index];
    default: return ((global const long *)x)[index];
    }
}

KERNEL(GROUP_SIZE) convert(isn_cl_convert p, INPUT(x), OUTPUT(y)) {
    const uint index = get_global_id(0);
    if (index >= p.count)
        return;
    long integer = 0;
    float real;
    if (is_real(FROM)) {
        real = FROM == ISN_CL_FLOAT ? DATA(const float, x)[index]
                                    : float_from_half(DATA(const ushort, x)[index]);
    } else {
        integer = load_integer(DATA(const uchar, x), FROM, p.x.flip, index);
        real = CONVERSION == ISN_CL_DEQUANTIZE ? convert_float(integer - p.x.zero) * p.x.scale
                                               : convert_float(integer);
    }
    if (TO == ISN_CL_FLOAT) {
        DATA(float, y)[index] = real;
    } else if (TO == ISN_CL_HALF) {
        DATA(ushort, y)[index] = half_from_float(real);
    } else {
        if (CONVERSION != ISN_CL_CAST)
            integer = quantize(CONVERSION, real, p.y);
        else if (TO == ISN_CL_BOOL)
            integer = is_real(FROM) ? real != 0 : integer != 0;
        else if (is_real(FROM) && !isnan(real))
            integer = TO == ISN_CL_LONG ? convert_long_sat(real)
                                        : clamp(convert_int_sat(real), p.y.low, p.y.high);
        store_integer(DATA(uchar, y), bytes_of(TO), index, integer);
    }
}
