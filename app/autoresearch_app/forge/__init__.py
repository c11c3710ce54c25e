"""What the app needs from a forge, the place where a run's branch lives. `github` and `local` provide it."""
