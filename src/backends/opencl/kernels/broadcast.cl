/* What the kernels of two broadcast inputs share: see isn_cl_elementwise. */
#ifndef WIDTH
#define WIDTH p->width
#endif

INLINE element4 load_broadcast(global const element *from, int width, bool repeats) {
    return width == 4 && !repeats ? *(global const element4 *)from : (element4)(*from);
}
