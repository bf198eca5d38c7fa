"""Compiling, SIMD steps, and the small algorithms that hot loops share."""
