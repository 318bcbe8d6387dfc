"""How the kernel is compiled: the SIMD type, records over flat arrays, and the cache."""
