"""A run from the agent's checkout: starting it, submitting and giving commands, locally or on GitHub."""
