// Widen the weights and take away their zero points once, rather than once for each pixel.

kernel void centre_weights(global const WEIGHT *weights, global const int *zero_point,
                           global int *out, long channels, long start, long end)
{
    long i = start + get_global_id(0);
    if (i < end) out[i] = weights[i] - zero_point[i % channels];
}
