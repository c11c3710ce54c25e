"""The GitHub App: `autoresearch serve`, and `register`, which creates it."""
