/* The mean of `count` integers that add up to `total` without their zero point. */
INLINE int average_integers(const isn_cl_average *p, int total, int count) {
    if (p->kind == ISN_CL_AVERAGE_REAL)
        return quantize(p->conversion, exact_divide(total, count) * p->x.scale, p->y);
    const bool goes_away = p->kind == ISN_CL_AVERAGE_AWAY;
    total += goes_away ? p->y.zero * count : 0;
    const uint whole = abs(total) / count, twice_rest = 2 * (abs(total) % count);
    const int magnitude = whole + (twice_rest + (goes_away || whole % 2) > (uint)count);
    const int mean = total < 0 ? -magnitude : magnitude;
    return clamp(goes_away ? mean : mean + p->y.zero, p->y.low, p->y.high);
}
