// Stands in for benchmark.js.
"use strict";
const { sourceOf, surroundings } = require("./closure.cjs");
const { declare, measure } = require("./conversation.cjs");

const bodyOf = (code) => (typeof code === "function" ? /\{([^]*)\}/.exec(sourceOf(code))?.[1] : code) ?? "";

const events = {
  on(types, listener) {
    for (const type of types.split(" ")) (this.events[type] ??= []).push(listener);
    return this;
  },
  off(type) {
    delete this.events[type];
    return this;
  },
  reset() {
    return this;
  },
  emit(type, target = this) {
    for (const listener of this.events[type] ?? []) listener.call(this, { type, target, currentTarget: this });
  },
};

/** Takes options such as `onCycle` for listeners. */
function adopt(target, options) {
  target.events = {};
  for (const [key, value] of Object.entries(options)) {
    if (/^on[A-Z]/.test(key)) target.on(key.slice(2).toLowerCase(), value);
    else target[key] = value;
  }
}

/** benchmark.js pastes `setup` in front of the test, which may therefore use its local variables. */
function pasted({ setup, fn }) {
  const locals = Array.from(bodyOf(setup).matchAll(/\b(?:var|let|const)\s+(\w+)/g), ([, name]) => name);
  const shares = (name) => new RegExp(`\\b${name}\\b`).test(bodyOf(fn)) && !surroundings(fn).variables.has(name);
  if (typeof fn === "function" && typeof setup !== "string" && !locals.some(shares)) return undefined;
  const around = new Map([setup, fn].flatMap((code) => (typeof code === "function" ? [...surroundings(code).variables] : [])));
  const test = typeof fn === "function" ? sourceOf(fn) : `function (deferred) {${fn}\n}`;
  return new Function(...around.keys(), `return function () {${bodyOf(setup)}\nreturn ${test};}`)(...around.values());
}

function* callOf(self) {
  self.emit("start");
  const make = pasted(self);
  if (!make) self.setup?.();
  const fn = make ? make.call(self) : self.fn;
  const invoke = (target) => new Promise((resolve) => target.call(self, { resolve: () => resolve(), benchmark: self }));
  function* close() {
    if (!make) self.teardown?.();
  }
  return { fn, self, invoke: self.defer ? invoke : undefined, close };
}

function Benchmark(...given) {
  if (!new.target) return new Benchmark(...given);
  const [name, fn] = typeof given[0] === "function" ? [undefined, given[0]] : given.filter((each) => typeof each !== "object");
  // The engine holds the stopwatch. Scripts that print a result get ones in every field.
  const stats = { deviation: 1, mean: 1, moe: 1, rme: 1, sample: [1], sem: 1, variance: 1 };
  const figures = { hz: 1, count: 1, cycles: 1, stats, times: { cycle: 1, elapsed: 1, period: 1, timeStamp: 1 } };
  adopt(this, Object.assign({ name, fn }, figures, ...given.filter((each) => typeof each === "object")));
  Object.defineProperty(this, "declared", { value: declare([this.suiteName, this.name], () => callOf(this)) });
}

/** Measures, and tells the listeners. As in benchmark.js, an asynchronous run tells them after it has returned. */
function runAll(owner, benchmarks, options) {
  const finish = () => {
    for (const each of benchmarks) {
      each.emit("cycle");
      each.emit("complete");
      if (owner !== each) owner.emit("cycle", each);
    }
    if (owner instanceof Suite) owner.emit("complete", benchmarks.at(-1));
  };
  const start = () => measure(benchmarks.map((each) => each.declared));
  const pending = options?.async || owner.async ? Promise.resolve().then(start) : start();
  if (pending) pending.then(finish);
  else finish();
  return owner;
}

Object.assign(Benchmark.prototype, events, {
  run(options) {
    return runAll(this, [this], options);
  },
  compare: () => 0,
  toString() {
    return `${this.name} (timed by autoresearch)`;
  },
});

function Suite(name, options) {
  if (!new.target) return new Suite(name, options);
  adopt(this, { length: 0, ...(typeof name === "object" ? name : { name, ...options }) });
}

const pluck = (key) => (typeof key === "string" ? (item) => item[key] : key);

function filter(items, test) {
  const chosen = Array.from(items).filter(typeof test === "function" ? test : () => true);
  return Object.assign(new Suite(), chosen, { length: chosen.length });
}

for (const name of "forEach indexOf join pop push reduce reverse shift slice sort splice unshift".split(" ")) {
  Suite.prototype[name] = Array.prototype[name];
}
Object.assign(Suite.prototype, events, {
  [Symbol.iterator]: Array.prototype.values,
  add(...given) {
    this.push(new Benchmark(...given, { suiteName: this.name }));
    return this;
  },
  run(options) {
    this.emit("start", this[0]);
    return runAll(this, [...this], options);
  },
  filter(test) {
    return filter(this, test);
  },
  map(key) {
    return Array.from(this, pluck(key));
  },
  pluck(key) {
    return this.map(key);
  },
});

Suite.options = {};
module.exports = Benchmark;
module.exports.Benchmark = Benchmark;
module.exports.Suite = Suite;
Object.assign(Benchmark, {
  filter,
  forEach: (items, visit) => Array.from(items).forEach(visit),
  formatNumber: String,
  invoke: (benchmarks) => Array.from(benchmarks, (each) => each.run()),
  map: (items, key) => Array.from(items, pluck(key)),
  options: {},
  platform: { description: `Node.js ${process.version}`, toString: () => `Node.js ${process.version}` },
  runInContext: () => Benchmark,
  support: {},
});
