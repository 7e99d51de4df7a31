"""Inputs with one event a row.

`delimited` and `logs` give the rows, as does JSON with one event a record. `columns` tells what
each cell is for, and `cases` gathers the rows into traces, with `times`, `dates`, `numbers`
and `marks`.
"""
