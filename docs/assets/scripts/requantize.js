// The calculator's arithmetic: the twin of acl_mini's OutputStage.from_scales and quantize_down.
// Integers are BigInt. The two float rules use JavaScript's own IEEE 754 numbers.

const INT32 = [-(2n ** 31n), 2n ** 31n - 1n];
const TYPES = { int8: [-128n, 127n], uint8: [0n, 255n], int16: [-32768n, 32767n] };

/** A problem with what the reader typed. `field` names the input, if one is to blame. */
export class InputError extends Error {
  constructor(field, message) {
    super(message);
    this.field = field;
  }
}

const clamp = (x, [low, high]) => (x < low ? low : x > high ? high : x);
const abs = (x) => (x < 0n ? -x : x);
const half = (bits) => (1n << bits) >> 1n;
const shiftTiesUp = (x, bits) => (x + half(bits)) >> bits;
const shiftTiesAway = (x, bits) => (x < 0n ? -1n : 1n) * shiftTiesUp(abs(x), bits);

function shiftTiesEven(x, bits) {
  const up = shiftTiesUp(x, bits);
  const isTie = bits > 0n && BigInt.asUintN(Number(bits), x) === half(bits);
  return isTie ? up - (up & 1n) : up;
}

/** A finite float, exactly, as [numerator, bits]: its value is numerator / 2**bits. */
function exactly(float) {
  let bits = 0n;
  for (; !Number.isInteger(float); bits++) float *= 2;
  return [BigInt(float), bits];
}

const factor = ([input, weight, output], narrow) => narrow(narrow(input * weight) / output);

function quantizeMultiplier(real, convention) {
  if (convention === "acl" && real < Math.fround(1e-5)) return [0n, 0n];
  let shift = 0n;
  for (; real < 0.5; shift++) real *= 2;
  for (; real >= 1 && shift >= -31n; shift--) real /= 2;
  let multiplier = Number.isFinite(real) ? shiftTiesAway(...exactly(real * 2 ** 31)) : 0n;
  if (multiplier === 2n ** 31n) [multiplier, shift] = [multiplier / 2n, shift - 1n];
  return shift > 31n ? [0n, 0n] : [multiplier, shift];
}

// A step is {label, value, bits?, width?, drop?}. With `width` it is a two's complement integer,
// whose low `drop` bits are about to go. Without, it is the fraction value / 2**bits.
const integer = (label, value, width = 32, drop = 0n) => ({ label, value, width, drop });
const widthOf = (value) => (value === clamp(value, INT32) ? 32 : 64);
const power = (exponent) => `2${[...`${exponent}`].map((digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[digit]).join("")}`;
const bitCount = (bits) => (bits === 1n ? "1 bit" : `${bits} bits`);

function float(label, number) {
  const [value, bits] = exactly(number);
  return { label, value, bits };
}

function roundTwice(acc, multiplier, shift, ties) {
  const [left, right] = shift < 0n ? [-shift, 0n] : [0n, shift];
  const x = clamp(acc << left, INT32);
  const product = x * multiplier;
  const high = shiftTiesUp(product, 31n);
  const less = ties !== "up" && high < 0n ? 1n : 0n;
  const nudged = high + half(right) - less;
  const second = [
    integer(`Add half, which is ${power(right - 1n)}${less ? ", less 1 below zero" : ""}`, nudged, widthOf(nudged), right),
    integer(`Drop ${bitCount(right)}: the second rounding, ties ${ties}`, nudged >> right),
  ];
  return [
    ...(left ? [integer(`Shift left by ${left}, saturating`, x)] : []),
    integer("Multiply, in 64 bits", product, 64, 31n),
    integer("Add half, which is 2³⁰", product + half(31n), 64, 31n),
    integer(`Drop 31 bits: the ${right ? "first" : "only"} rounding, ties up`, high, 32, right),
    ...(right ? second : []),
  ];
}

function roundOnce(acc, multiplier, shift) {
  const bits = 31n + shift;
  const product = acc * multiplier;
  return [
    integer("Multiply, in 64 bits", product, 64, bits),
    integer(`Add half, which is ${power(bits - 1n)}`, product + half(bits), 64, bits),
    integer(`Drop ${bitCount(bits)}: the only rounding, ties up`, clamp(shiftTiesUp(product, bits), INT32)),
  ];
}

function roundFloat(acc, scales, type, narrow, ties) {
  const scale = factor(scales, narrow);
  if (!Number.isFinite(scale)) {
    throw new InputError(null, "Input scale × weight scale overflows float32. Use smaller scales.");
  }
  const product = narrow(narrow(Number(acc)) * scale);
  const rounded = (ties === "to even" ? shiftTiesEven : shiftTiesAway)(...exactly(product));
  return [
    float(`The factor, each step in ${type}`, scale),
    float(`The accumulator as ${type}`, narrow(Number(acc))),
    float(`Multiply in ${type}`, product),
    integer(`Round, ties ${ties}`, clamp(rounded, INT32)),
  ];
}

/** Every step from an accumulator to an output code, under each of the five rules. */
export function requantize({ scales, acc, zeroPoint, type, convention }) {
  const [precision, narrow] = convention === "acl" ? ["float32", Math.fround] : ["float64", Number];
  const real = factor(scales, narrow);
  const [multiplier, shift] = quantizeMultiplier(real, convention);
  if (shift < -30n) {
    throw new InputError(
      null,
      `Input × weight / output is ${real.toPrecision(4)}, but must be below 2³⁰. ` +
        "Is the output scale too small?",
    );
  }
  const scaling = {
    double: roundTwice(acc, multiplier, shift, "away from zero"),
    "double-up": roundTwice(acc, multiplier, shift, "up"),
    single: roundOnce(acc, multiplier, shift),
    float32: roundFloat(acc, scales, "float32", Math.fround, "to even"),
    float64: roundFloat(acc, scales, "float64", Number, "away from zero"),
  };
  const rules = {};
  for (const [rule, steps] of Object.entries(scaling)) {
    const moved = clamp(steps.at(-1).value + zeroPoint, INT32);
    const code = clamp(moved, TYPES[type]);
    steps.push(
      integer("Add the zero point", moved),
      integer(`Clamp to ${type}`, code, type === "int16" ? 16 : 8),
    );
    rules[rule] = { steps, code, saturated: code !== moved };
  }
  const setup = [
    ...["Input", "Weight", "Output"].map((name, i) => float(`${name} scale as float32`, scales[i])),
    float(`Input × weight / output, in ${precision}`, real),
    integer("Multiplier", multiplier),
    { label: "What multiplier and shift stand for", value: multiplier, bits: 31n + shift },
    integer("Accumulator", acc),
  ];
  // The answer with no rounding at all, as a ratio of integers.
  const [[a, aBits], [b, bBits], [c, cBits]] = scales.map(exactly);
  const denominator = c << (aBits + bBits);
  const unrounded = [((acc * a * b) << cBits) + zeroPoint * denominator, denominator];
  return { multiplier, shift, setup, rules, unrounded };
}

// Pasted numbers often bring a typographic minus, or spaces round them.
const tidy = (text) => text.trim().replaceAll("−", "-");

function parseScale(field, name, text) {
  const number = tidy(text).replace(/f$/i, ""); // as C writes a float
  if (!/^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(number)) {
    throw new InputError(field, `${name} is “${text}”, but must be a number such as 0.02 or 2e-2.`);
  }
  const scale = Math.fround(Number(number));
  if (!(scale > 0 && Number.isFinite(scale))) {
    throw new InputError(field, `${name} is ${number}, but must be above 0 and finite as a float32.`);
  }
  return scale;
}

function parseInteger(field, name, text, type, [low, high]) {
  const match = /^([-+]?)(0x[\da-f]+|0b[01]+|\d+|[1-9]\d{0,2}(?:[,_ ]\d{3})+)$/i.exec(tidy(text));
  if (!match) {
    throw new InputError(field, `${name} is “${text}”, but must be a whole number such as -12 or 0x1F30.`);
  }
  const value = (match[1] === "-" ? -1n : 1n) * BigInt(match[2].replace(/[,_ ]/g, ""));
  if (value < low || value > high) {
    const signed = BigInt.asIntN(32, value);
    const isBitPattern = type === "int32" && /^0[xb]/i.test(match[0]) && value < 2n ** 32n;
    const hint = isBitPattern ? ` If those are the bits of a negative number, type ${signed}.` : "";
    throw new InputError(field, `${name} is ${value}, but ${type} holds ${low} to ${high}.${hint}`);
  }
  return value;
}

function parseChoice(field, name, text, choices) {
  if (choices.includes(text)) return text;
  throw new InputError(field, `${name} must be one of ${choices.join(", ")}. Choose one.`);
}

/** Turn the form's text into `requantize`'s argument, or throw an InputError. */
export function parse(fields) {
  const type = parseChoice("type", "The output type", fields.type, Object.keys(TYPES));
  return {
    type,
    convention: parseChoice("convention", "The convention", fields.convention, ["tflite", "acl"]),
    scales: ["input", "weight", "output"].map((of) => parseScale(of, `The ${of} scale`, fields[of])),
    acc: parseInteger("acc", "The accumulator", fields.acc, "int32", INT32),
    zeroPoint: parseInteger("zero_point", "The zero point", fields.zero_point, type, TYPES[type]),
  };
}
