"""Compares the audio front end, in the command and on emulated cores, with TensorFlow's."""

import argparse
import wave
from pathlib import Path

import numpy as np
import tensorflow as tf
from cores import CORES, build, call, run
from tensorflow.lite.experimental.microfrontend.python.ops import audio_microfrontend_op

LISTENER = Path(__file__).resolve().parent / "firmware/listener.c"
RATE = 16000
# The kind, window, hop, bands, hertz, and the core that runs it too.
# TensorFlow's microfrontend cannot take a hop that is longer than its window.
CASES = [
    ("mfcc", 480, 320, 40, (20, 4000), "m4"),
    ("log-mel", 400, 160, 64, (0, 8000), None),
    ("log-mel", 255, 300, 13, (300, 3400), None),
    ("microfrontend", 480, 160, 40, (125, 7500), "m0"),
    ("microfrontend", 256, 256, 32, (80, 7000), None),
    ("microfrontend", 640, 320, 50, (20, 7600), None),
]


def make_sound():
    """A chirp over noise, which swells from nearly nothing until it clips."""
    time = np.arange(RATE) / RATE
    noise = np.random.default_rng(1).normal(0, 0.2, RATE)
    sound = (np.sin(2 * np.pi * 3000 * time**2) + noise) * 4 * 12000**time
    return sound.clip(-32768, 32767).astype("<i2")


def expected(samples, kind, window, hop, bands, hertz):
    if kind == "microfrontend":
        return audio_microfrontend_op.audio_microfrontend(
            tf.constant(samples),
            window_size=window * 1000 // RATE,
            window_step=hop * 1000 // RATE,
            num_channels=bands,
            lower_band_limit=hertz[0],
            upper_band_limit=hertz[1],
            enable_pcan=True,
        ).numpy() * np.float32(10 / 256)
    spectrum = tf.abs(tf.signal.stft(samples / np.float32(32768), window, hop))
    weights = tf.signal.linear_to_mel_weight_matrix(bands, spectrum.shape[-1], RATE, *hertz)
    log_mel = tf.math.log(spectrum @ weights + 1e-6)
    if kind == "mfcc":
        return tf.signal.mfccs_from_log_mel_spectrograms(log_mel)[:, :10].numpy()
    return log_mel.numpy()


def write_negation(path, array):
    function = tf.function(tf.negative).get_concrete_function(tf.TensorSpec(array.shape))
    path.write_bytes(tf.lite.TFLiteConverter.from_concrete_functions([function]).convert())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scratch", type=Path, required=True)
    parser.add_argument("--isonn", default="build/cli/isonn")
    options = parser.parse_args()
    folder, samples = options.scratch.resolve(), make_sound()
    folder.mkdir(parents=True, exist_ok=True)
    model, sound = folder / "model.tflite", folder / "sound.wav"
    (folder / "sound.pcm").write_bytes(samples.tobytes())
    with wave.open(str(sound), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(samples.tobytes())
    for kind, window, hop, bands, hertz, core in CASES:
        wanted = expected(samples, kind, window, hop, bands, hertz).astype(np.float32)
        write_negation(model, wanted)
        flags = ["--features", kind, "--window", window, "--hop", hop, "--bands", bands]
        flags += ["--hertz", f"{hertz[0]},{hertz[1]}", "-o", folder]
        call([options.isonn, "run", model, sound, *flags])
        found = {"the command": -np.load(folder / "output_0.npy")}
        if core:
            call([options.isonn, "compile", model, "--target", CORES[core].target, *flags])
            sources = [folder / "net.c", folder / "net_weights.c", LISTENER]
            libraries = [] if kind == "microfrontend" else ["-lm"]
            run(CORES[core], build(CORES[core], sources, folder, libraries=libraries)[0])
            found[core] = np.fromfile(folder / "features.bin", np.float32).reshape(wanted.shape)
        for where, features in found.items():
            error = np.abs(features - wanted).max()
            print(f"{kind}, window {window}, {where}: off by at most {error:.2g}", flush=True)
            assert error <= (0 if kind == "microfrontend" else 1e-4)


if __name__ == "__main__":
    main()
