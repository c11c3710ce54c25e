"""What is stored about a run, and the words that every layer uses for it."""
