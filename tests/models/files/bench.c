// A convolution that knows only what `acl-mini export --op 0` tells it.
#include <stdio.h>

#include "op0.h"

enum { HEIGHT = OP0_INPUT_SHAPE_1, WIDTH = OP0_INPUT_SHAPE_2, DEPTH = OP0_INPUT_SHAPE_3 };

static int32_t accumulate(int row, int column, int channel)
{
    int32_t acc = op0_bias[channel];
    int w = channel * OP0_FILTER_HEIGHT * OP0_FILTER_WIDTH * DEPTH;
    for (int i = 0; i < OP0_FILTER_HEIGHT; i++)
        for (int j = 0; j < OP0_FILTER_WIDTH; j++)
            for (int k = 0; k < DEPTH; k++, w++) {
                int y = row * OP0_STRIDE_HEIGHT + i * OP0_DILATION_HEIGHT - OP0_PAD_TOP;
                int x = column * OP0_STRIDE_WIDTH + j * OP0_DILATION_WIDTH - OP0_PAD_LEFT;
                if (y >= 0 && y < HEIGHT && x >= 0 && x < WIDTH)
                    acc += (op0_input[(y * WIDTH + x) * DEPTH + k] - OP0_INPUT_ZERO_POINT)
                         * (op0_weights[w] - op0_weights_zero_point[channel]);
            }
    return acc;
}

int main(void)
{
    int right = 0;
    for (int n = 0; n < OP0_OUTPUT_SIZE; n++) {
        int channel = n % OP0_OUTPUT_SHAPE_3, pixel = n / OP0_OUTPUT_SHAPE_3;
        int32_t acc = accumulate(pixel / OP0_OUTPUT_SHAPE_2, pixel % OP0_OUTPUT_SHAPE_2, channel);
        int64_t high = ((int64_t)acc * op0_multiplier[channel] + (1 << 30)) >> 31;
        int64_t one = 1 << op0_shift[channel];
        int64_t code = (high + (high < 0 ? -one : one) / 2) / one + OP0_OUTPUT_ZERO_POINT;
        code = code < OP0_OUTPUT_MIN ? OP0_OUTPUT_MIN : code > OP0_OUTPUT_MAX ? OP0_OUTPUT_MAX : code;
        double real = (double)OP0_INPUT_SCALE * op0_weights_scale[channel] / OP0_OUTPUT_SCALE;
        right += acc == op0_accumulator[n] && code == op0_output[n]
              && real == op0_real_multiplier[channel];
    }
    printf("%d right\n", right);
    return 0;
}
