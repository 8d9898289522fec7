/* Ranges that give up rare values for finer steps. */
#include "base/checked.h"
#include "quantize/statistics.h"

#include <math.h>

#define MIDDLE (ISN_HISTOGRAM_BINS >> 1)
#define CANDIDATES 64
/* The divergence alone would clip much of a distribution that has spikes. */
#define LEAST_PERCENTILE 99.9
/* What an empty step counts as, when clipped values land on it. */
#define LEAST_COUNT 1e-4

static isn_range range_of_bins(const isn_statistics *statistics, int first, int end) {
    const float width = statistics->histogram->limit / MIDDLE;
    return (isn_range){fmaxf((float)(first - MIDDLE) * width, statistics->seen.low),
                       fminf((float)(end - MIDDLE) * width, statistics->seen.high)};
}

static double count_between(const isn_histogram *histogram, int first, int end) {
    double count = 0;
    for (int bin = first; bin < end; bin++)
        count += (double)histogram->counts[bin];
    return count;
}

/* The bins [first, end) that are left when each end gives up its share. They reach 0. */
static void keep_share(const isn_histogram *histogram, double percentile, int *first, int *end) {
    const double total = count_between(histogram, 0, ISN_HISTOGRAM_BINS) + (double)histogram->zeros;
    const double allowed = total * (100 - percentile) / 100;
    *first = 0;
    *end = ISN_HISTOGRAM_BINS;
    for (double lost = 0;
         *first < MIDDLE && (lost += (double)histogram->counts[*first]) <= allowed;)
        ++*first;
    for (double lost = 0;
         *end > MIDDLE && (lost += (double)histogram->counts[*end - 1]) <= allowed;)
        --*end;
}

isn_range isn_percentile_range(const isn_statistics *statistics, double percentile) {
    int first, end;
    keep_share(statistics->histogram, percentile, &first, &end);
    return first < end ? range_of_bins(statistics, first, end) : statistics->seen;
}

/* Of the histogram, with its outliers moved to the ends, from its inside merged into `levels`
 * steps. A step spreads its count over those of its bins that hold anything. */
static double divergence(const isn_histogram *histogram, int first, int end, int levels) {
    const double below = count_between(histogram, 0, first);
    const double above = count_between(histogram, end, ISN_HISTOGRAM_BINS);
    const double inside = count_between(histogram, first, end), total = below + inside + above;
    double sum = 0;
    for (int level = 0; level < levels; level++) {
        const int start = first + (end - first) * level / levels;
        const int stop = first + (end - first) * (level + 1) / levels;
        int filled = 0;
        for (int bin = start; bin < stop; bin++)
            filled += histogram->counts[bin] > 0;
        const double merged = filled ? count_between(histogram, start, stop) / filled : LEAST_COUNT;
        for (int bin = start; bin < stop; bin++) {
            const double own = (double)histogram->counts[bin] + (bin == first ? below : 0) +
                               (bin == end - 1 ? above : 0);
            sum += own > 0 ? own / total * log(own / total / (merged / inside)) : 0;
        }
    }
    return sum;
}

isn_range isn_least_divergent_range(const isn_statistics *statistics, int levels) {
    const isn_histogram *histogram = statistics->histogram;
    int first, end, least_first, least_end;
    keep_share(histogram, 100, &first, &end);
    keep_share(histogram, LEAST_PERCENTILE, &least_first, &least_end);
    isn_range best = statistics->seen;
    double least = INFINITY;
    for (int i = 0; i <= CANDIDATES && least_first < least_end; i++) {
        const int from = first + (least_first - first) * i / CANDIDATES;
        const int to = end + (least_end - end) * i / CANDIDATES;
        const double loss = to - from > levels ? divergence(histogram, from, to, levels) : INFINITY;
        if (loss < least) {
            least = loss;
            best = range_of_bins(statistics, from, to);
        }
    }
    return best;
}
