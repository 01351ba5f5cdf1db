#!/usr/bin/env python3
"""Writes blurred.bin, the result that launch.json expects, straight from the definition of the blur."""

from itertools import product
from math import comb
from pathlib import Path

WIDTH, HEIGHT, RADIUS, SEED = 128, 32, 3, 1


def random_byte(index: int) -> int:
    """Element `index` of a u8 buffer with the fill "random", as docs/launch-file.md defines it."""
    z = (SEED + (index + 1) * 0x9E3779B97F4A7C15) % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return (z ^ z >> 31) >> 56


def blurred(x: int, y: int) -> int:
    total = 0
    for row, column in product(range(2 * RADIUS + 1), repeat=2):
        pixel = random_byte((y + row - RADIUS) % HEIGHT * WIDTH + (x + column - RADIUS) % WIDTH)
        total += comb(2 * RADIUS, row) * comb(2 * RADIUS, column) * pixel
    return (total + 2048) // 4096


if __name__ == "__main__":
    pixels = bytes(blurred(x, y) for y in range(HEIGHT) for x in range(WIDTH))
    Path(__file__).with_name("blurred.bin").write_bytes(pixels)
