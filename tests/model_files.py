"""Takes model files apart, and puts them together."""

import struct

import numpy as np

HEADER = struct.Struct("<8sQQQ")


def pack(body, version=1):
    """A file around a CBOR document, as docs/model-format.md describes it."""
    checksum = 0xCBF29CE484222325
    for byte in body:
        checksum = (checksum ^ byte) * 0x100000001B3 % 2**64
    return HEADER.pack(b"CORRFILT", version, len(body), checksum) + body


def array(saved):
    return np.frombuffer(saved["data"], saved["dtype"]).reshape(saved["shape"]).transpose(1, 2, 0)


def full_spectrum(saved, shape):
    """A matrix for each frequency of a window of (rows, columns, channels)."""
    rows, columns, channels = shape
    lower = array(saved)[..., 0].view("c8").reshape(-1, rows, channels * (channels + 1) // 2)
    half = np.zeros((rows, len(lower), channels, channels), complex)
    i, j = np.tril_indices(channels)
    half[..., j, i], half[..., i, j] = lower.swapaxes(0, 1).conj(), lower.swapaxes(0, 1)
    return np.fft.fft2(np.fft.irfft2(half, (rows, columns), (0, 1)), axes=(0, 1))
