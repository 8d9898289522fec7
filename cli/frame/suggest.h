/* Finds the word that a mistyped one was meant to be. */
#ifndef CLI_FRAME_SUGGEST_H
#define CLI_FRAME_SUGGEST_H

#include <stddef.h>

/* Set `typed` and `length`, zero the rest, and offer each known word. */
typedef struct cli_suggestion {
    const char *typed;
    size_t length;
    const char *best; /* NULL while no word is close */
    size_t distance;
} cli_suggestion;

void cli_suggest(cli_suggestion *suggestion, const char *word);

#endif
