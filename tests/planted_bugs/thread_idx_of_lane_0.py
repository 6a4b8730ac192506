"""`threadIdx` does not follow the selected lane."""

from hipsim import process, view

real = view.show


def show(wave, lane):
    real(wave, lane)
    process.write(wave.record["thread_idx"], wave.thread_idx(0))


view.show = show
