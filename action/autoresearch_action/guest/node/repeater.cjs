// For `profile`: gives the orders that the engine would, so that each benchmark repeats. As ../repeater.py.
"use strict";
const LEAST_MILLISECONDS = 200;
const UNFINISHED = ["iterator", "promise"];
let orders;

function* ordersFor(milliseconds) {
  // Not earlier, or loading is sampled. Not later, for V8 cannot name a loop that it has compiled by then.
  require("../sampler.cjs");
  const probe = yield ["probe", {}];
  const deadline = performance.now() + milliseconds;
  const order = probe.stepwise || probe.change === "data" ? "rehearse" : "run";
  for (let calls = 1, began; (began = performance.now()) < deadline; ) {
    yield [order, { calls, force: probe.deferred.some((part) => UNFINISHED.includes(part)) }];
    if (performance.now() - began < milliseconds / 20) calls *= 2;
  }
}

/** The next order. `count` is how many benchmarks are known, which share the time. */
function answer(reply, count) {
  if (reply.failed) {
    require("node:fs").writeSync(2, reply.failed);
    process.kill(process.pid, "SIGKILL");
  }
  if (reply.at?.includes(process.env.AUTORESEARCH_ONLY)) {
    orders = ordersFor(Math.max(LEAST_MILLISECONDS, (1000 * process.env.AUTORESEARCH_SECONDS) / count));
  } else if ("at" in reply) return ["next", {}];
  return orders.next(reply).value ?? ["next", {}];
}

module.exports = { answer };
