"""This machine: the user's checkout, the state folder, and a local repository as a forge."""
