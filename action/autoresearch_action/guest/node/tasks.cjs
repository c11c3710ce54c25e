// A task is a generator that yields whatever may have to be awaited. It stays synchronous until it meets
// a promise, since scripts may count on `runSync` and its like having finished when they return.
"use strict";

const isPromise = (value) => typeof value?.then === "function";

/** The task's result, or a promise of it. */
function perform(task, step = task.next()) {
  while (!step.done && !isPromise(step.value)) step = task.next(step.value);
  if (step.done) return step.value;
  return Promise.resolve(step.value).then(
    (value) => perform(task, task.next(value)),
    (error) => perform(task, task.throw(error)),
  );
}

module.exports = { isPromise, perform };
