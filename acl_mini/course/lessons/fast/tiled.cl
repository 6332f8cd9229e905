// One work item per tile of ROWS x COLUMNS sums. The tiles must fit the output exactly.
// In B, the next row lies row_step bytes further on, and the next 16 columns strip_step.
kernel void tiled(global const uchar *a, global const char *b, global int *out,
                  long n, long k, long row_step, long strip_step)
{
    long across = n / COLUMNS;
    long top = get_global_id(0) / across * ROWS, left = get_global_id(0) % across * COLUMNS;
    b += left / 16 * strip_step + left % 16;

    int sums[ROWS][COLUMNS] = {{0}};
    for (long depth = 0; depth < k; depth++) {
#pragma unroll
        for (int r = 0; r < ROWS; r++)
#pragma unroll
            for (int c = 0; c < COLUMNS; c++)
                sums[r][c] += a[(top + r) * k + depth] * b[depth * row_step + c];
    }
#pragma unroll
    for (int i = 0; i < ROWS * COLUMNS; i++)
        out[(top + i / COLUMNS) * n + left + i % COLUMNS] = sums[i / COLUMNS][i % COLUMNS];
}
