#include "cli/frame/suggest.h"

#include "base/checked.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define LONGEST_WORD 40

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, replacements and swaps of neighbours each count as one. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0) {
                best = ISN_MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = ISN_MIN(best, cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = ISN_MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a_length][b_length];
}

void cli_suggest(cli_suggestion *suggestion, const char *word) {
    const size_t length = strlen(word);
    if (length > LONGEST_WORD || suggestion->length > LONGEST_WORD)
        return;
    const size_t allowed = ISN_MAX(length, suggestion->length) / 3 + (length < 3);
    size_t distance = edit_distance(suggestion->typed, suggestion->length, word, length);
    const size_t shorter = ISN_MIN(length, suggestion->length);
    if (shorter > 1 && strncasecmp(suggestion->typed, word, shorter) == 0)
        distance = ISN_MIN(distance, allowed);
    if (distance <= allowed && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = word;
        suggestion->distance = distance;
    }
}
