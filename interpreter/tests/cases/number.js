// Number, Math and the global functions on numbers.
const fails = (run) => { try { run(); } catch (error) { return `${error.name}: ${error.message}`; } };
console.log((1.005).toFixed(2), (2.5).toFixed(), (-0.001).toFixed(2), (1e21).toFixed(2));
//: 1.00 3 -0.00 1e+21
console.log((2.5).toPrecision(1), (0.00001234).toPrecision(2), (123456).toPrecision(2), (25).toExponential(0), (0).toExponential());
//: 3 0.000012 1.2e+5 3e+1 0e+0
console.log((255).toString(16), (-0.5).toString(2), (0.1).toString(36), new Number(7).toString(2), NaN.toPrecision(500));
//: ff -0.1 0.3lllllllllm 111 NaN
console.log(fails(() => (1).toFixed(101)));
//: RangeError: toFixed() digits argument must be between 0 and 100
console.log(fails(() => (1).toString(1)));
//: RangeError: toString() radix argument must be between 2 and 36
console.log(parseInt("  -0x1Fz"), parseInt("12px", 8), parseInt("", 10), parseInt(1e21), ["10", "10", "10"].map(parseInt).join());
//: -31 10 NaN 1 10,NaN,2
console.log(parseFloat("3.5e2kg"), parseFloat(".5."), parseFloat("1e"), parseFloat("-Infinityx"), Number.parseFloat === parseFloat);
//: 350 0.5 1 -Infinity true
console.log(Number(), Number(""), Number("1,000"), Number(new Date(5)), isNaN("x"), Number.isNaN("x"), isFinite("1"));
//: 0 0 NaN 5 true false true
console.log(Number.isInteger(5.0), Number.isInteger(Infinity), Number.isSafeInteger(2 ** 53), Number.MIN_VALUE);
//: true false false 5e-324
console.log(Math.round(2.5), Math.round(-2.5), Math.round(-0.2), Math.round(0.49999999999999994), Math.round(2 ** 53 - 1));
//: 3 -2 -0 0 9007199254740991
console.log(Math.max(), Math.max(1, NaN, 3), Math.max(-0, 0), Math.min(0, -0), Math.min("2", { valueOf: () => 1 }));
//: -Infinity NaN 0 -0 1
console.log(Math.hypot(3, 4), Math.hypot(NaN, Infinity), Math.hypot(0, NaN), Math.hypot(), Math.hypot(0.1, 0.2, 0.3));
//: 5 Infinity NaN 0 0.37416573867739417
console.log(Math.log10(1000), Math.log10(0.001), Math.log10(0), Math.log2(8), Math.exp(1) === Math.E, Math.cbrt(27), Math.acosh(-1e9));
//: 3 -3 -Infinity 3 true 3 NaN
console.log(Math.sign(-0), Math.sign(NaN), Math.clz32(1), Math.imul(0xffffffff, 5), Math.fround(5.05), Math.pow(1, Infinity));
//: -0 NaN 31 -5 5.050000190734863 NaN
const draws = Array.from({ length: 50 }, Math.random);
console.log(draws.every((draw) => draw >= 0 && draw < 1), new Set(draws).size);
//: true 50
console.log(Math.f16round(1.337), Math.f16round(65519), Math.f16round(65520), Math.f16round(2 ** -25), Math.f16round(-6e-8));
//: 1.3369140625 65504 Infinity 0 -5.960464477539063e-8
