// One idea: walk down a point's window in strips eight pixels wide, one vector to a row. The last
// strip overlaps the one before it. The window and the image are at least eight pixels wide.
#include "../tracker/sampling.cl"
#include "../tracker/structs.cl"

#define INLINE static inline __attribute__((always_inline))
#define LANES ((int8)(0, 1, 2, 3, 4, 5, 6, 7))
// No product passes 8160 * 4080, so an int holds 64 of them before it must be flushed.
#define FLUSH 64

// Vectors that may start at any element. Unlike vload8, reading one never becomes a call.
typedef uchar8 __attribute__((aligned(1))) Bytes;
typedef short8 __attribute__((aligned(2))) Shorts;
typedef int8 __attribute__((aligned(2))) FourRecords;

// A strip's eight columns and the eight one further right. Either may reach beyond the image, so
// we load eight that do not, from `first`, and put them in `order`.
typedef struct {
    long first[2];
    int8 order[2];
} Strip;

INLINE void place(Strip *strip, long x, long width)
{
    for (int side = 0; side < 2; side++) {
        strip->first[side] = clamp(x + side, 0L, width - 8);
        int8 order = (int)(x + side - strip->first[side]) + LANES;
        strip->order[side] = order < 0 ? 0 : order > 7 ? 7 : order;
    }
}

// One vpermd on x86.
INLINE int8 reorder(int8 v, int8 order)
{
    return (int8)(v[order.s0], v[order.s1], v[order.s2], v[order.s3],
                  v[order.s4], v[order.s5], v[order.s6], v[order.s7]);
}

INLINE int8 bytes(global const uchar *row, const Strip *strip, int side)
{
    uchar8 v = *(global const Bytes *)(row + strip->first[side]);
    return reorder(__builtin_convertvector(v, int8), strip->order[side]);
}

INLINE int8 shorts(global const short *row, const Strip *strip, int side)
{
    short8 v = *(global const Shorts *)(row + strip->first[side]);
    return reorder(__builtin_convertvector(v, int8), strip->order[side]);
}

// Finish the samples between the row above and this one, and start those below it.
INLINE int8 blend_row(int8 *above, int8 left, int8 right, int4 w, int shift)
{
    int8 total = *above + w.s2 * left + w.s3 * right;
    *above = w.s0 * left + w.s1 * right + (1 << (shift - 1));
    return total >> shift;
}

kernel void old_values_by_strips(global const uchar *image, global const short *gradients,
                                 global const Track *tracks, global OldValue *out,
                                 long width, long height, long size, long extend)
{
    float x = tracks[get_global_id(0)].old[0], y = tracks[get_global_id(0)].old[1];
    out += get_global_id(0) * size * size;
    if (!inside(x, y, width, height, size, extend)) {
        for (long k = 0; k < size * size; k++) out[k] = (OldValue){0, 0, 0, 0};
        return;
    }
    global const short *gx = gradients, *gy = gradients + width * height;
    long left = window_start(x, size), top = window_start(y, size);
    int4 w = bilinear_weights(x, y);
    for (long done = 0; done < size; done += 8) {
        long column = min(done, size - 8);
        Strip s;
        place(&s, left + column, width);
        int8 above[3] = {0, 0, 0};
        for (long row = -1; row < size; row++) {
            long at = pixel_index(0, top + row + 1, width, height);
            int8 i = blend_row(above, bytes(image + at, &s, 0), bytes(image + at, &s, 1), w,
                               IMAGE_SHIFT);
            int8 ix = blend_row(above + 1, shorts(gx + at, &s, 0), shorts(gx + at, &s, 1), w,
                                GRADIENT_SHIFT);
            int8 iy = blend_row(above + 2, shorts(gy + at, &s, 0), shorts(gy + at, &s, 1), w,
                                GRADIENT_SHIFT);
            if (row < 0) continue;

            // A record is two little-endian ints: ival with ixval, then iyval with the padding.
            int8 a = i | ix * 65536, b = iy & 0xFFFF;
            global FourRecords *records = (global FourRecords *)(out + row * size + column);
            records[0] = (int8)(a.s0, b.s0, a.s1, b.s1, a.s2, b.s2, a.s3, b.s3);
            records[1] = (int8)(a.s4, b.s4, a.s5, b.s5, a.s6, b.s6, a.s7, b.s7);
        }
    }
}

INLINE long total(int8 v)
{
    return (long)v.s0 + v.s1 + v.s2 + v.s3 + v.s4 + v.s5 + v.s6 + v.s7;
}

// Takes the place of mismatch.cl under the plain iterate.cl.
INLINE Mismatch mismatch(global const uchar *image, long width, long height,
                         global const OldValue *records, long size, float x, float y)
{
    long left = window_start(x, size), top = window_start(y, size);
    int4 w = bilinear_weights(x, y);
    Mismatch sum = {0, 0};
    for (long done = 0; done < size; done += 8) {
        long column = min(done, size - 8);
        Strip s;
        place(&s, left + column, width);
        int8 fresh = LANES >= (int)(done - column), above = 0;  // the overlap must not count twice
        global const uchar *line = image + pixel_index(0, top, width, height);
        blend_row(&above, bytes(line, &s, 0), bytes(line, &s, 1), w, IMAGE_SHIFT);
        for (long first = 0; first < size; first += FLUSH) {
            int8 sum_x = 0, sum_y = 0;
            for (long row = first; row < min(first + FLUSH, size); row++) {
                line = image + pixel_index(0, top + row + 1, width, height);
                int8 now = blend_row(&above, bytes(line, &s, 0), bytes(line, &s, 1), w,
                                     IMAGE_SHIFT);
                global const FourRecords *old = (global const void *)(records + row * size + column);
                int8 a = (int8)(old[0].even, old[1].even), b = (int8)(old[0].odd, old[1].odd);
                int8 error = now - (a & 0xFFFF);
                sum_x += error * (a >> 16);
                sum_y += error * (b << 16 >> 16);
            }
            sum.x += total(sum_x & fresh);
            sum.y += total(sum_y & fresh);
        }
    }
    return sum;
}
