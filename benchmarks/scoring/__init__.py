"""The tables of docs/accuracy.md. Each function in a module's TABLES takes the cases and yields rows."""
