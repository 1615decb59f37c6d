"""`sonocut batch`: `command` runs a table, `case` does one row, `record` remembers it, `results` is the table out."""
