/* A streaming audio front end: it cuts 16-bit samples into overlapping frames, turns each into
 * features, and keeps the latest of them as a model's input. It uses no memory but its state. */
#ifndef ISN_KERNELS_AUDIO_STREAM_H
#define ISN_KERNELS_AUDIO_STREAM_H

#include "kernels/micro/real.h"

typedef struct isn_audio isn_audio;

/* `noise` has a word for each band, and is kept. `work` has two floats for each of `half`. */
typedef void isn_analysis(const isn_audio *audio, const int16_t *frame, uint32_t *noise, void *work,
                          float *features);

struct isn_audio {
    isn_analysis *analyze;
    int32_t window, hop, half; /* in samples; the transform's length is twice `half` */
    int32_t bands, features, frames;
    /* Bins from edges[i] to edges[i + 1] fall away from band i - 1, and rise towards band i. */
    const int16_t *edges;
    const void *taper, *twiddles, *slopes, *table, *other_table; /* what the analysis says */
    isn_storage storage;
    int32_t element_bytes;
    float scale;
};

/* The state is aligned to 4, and holds these in order. */
typedef struct isn_audio_state {
    int32_t *filled; /* samples in the frame; negative while skipping to the next */
    uint32_t *noise;
    float *features, *work;
    char *history;
    int16_t *frame;
} isn_audio_state;

ISN_INLINE int32_t isn_history_bytes(const isn_audio *audio) {
    return audio->frames * audio->features * audio->element_bytes;
}

ISN_INLINE int32_t isn_audio_state_bytes(const isn_audio *audio) {
    const int32_t words = 1 + 2 * audio->bands + 2 * audio->half;
    return 4 * (words + (isn_history_bytes(audio) + 3) / 4 + (audio->window + 1) / 2);
}

ISN_INLINE isn_audio_state isn_audio_state_in(const isn_audio *audio, void *memory) {
    isn_audio_state state;
    state.filled = memory;
    state.noise = (uint32_t *)memory + 1;
    state.features = (float *)memory + 1 + audio->bands;
    state.work = state.features + audio->bands;
    state.history = (char *)(state.work + 2 * audio->half);
    state.frame = (int16_t *)(void *)(state.history + (isn_history_bytes(audio) + 3) / 4 * 4);
    return state;
}

ISN_MICRO void isn_audio_add_frame(const isn_audio *audio, const isn_audio_state *state) {
    const int32_t first = (audio->frames - 1) * audio->features;
    for (int32_t i = 0; i < first * audio->element_bytes; i++)
        state->history[i] = state->history[i + audio->features * audio->element_bytes];
    audio->analyze(audio, state->frame, state->noise, state->work, state->features);
    for (int32_t i = 0; i < audio->features; i++) {
        if (audio->storage.type == ISN_F32)
            ((float *)(void *)state->history)[first + i] = state->features[i];
        else
            isn_store_steps(&audio->storage, state->history, first + i,
                            isn_steps_of(state->features[i], audio->scale, ISN_TWICE));
    }
}

/* The history starts as silence. */
ISN_MICRO void isn_audio_reset(const isn_audio *audio, void *memory) {
    const isn_audio_state state = isn_audio_state_in(audio, memory);
    const int32_t row = audio->features * audio->element_bytes;
    for (int32_t i = 0; i < isn_audio_state_bytes(audio); i++)
        ((char *)memory)[i] = 0;
    isn_audio_add_frame(audio, &state);
    for (int32_t i = isn_history_bytes(audio) - row; i-- > 0;)
        state.history[i] = state.history[i + row];
}

/* Takes samples until they run out or a frame is complete. Returns whether one is. */
ISN_MICRO int isn_audio_push(const isn_audio *audio, void *memory, const int16_t *samples,
                             size_t count, size_t *used) {
    const isn_audio_state state = isn_audio_state_in(audio, memory);
    for (*used = 0; *used < count && *state.filled < audio->window; ++*used, ++*state.filled)
        if (*state.filled >= 0)
            state.frame[*state.filled] = samples[*used];
    if (*state.filled < audio->window)
        return 0;
    isn_audio_add_frame(audio, &state);
    *state.filled -= audio->hop;
    for (int32_t i = 0; i < *state.filled; i++)
        state.frame[i] = state.frame[i + audio->hop];
    return 1;
}

#endif
