// Gives Math.random the round's seed, so that both sides make the same input.
require("v8").setFlagsFromString(`--random_seed=${process.env.AUTORESEARCH_SEED}`);
