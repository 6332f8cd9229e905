// One idea: a group of 16 x 16 work items copies slices of A and B into local memory, where each
// byte fetched serves a whole side of their tile. Each keeps HIGH rows of 4 sums in registers.
// The sums are floats, which GPUs multiply fastest, and they are exact: 256 * 255 * 255 < 2^24,
// and after every 256 products they move on into integers.
#include "finish_gpu.cl"

#define TILE_M (16 * HIGH)
#define TILE_N 64
#define SLICE 16

float less_zero_point(uchar code, uint flip, int zero_point)
{
    return (char)(code ^ flip) - zero_point;
}

kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void multiply_tiles(global const uchar *restrict a, uint a_flip,
                    global const uchar *restrict b, uint b_flip,
                    int a_zero_point, global const int *restrict b_zero_point,
                    FINISH_PARAMETERS, global OUTPUT *restrict out, long m, long n, long k)
{
    local float4 a_slice[TILE_M][SLICE / 4], b_slice[SLICE][TILE_N / 4];
    long across = (n + TILE_N - 1) / TILE_N, down = (m + TILE_M - 1) / TILE_M;
    long tile = get_group_id(0), batch = tile / across / down;
    int item = get_local_id(0), x = item % 16, y = item / 16;
    long top = tile / across % down * TILE_M + y, left = tile % across * TILE_N;

    // In the copy, neighbours read neighbouring bytes. Past an edge, the last row or column repeats.
    long column = min(left + item % TILE_N, n - 1);
    int column_zero_point = b_zero_point[column];
    a += batch * m * k + x;
    b += batch * k * n + column;

    int4 sums[HIGH];
    float4 recent[HIGH];
#pragma unroll
    for (int i = 0; i < HIGH; i++) sums[i] = 0, recent[i] = 0;
    for (long from = 0; from < k; from += SLICE) {
#pragma unroll
        for (int i = 0; i < HIGH; i++) {
            long at = min(top + 16 * i, m - 1) * k + from;
            ((local float *)a_slice)[item + 256 * i] =
                from + x < k ? less_zero_point(a[at], a_flip, a_zero_point) : 0;
        }
#pragma unroll
        for (int i = 0; i < SLICE * TILE_N / 256; i++) {
            long depth = min(from + (item + 256 * i) / TILE_N, k - 1);
            ((local float *)b_slice)[item + 256 * i] =
                less_zero_point(b[depth * n], b_flip, column_zero_point);
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        for (int d = 0; d < SLICE; d += 4) {
#pragma OPENCL FP_CONTRACT ON
#pragma unroll
            for (int i = 0; i < HIGH; i++) {
                float4 four = a_slice[y + 16 * i][d / 4];
                recent[i] = recent[i] + four.s0 * b_slice[d][x] + four.s1 * b_slice[d + 1][x] +
                            four.s2 * b_slice[d + 2][x] + four.s3 * b_slice[d + 3][x];
            }
        }
        if ((from + SLICE) % 256 == 0 || from + SLICE >= k) {
#pragma unroll
            for (int i = 0; i < HIGH; i++) sums[i] += convert_int4(recent[i]), recent[i] = 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    left += 4 * x;
    if (left >= n) return;
    long c[4] = FOUR_COLUMNS(left, n);
#pragma unroll
    for (int i = 0; i < HIGH; i++)
        if (top + 16 * i < m)
            store4(FINISH4(sums[i], c), out + (batch * m + top + 16 * i) * n, left, n);
}
