"""The one step that moves a run: read the forge, ask the rules, store the step, then write.

Nothing is written to the forge that the ledger does not know of first, so the process may be killed at
any point and the whole repeated.
"""
