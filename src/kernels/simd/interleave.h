/* interleave_inputs() for neighbouring vectors of channels. */
#ifndef ISN_KERNELS_SIMD_INTERLEAVE_H
#define ISN_KERNELS_SIMD_INTERLEAVE_H

/* A tier may supply interleave_vectors(), which does this many at once. */
#if !defined(INTERLEAVED_VECTORS)
#define INTERLEAVED_VECTORS 1
#define interleave_vectors(sources, offset, flip, vectors) (void)0
#endif

ALWAYS_INLINE void interleave_several(const uint8_t *const sources[DOT_DEPTH], size_t offset,
                                      uint8_t flip, vi32 *vectors, size_t count) {
    const size_t together = 1 + (count >= INTERLEAVED_VECTORS) * (INTERLEAVED_VECTORS - 1);
    UNROLLED
    for (size_t v = 0; v < count; v += together) {
        if (together == 1)
            vectors[v] = interleave_inputs(sources, offset + v * LANES, flip);
        else
            interleave_vectors(sources, offset + v * LANES, flip, vectors + v);
    }
}

#endif
