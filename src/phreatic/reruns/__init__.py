"""Which steps of a study to repeat, judged by what files hold.

A step that finishes leaves a receipt (`receipts`) with the checksums (`contents`) of what it read and wrote.
`plan` compares the receipts with the study as it is now. `run` clears the way for the steps that are due,
and keeps what it clears in a dated folder (`earlier`). Paths are relative to the study's folder.
"""
