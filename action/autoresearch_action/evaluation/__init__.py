"""The stages of a job that run the project's code, in order, and experiment 0."""
