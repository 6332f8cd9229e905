// One idea: give accumulators their bias and output stage while they are still in the cache, so
// that no int32 tensor is ever written. Without a stage, OUTPUT is int and REAL is not defined.
#include "vectors_cpu.cl"

#ifdef REAL
#include "../output_stage.cl"
#define STAGE_NAMES , multiplier, shift, scale, zero_point, low, high
#define FINISH_PARAMETERS global OUTPUT *restrict out, global const int *bias, STAGE_PARAMETERS
#else
#define STAGE_NAMES
#define FINISH_PARAMETERS global OUTPUT *restrict out, global const int *bias
#define STAGE(acc, bias, c) add_sat(acc, bias)
#endif

#ifdef SIXTEEN
#include "finish_avx2.cl"
#endif

// `count` accumulators, of the channels from `c` on, go to `out[at]` and on.
#define FINISH(acc, count, at, c) finish(acc, count, c, out + (at), bias STAGE_NAMES)

INLINE void finish(const int *restrict acc, long count, long c, FINISH_PARAMETERS)
{
#ifdef SIXTEEN
    if (count >= 16) {
        for (long next = 0; next < count; next += 16) {
            long i = min(next, count - 16);  // the last step may do some again, so there is no tail
            SIXTEEN((const any_int8 *)(acc + i), c + i, out + i, bias STAGE_NAMES);
        }
        return;
    }
#endif
    for (long i = 0; i < count; i++) out[i] = STAGE(acc[i], bias[c + i], c + i);
}
