/* Just enough of a board for QEMU's microbit (Cortex-M0), mps2-an386 (M4) and mps3-an547 (M55).
 * Text and files are the host's, through semihosting. What main() returns is QEMU's exit status. */
#ifndef BOARD_H
#define BOARD_H

#include <stddef.h>
#include <stdint.h>

void board_print(const char *text);
void board_print_number(int32_t value);

/* Returns a negative number if it fails. */
int board_open(const char *path, int for_writing);
/* Each returns how many bytes it moved. */
size_t board_read(int file, void *data, size_t size);
size_t board_write(int file, const void *data, size_t size);

/* The instructions executed since the stopwatch started, under `-icount shift=7`; 0 on the M0. */
void board_start_stopwatch(void);
uint32_t board_instructions(void);

/* How far below its caller's frame the stack has reached since it was painted, in bytes. */
void board_paint_stack(void);
uint32_t board_stack_used(void);

#endif
