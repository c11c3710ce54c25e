// Stands in for mitata, 0.1 and 1.
"use strict";
const { types } = require("node:util");
const conversation = require("./conversation.cjs");
const { isPromise } = require("./tasks.cjs");

const groups = [];
const trials = [];
const kept = [undefined];

/** What `bench` returns. Each combination of its arguments is a benchmark. */
class B {
  #groups = [...groups];
  #name;
  #fn;
  #arguments = {};
  #first;

  constructor(name, fn) {
    [this.#name, this.#fn] = typeof name === "function" ? [name.name, name] : [name, fn];
    // It takes the first combination, and is missed if there is no run at all.
    this.#first = conversation.declare([...this.#groups, this.#name]);
  }

  args(name, values) {
    if (typeof name === "string") this.#arguments[name] = values;
    else Object.assign(this.#arguments, Array.isArray(name) ? { 0: name } : name);
    return this;
  }

  range(name, start, end, factor = 8) {
    const values = [];
    for (let value = start; value < end; value = value * factor || 1) values.push(value);
    return this.args(name, [...values, end]);
  }

  dense_range(name, start, end, step = 1) {
    const values = [];
    for (let value = start; value < end; value += step) values.push(value);
    return this.args(name, [...values, end]);
  }

  name(name) {
    this.#name = name;
    return this;
  }

  benchmarks() {
    let combinations = [{}];
    for (const [key, values] of Object.entries(this.#arguments)) {
      combinations = combinations.flatMap((others) => values.map((value) => ({ ...others, [key]: value })));
    }
    return combinations.map((given, index) => {
      const name = String(this.#name).replace(/\$(\w+)/g, (whole, key) => (key in given ? given[key] : whole));
      const path = [...this.#groups, name];
      const open = () => callOf(this.#fn, given);
      return index ? conversation.declare(path, open) : conversation.redeclare(this.#first, path, open);
    });
  }

  async run() {
    await conversation.measure(this.benchmarks());
    return { alias: this.#name, runs: [{ name: this.#name, stats: placeholder(), args: {} }] };
  }
}

for (const setting of ["gc", "baseline", "compact", "highlight"]) {
  B.prototype[setting] = function () {
    return this;
  };
}

/** A generator sets up, and yields the function, or an object with it and the makers of its arguments. */
function* callOf(fn, given) {
  if (!types.isGeneratorFunction(fn)) return { fn };
  const generator = fn({ ...given, get: (name) => given[name] });
  const { value } = yield generator.next();
  function* close() {
    yield generator.next();
  }
  if (typeof value === "function") return { fn: value, close };
  const makers = Object.keys(value).filter((key) => /^\d+$/.test(key));
  if (!makers.length) return { fn: value.bench, close };
  let made;
  function beforeEach() {
    made = makers.map((key) => value[key]());
    return made.some(isPromise) && Promise.all(made).then((all) => (made = all));
  }
  return { fn: value.bench, invoke: (target) => target(...made), beforeEach, close };
}

/** The engine holds the stopwatch. Scripts that print a result get ones in every field. */
function placeholder() {
  const names = ["avg", "min", "max", "p25", "p50", "p75", "p99", "p995", "p999", "ticks"];
  return { ...Object.fromEntries(names.map((name) => [name, 1])), samples: [1] };
}

function bench(name, fn) {
  trials.push(new B(name, fn));
  return trials.at(-1);
}

function group(name, body) {
  groups.push(body ? (name?.name ?? name) : undefined);
  const outcome = (body ?? name)();
  if (isPromise(outcome)) return outcome.then(() => void groups.pop());
  return void groups.pop();
}

async function run() {
  const benchmarks = [];
  for (const trial of trials.splice(0)) benchmarks.push(await trial.run());
  return { benchmarks, context: {}, layout: [] };
}

async function measure(fn) {
  await new B(fn).run();
  return placeholder();
}

function do_not_optimize(value) {
  kept[0] = value;
}

const baseline = bench;
const [summary, compact, barplot, boxplot, lineplot, scatterplot] = Array(6).fill(group);

module.exports = {
  B, barplot, baseline, bench, boxplot, compact, do_not_optimize, group, lineplot, measure, run, scatterplot, summary,
};
