// Twin of float_edges.py. CODE is char or uchar. TAIL_REAL is double if a row has a tail.
// Both kernels take one work item per value, in rows of `length`.

kernel void reciprocal_quantize(global const float *x, float scale, float reciprocal,
                                int zero_point, int low, int high, global CODE *out,
                                long length, long tail, long start, long end)
{
    long i = start + get_global_id(0);
    if (i >= end) return;  // the last work group may overhang

    bool in_tail = i % length >= length - tail;
    float steps = in_tail ? (float)round((TAIL_REAL)x[i] / scale) : rint(x[i] * reciprocal);
    float code = (isnan(steps) ? 0.0f : steps) + zero_point;
    out[i] = (CODE)(code < low ? low : code > high ? high : code);
}

kernel void multiply_first_dequantize(global const CODE *q, float scale, int zero_point,
                                      global float *out, long length, long tail,
                                      long start, long end)
{
    long i = start + get_global_id(0);
    if (i >= end) return;

    bool in_tail = i % length >= length - tail;
    out[i] = in_tail ? (q[i] - zero_point) * scale : q[i] * scale - zero_point * scale;
}
