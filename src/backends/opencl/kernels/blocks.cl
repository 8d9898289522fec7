/* The kernels that only move bytes see a tensor as blocks of BLOCK_BYTES. */
#if BLOCK_BYTES == 16
typedef uint4 block;
#elif BLOCK_BYTES == 8
typedef uint2 block;
#elif BLOCK_BYTES == 4
typedef uint block;
#elif BLOCK_BYTES == 2
typedef ushort block;
#else
typedef uchar block;
#endif
