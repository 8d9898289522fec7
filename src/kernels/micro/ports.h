/* A model's inputs and outputs: loading pictures, and the self-test. */
#ifndef ISN_KERNELS_MICRO_PORTS_H
#define ISN_KERNELS_MICRO_PORTS_H

#include "kernels/micro/element.h"

typedef struct isn_port {
    uint32_t offset, count, element_bytes, type;
    uint32_t pixels, channels, is_planar; /* of one picture; 0 pixels if it is none */
} isn_port;

ISN_MICRO int isn_load_pictures(const isn_port *port, char *arena, const char *from,
                                uint32_t is_planar) {
    const uint32_t rows = is_planar ? port->channels : port->pixels;
    const uint32_t columns = is_planar ? port->pixels : port->channels;
    if (port->pixels == 0)
        return -1;
    for (uint32_t start = 0; start < port->count; start += rows * columns)
        for (uint32_t row = 0; row < rows; row++)
            for (uint32_t column = 0; column < columns; column++) {
                const uint32_t index =
                    is_planar == port->is_planar ? row * columns + column : column * rows + row;
                char *to = arena + port->offset + (start + index) * port->element_bytes;
                for (uint32_t i = 0; i < port->element_bytes; i++)
                    to[i] = *from++;
            }
    return 0;
}

/* Noise over the whole range of a narrow type, from -2 to 2 in floats, and else 0 or 1. */
ISN_MICRO void isn_fill_with_noise(const isn_port *port, char *arena, uint32_t *seed) {
    for (uint32_t i = 0; i < port->count; i++) {
        *seed = *seed * 1664525UL + 1013904223UL;
        const int32_t noise = (int32_t)(*seed >> 16) + INT16_MIN;
        if (port->type == ISN_F32)
            ((float *)(void *)(arena + port->offset))[i] = (float)noise * 0x1p-14F;
        else
            isn_put((int)port->type, arena + port->offset, (ptrdiff_t)i,
                    port->type == ISN_I16  ? noise
                    : port->type <= ISN_U8 ? noise >> 8
                                           : noise > 0);
    }
}

ISN_MICRO int isn_integers_match(const isn_port *port, const char *arena, const void *expected,
                                 int32_t tolerance) {
    for (ptrdiff_t i = 0; i < (ptrdiff_t)port->count; i++) {
        const int64_t error = (int64_t)isn_get((int)port->type, arena + port->offset, i) -
                              isn_get((int)port->type, expected, i);
        if (error < -tolerance || error > tolerance)
            return 0;
    }
    return 1;
}

ISN_MICRO int isn_reals_match(const isn_port *port, const char *arena, const float *expected,
                              float tolerance) {
    for (uint32_t i = 0; i < port->count; i++) {
        const float a = ((const float *)(const void *)(arena + port->offset))[i], b = expected[i];
        const int both_nan = !(a <= a) && !(b <= b);
        if (!(a >= b - tolerance && a <= b + tolerance) && !both_nan)
            return 0;
    }
    return 1;
}

#endif
