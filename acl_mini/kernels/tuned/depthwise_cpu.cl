// One idea: neighbouring channels lie side by side and do the same sum, so they fill a vector.
// The taps that fall on the image are found once a pixel, not once a product.
#include "../geometry.cl"
#include "finish_cpu.cl"

typedef INPUT __attribute__((ext_vector_type(8), aligned(1))) any_input8;
typedef int8 __attribute__((aligned(4))) any_ints;

// The taps of one output that fall on the image, along one axis: the first, and how many.
INLINE int2 taps_inside(Axis axis, long output)
{
    int first = 0, last = axis.taps - 1;
    while (first <= last && position(axis, output, first) < 0) first++;
    while (first <= last && position(axis, output, last) >= axis.size) last--;
    return (int2)(first, last + 1 - first);
}

// Visit them, with `p` as the pixel's place in x and `t` as the tap's in the weights.
#define EACH_TAP                                                                         \
    for (long j = 0; j < down.y; j++)                                                    \
        for (long i = 0, p = corner + j * pixel_down, t = first_tap + j * tap_down;      \
             i < across.y; i++, p += pixel_across, t += channels)

// `count` is a constant, so that `sums` dissolves into registers.
#define VECTORS_OF(count)                                                                \
    for (; fan_out == 1 && c + 8 * count <= right; c += 8 * count) {                  \
        int8 sums[count] = {0};                                                          \
        EACH_TAP for (int v = 0; v < count; v++) {                                       \
            int8 values = __builtin_convertvector(((global const any_input8 *)(x + p + c))[v], int8); \
            sums[v] += (values - x_zero_point) * ((global const any_ints *)(weights + t + c))[v]; \
        }                                                                                \
        for (int v = 0; v < count; v++) ((any_ints *)(acc + c - left))[v] = sums[v];     \
    }

// One work item per row of the output and stretch of CHANNELS. The weights are already centred.
// fan_out is the depth multiplier.
kernel void depthwise_rows(global const INPUT *x, global const int *weights, int x_zero_point,
                           global const Geometry *geometry, long channels, long fan_out,
                           FINISH_PARAMETERS)
{
    Geometry g = *geometry;
    long stretches = ceil_div(channels, CHANNELS), inputs = channels / fan_out;
    long row = get_global_id(0) / stretches, left = get_global_id(0) % stretches * CHANNELS;
    long right = min(left + CHANNELS, channels);
    long pixel_across = g.across.dilation * inputs, tap_down = g.across.taps * channels;
    long pixel_down = g.down.dilation * g.across.size * inputs;
    int2 down = taps_inside(g.down, row % g.down.outputs);
    long top = row / g.down.outputs * g.down.size + position(g.down, row % g.down.outputs, down.x);

    int acc[CHANNELS];
    for (long column = 0; column < g.across.outputs; column++) {
        int2 across = taps_inside(g.across, column);
        long corner = (top * g.across.size + position(g.across, column, across.x)) * inputs;
        long first_tap = down.x * tap_down + across.x * channels;
        long c = left;
        VECTORS_OF(4)
        VECTORS_OF(1)
        for (; c < right; c++) {
            int sum = 0;
            EACH_TAP sum += (x[p + c / fan_out] - x_zero_point) * weights[t + c];
            acc[c - left] = sum;
        }
        FINISH(acc, right - left, (row * g.across.outputs + column) * channels + left, left);
    }
}
