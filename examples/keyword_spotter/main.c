/* A keyword spotter. Sound arrives in blocks, as from a microphone; here they are read from
 * a file on the host. kws.h is what `isonn compile` wrote for MLPerf Tiny's keyword model. */
#include "board.h"
#include "kws.h"

#define BLOCK_SAMPLES 256
#define FRAMES_BETWEEN_RUNS 10

static const char *const words[KWS_OUTPUT0_ELEMENTS] = {
    "down", "go", "left", "no", "off", "on", "right", "stop", "up", "yes", "silence", "unknown"};

static unsigned char arena[KWS_ARENA_BYTES] __attribute__((aligned(16)));
static uint32_t audio[KWS_AUDIO_STATE_BYTES / sizeof(uint32_t)];

/* Names the word in the latest second. Returns 0 unless the run fails. */
static int listen(int32_t milliseconds) {
    kws_audio_load(audio, arena);
    board_start_stopwatch();
    const int status = kws_run(arena);
    const uint32_t instructions = board_instructions();
    const kws_output0_t *scores = kws_output(arena, 0);
    int best = 0;
    for (int i = 1; i < KWS_OUTPUT0_ELEMENTS; i++)
        best = scores[i] > scores[best] ? i : best;
    board_print_number(milliseconds);
    board_print(" ms: ");
    board_print(words[best]);
    board_print(", ");
    board_print_number(
        (int32_t)((scores[best] - KWS_OUTPUT0_ZERO_POINT) * KWS_OUTPUT0_SCALE * 100));
    board_print("% (");
    board_print_number((int32_t)instructions);
    board_print(" instructions)\n");
    return status;
}

int main(void) {
    const int microphone = board_open("input0", 0);
    if (microphone < 0)
        return 1;
    kws_init(arena);
    kws_audio_reset(audio);
    int16_t block[BLOCK_SAMPLES];
    int32_t frames = 0;
    for (size_t count; (count = board_read(microphone, block, sizeof block) / sizeof *block) > 0;) {
        for (size_t done = 0, used; done < count; done += used) {
            if (!kws_audio_push(audio, block + done, count - done, &used))
                continue;
            const int32_t later = ++frames - KWS_AUDIO_FRAMES;
            const int32_t samples = (frames - 1) * KWS_AUDIO_HOP + KWS_AUDIO_WINDOW;
            if (later >= 0 && later % FRAMES_BETWEEN_RUNS == 0 &&
                listen(samples / (KWS_AUDIO_SAMPLE_RATE / 1000)) != 0)
                return 1;
        }
    }
    if (frames < KWS_AUDIO_FRAMES)
        board_print("the sound is shorter than the second that the model hears\n");
    return frames < KWS_AUDIO_FRAMES;
}
