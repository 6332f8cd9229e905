// One idea: a work item loads 16 columns at once and adds them two to a 32-bit register.
// Its neighbours take the next columns, so together they read whole lines of memory.
// A work item takes BAND rows; n is a multiple of 16.

kernel void sum_bands(global const uint4 *restrict b, global uint4 *restrict partial,
                      long k, long n, long bands, long start, long end)
{
    long i = start + get_global_id(0), blocks = n / 16;
    if (i >= end) return;

    long band = i / blocks % bands, batch = i / blocks / bands;
    int rows = min(k - band * BAND, (long)BAND);
    global const uint4 *top = b + (batch * k + band * BAND) * blocks + i % blocks;

    // Flipping a signed byte's top bit adds 128, so that no sum borrows from its neighbour.
    uint flip = (INPUT)-1 < 0 ? 0x80808080 : 0;
    uint4 even = 0, odd = 0;
#pragma unroll 8
    for (int row = 0; row < rows; row++) {
        uint4 bytes = top[row * blocks] ^ flip;
        even += bytes & 0x00FF00FF;
        odd += (bytes >> 8) & 0x00FF00FF;
    }

    ushort excess = flip ? 128 * rows : 0;
    ushort8 e = as_ushort8(even) - excess, o = as_ushort8(odd) - excess;
    partial[2 * i] = as_uint4((ushort8)(e.s0, o.s0, e.s1, o.s1, e.s2, o.s2, e.s3, o.s3));
    partial[2 * i + 1] = as_uint4((ushort8)(e.s4, o.s4, e.s5, o.s5, e.s6, o.s6, e.s7, o.s7));
}
