/* Pushes sound.pcm through the front end of the model `net`, in blocks of changing size, and writes
 * the model's input to features.bin. */
#include "board.h"
#include "net.h"

#define LONGEST_BLOCK 701

static unsigned char arena[NET_ARENA_BYTES] __attribute__((aligned(16)));
static uint32_t audio[NET_AUDIO_STATE_BYTES / sizeof(uint32_t) + 1];

int main(void) {
    const int sound = board_open("sound.pcm", 0);
    int16_t block[LONGEST_BLOCK];
    net_audio_reset(audio);
    for (size_t wanted = 1, count; (count = board_read(sound, block, 2 * wanted) / 2) > 0;) {
        for (size_t done = 0, used; done < count; done += used)
            net_audio_push(audio, block + done, count - done, &used);
        wanted = wanted * 7 % LONGEST_BLOCK + 1;
    }
    net_audio_load(audio, arena);
    board_write(board_open("features.bin", 1), net_input(arena, 0), NET_INPUT0_BYTES);
    return audio[NET_AUDIO_STATE_BYTES / sizeof(uint32_t)] != 0;
}
