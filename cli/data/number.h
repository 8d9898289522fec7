/* A number as a spreadsheet writes it in any country. */
#ifndef CLI_DATA_NUMBER_H
#define CLI_DATA_NUMBER_H

#include <stdbool.h>

typedef struct cli_number {
    double value;
    char decimal_mark; /* '.' or ',', as the number uses or implies; else 0 */
    bool is_doubtful;  /* its one mark, read as decimal, could also part thousands: 1,234 */
} cli_number;

bool cli_parse_number(const char *text, cli_number *number);

#endif
