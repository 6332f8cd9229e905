// One idea: narrow early. Shift by one bit less than asked and pack into shorts, with saturation.
// The last bit's rounding and the zero point then cost half as much, and the clamp, in bytes, a
// quarter. For 8-bit codes and shifts of at least 1. The runs are those of channelwise_cpu.cl.
#include "output_stage_avx2.cl"

typedef OUTPUT __attribute__((ext_vector_type(32), aligned(1))) codes32;
#define AS_CODES(x) __builtin_astype(x, codes32)

// Twice the scaled value, rounded down.
inline int8 half_steps(int8 acc, int8 bias, int8 multiplier, int8 shift)
{
    int8 x = HAS_BIAS ? add_sat8(acc, bias) : acc;
    // Taking 1 from a negative value turns "ties up" into "ties away from zero".
    int8 product = high_mul8(x, multiplier) + (TIES_UP ? 0 : x >> 31);
    return __builtin_ia32_psrav8si(product, shift - 1);
}

inline short16 unclamped(int8 first, int8 second, short zero_point)
{
    short16 halves = __builtin_ia32_packssdw256(first, second);
    return as_short16(__builtin_ia32_pmulhrsw256(halves, (short16)(1 << 14))) + zero_point;
}

inline codes32 finish32(int8 a, int8 b, int8 c, int8 d, short zero_point, OUTPUT low, OUTPUT high)
{
    codes32 codes = AS_CODES(PACK(unclamped(a, b, zero_point), unclamped(c, d, zero_point)));
    codes = codes < low ? (codes32)low : codes;
    codes = codes > high ? (codes32)high : codes;
    return AS_CODES(as_int8(codes).s04152637);  // each pack took turns between its two inputs
}

// The hardware's own prefetcher stops at the end of each page, so look ahead.
#define STEP32(EIGHT)                                                                     \
    __builtin_prefetch(in + i + 512), __builtin_prefetch(in + i + 528),                   \
    *(global codes32 *)(out + i) =                                                        \
        finish32(EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24), zero_point, low, high)
#define ALONG(k) half_steps(LOAD8(in + i + k), HAS_BIAS ? LOAD8(bias + c + k) : 0, \
                            LOAD8(multiplier + c + k), LOAD8(shift + c + k))
#define WITHIN(k) half_steps(LOAD8(in + i + k), b, m, s)

kernel void in_vectors(global const int *restrict in, PARAMETERS, global OUTPUT *restrict out,
                       long channels, long inner, long size)
{
    long i = get_global_id(0) * CHUNK;
    long end = min(i + CHUNK, size);
    long c = i / inner % channels;
    if (inner == 1) {  // channels last: a run walks along them
        for (; i < end; c = 0) {
            long stop = min(i + channels - c, end);
            for (; i + 32 <= stop; i += 32, c += 32) STEP32(ALONG);
            for (; i < stop; i++, c++) out[i] = VALUE(in[i], c);
        }
    } else {  // a run stays in one channel
        for (; i < end; c = (c + 1) % channels) {
            long stop = min(i + inner - i % inner, end);
            int8 b = HAS_BIAS ? bias[c] : 0, m = multiplier[c], s = shift[c];
            for (; i + 32 <= stop; i += 32) STEP32(WITHIN);
            for (; i < stop; i++) out[i] = VALUE(in[i], c);
        }
    }
}
