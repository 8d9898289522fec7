/* The mean of `count` integers that add up to `total` without their zero point: see isn_cl_average. */
INLINE int average_integers(int average, int total, int count, isn_cl_encoding y) {
    if (average == ISN_CL_AVERAGE_AWAY)
        total += y.zero * count;
    const uint whole = abs(total) / count, twice_rest = 2 * (abs(total) % count);
    const bool is_tie_kept = average == ISN_CL_AVERAGE_EVEN && twice_rest == count && whole % 2 == 0;
    const int magnitude = whole + (twice_rest >= count && !is_tie_kept);
    const int mean = total < 0 ? -magnitude : magnitude;
    return clamp(average == ISN_CL_AVERAGE_AWAY ? mean : mean + y.zero, y.low, y.high);
}
