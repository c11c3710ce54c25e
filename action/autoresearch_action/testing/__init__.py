"""Running the project's tests, reading what the runner reports, and holding that against the anchor's run."""
