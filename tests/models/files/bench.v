// A fully connected layer that knows only what `acl-mini export --op 3 --format hex` tells it.
module bench;
  `include "op3.vh"
  reg signed [7:0] x[0:OP3_INPUT_SIZE-1], w[0:OP3_WEIGHTS_SIZE-1], y[0:OP3_OUTPUT_SIZE-1];
  reg signed [31:0] bias[0:OP3_BIAS_SIZE-1], multiplier[0:OP3_BIAS_SIZE-1], shift[0:OP3_BIAS_SIZE-1];
  reg signed [63:0] acc, one;
  integer n, k, right = 0;

  initial begin
    $readmemh("op3_input.hex", x);
    $readmemh("op3_weights.hex", w);
    $readmemh("op3_bias.hex", bias);
    $readmemh("op3_multiplier.hex", multiplier);
    $readmemh("op3_shift.hex", shift);
    $readmemh("op3_output.hex", y);
    for (n = 0; n < OP3_OUTPUT_SIZE; n = n + 1) begin
      acc = bias[n];
      for (k = 0; k < OP3_INPUT_SIZE; k = k + 1)
        acc = acc + (x[k] - OP3_INPUT_ZERO_POINT) * w[n*OP3_INPUT_SIZE+k];
      acc = (acc * multiplier[n] + 2 ** 30) >>> 31;
      one = 1 << shift[n];
      acc = (acc + (acc < 0 ? -one : one) / 2) / one + OP3_OUTPUT_ZERO_POINT;
      if (acc === y[n]) right = right + 1;
    end
    $display("%0d right", right);
  end
endmodule
