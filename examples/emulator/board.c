#include "board.h"

#include <string.h>

#define CPACR (*(volatile uint32_t *)0xe000ed88)
#define COPROCESSORS_ON (0xfU << 20)
#define STACK_PAINT 0xa5c3e187U
#define PAINTED_WORDS 2048
#define FAULT_STATUS 99

/* The FPGA's counter, and its ticks in 100 instructions of 128 ns. */
#if defined(__ARM_ARCH_8_1M_MAIN__) || defined(__ARM_FEATURE_MVE)
#define COUNTER (*(volatile uint32_t *)0x49302018)
#define TICKS_PER_100 256
#elif defined(__ARM_ARCH_7EM__)
#define COUNTER (*(volatile uint32_t *)0x40028018)
#define TICKS_PER_100 320
#else
#define COUNTER 0U
#define TICKS_PER_100 1
#endif

enum semihosting {
    OPEN = 1,
    WRITE_TEXT = 4,
    WRITE = 5,
    READ = 6,
    EXIT_WITH_STATUS = 0x20,
    MODE_READ = 1,
    MODE_WRITE = 5,
    APPLICATION_EXIT = 0x20026
};

/* From board.ld. */
extern char data_source[], data_start[], data_end[], bss_start[], bss_end[], stack_top[];

int main(void);
void board_reset(void);

static uint32_t stopwatch;
static uint32_t *stack_mark;

static uintptr_t ask_host(uintptr_t request, const void *arguments) {
    register uintptr_t r0 __asm__("r0") = request;
    register const void *r1 __asm__("r1") = arguments;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

void board_print(const char *text) {
    ask_host(WRITE_TEXT, text);
}

void board_print_number(int32_t value) {
    char digits[sizeof "-2147483648"] = "", *first = digits + sizeof digits - 1;
    uint32_t size = value < 0 ? 0 - (uint32_t)value : (uint32_t)value;
    do
        *--first = (char)('0' + size % 10);
    while (size /= 10);
    if (value < 0)
        *--first = '-';
    board_print(first);
}

int board_open(const char *path, int for_writing) {
    const uintptr_t mode = for_writing ? MODE_WRITE : MODE_READ;
    return (int)ask_host(OPEN, (uintptr_t[]){(uintptr_t)path, mode, strlen(path)});
}

size_t board_read(int file, void *data, size_t size) {
    return size - ask_host(READ, (uintptr_t[]){(uintptr_t)file, (uintptr_t)data, size});
}

size_t board_write(int file, const void *data, size_t size) {
    return size - ask_host(WRITE, (uintptr_t[]){(uintptr_t)file, (uintptr_t)data, size});
}

void board_start_stopwatch(void) {
    stopwatch = COUNTER;
}

uint32_t board_instructions(void) {
    const uint32_t ticks = COUNTER - stopwatch;
    return ticks / TICKS_PER_100 * 100 + ticks % TICKS_PER_100 * 100 / TICKS_PER_100;
}

void board_paint_stack(void) {
    uint32_t *here;
    __asm__ volatile("mov %0, sp" : "=r"(here));
    stack_mark = here;
    for (volatile uint32_t *word = here - PAINTED_WORDS; word < here; word++)
        *word = STACK_PAINT;
}

uint32_t board_stack_used(void) {
    const volatile uint32_t *word = stack_mark - PAINTED_WORDS;
    while (word < stack_mark && *word == STACK_PAINT)
        word++;
    return (uint32_t)(stack_mark - word) * sizeof *word;
}

static void leave(int status) {
    ask_host(EXIT_WITH_STATUS, (uintptr_t[]){APPLICATION_EXIT, (uintptr_t)status});
}

static void fault(void) {
    board_print("the processor faulted\n");
    leave(FAULT_STATUS);
}

/* Apart from board_reset(), so that no vector instruction comes before the coprocessor is on. */
static __attribute__((noinline)) void start(void) {
    memcpy(data_start, data_source, (uintptr_t)data_end - (uintptr_t)data_start);
    memset(bss_start, 0, (uintptr_t)bss_end - (uintptr_t)bss_start);
    leave(main());
}

void board_reset(void) {
#if defined(__ARM_FP) || defined(__ARM_FEATURE_MVE)
    CPACR |= COPROCESSORS_ON;
    __asm__ volatile("dsb\n isb" : : : "memory");
#endif
    start();
}

static const struct {
    char *stack;
    void (*reset)(void), (*nmi)(void), (*hard_fault)(void);
} vectors __attribute__((section(".vectors"), used)) = {stack_top, board_reset, fault, fault};
