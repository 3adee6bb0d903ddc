"""Runs SQL in DuckDB on one thread: run.py DATABASE SQL.

Prints the last statement's rows as CSV, and on stderr the CPU seconds from opening the file to closing it. Starting
Python and DuckDB, and printing, are not counted.
"""

import sys
import time

import duckdb

database, sql = sys.argv[1:]
quoted = database.replace("'", "''")
connection = duckdb.connect(config={"threads": 1})
connection.execute("set enable_progress_bar = false")

started = time.process_time()
connection.execute(f"attach '{quoted}' as file; use file")
rows = connection.execute(sql).fetchall()
connection.execute("use memory; detach file")
seconds = time.process_time() - started

for row in rows:
    print(*row, sep=",")
print(seconds, file=sys.stderr)
