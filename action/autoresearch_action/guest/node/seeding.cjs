// A Math.random that starts from the round's seed. Unlike V8's own, it can be put back after a benchmark,
// so that the next one's input does not depend on how often this one was called.
"use strict";
const state = Int32Array.of(Number(process.env.AUTORESEARCH_SEED));

function random() {
  let bits = (state[0] += 0x9e3779b9) | 0;
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
}

function install() {
  Math.random = random;
}

/** Returns what puts the generator back to where it is now. */
function remember() {
  const [before] = state;
  return () => state.fill(before);
}

module.exports = { install, remember };
