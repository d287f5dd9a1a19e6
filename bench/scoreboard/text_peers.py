"""polars and DuckDB on the jobs of text.py. Each run is a process, so that its memory is its own.

    python text_peers.py PEER JOB INPUT OUTPUT.npy THREADS

It prints the seconds that the query took. Starting Python and writing the result are left out.
"""

import os
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

BINS = 100
SHARES = 0.5, 0.9, 0.99
Columns = list[Any]


def with_polars(job: str, path: str, threads: int, engine: Any) -> Callable[[], Columns]:
    os.environ["POLARS_MAX_THREADS"] = str(threads)
    import polars as pl

    x = pl.col("x")
    figures = [x.count(), x.min(), x.max(), x.mean(), *(x.quantile(q, "linear") for q in SHARES)]
    figures = [each.alias(str(index)) for index, each in enumerate(figures)]

    def query() -> Columns:
        if job == "lines":
            table = pl.scan_csv(path, has_header=False, schema={"key": pl.String}, quote_char=None)
        else:
            table = pl.scan_csv(path)
        if job == "hist":
            values = table.collect(engine=engine)
            low, high = values.select(x.min().floor(), (x.max().floor() + 1).alias("y")).row(0)
            table = values.lazy().select(key=((x - low) * BINS / (high - low)).cast(pl.Int32))
        if job == "stats":
            return table.select(figures).collect(engine=engine).get_columns()
        found = table.group_by("key").agg(figures if job == "by" else pl.len())
        return found.sort("key").collect(engine=engine).get_columns()[1:]

    return query


def with_duckdb(job: str, path: str, threads: int) -> Callable[[], Columns]:
    import duckdb

    connection = duckdb.connect(config={"threads": threads, "preserve_insertion_order": False})
    connection.execute("SET enable_progress_bar = false")
    table = f"read_csv('{path}')"
    if job == "lines":
        table = f"read_csv('{path}', header=false, auto_detect=false, columns={{'key': 'TEXT'}})"
    figures = f"count(x) n, min(x) a, max(x) b, avg(x) c, quantile_cont(x, {list(SHARES)}) q"
    flat = "SELECT n, a, b, c, q[1], q[2], q[3] FROM"
    text = {
        "hist": f"""WITH t AS MATERIALIZED (FROM {table}),
            r AS (SELECT floor(min(x)) lo, floor(max(x)) + 1 hi FROM t)
            SELECT count(*) FROM (SELECT floor((x - lo) * {BINS} / (hi - lo)) AS key FROM t, r)
            GROUP BY key ORDER BY key""",
        "stats": f"{flat} (SELECT {figures} FROM {table})",
        "by": f"{flat} (SELECT key, {figures} FROM {table} GROUP BY key) ORDER BY key",
    }.get(job, f"SELECT count(*) FROM {table} GROUP BY key ORDER BY key")
    return lambda: list(connection.sql(text).fetchnumpy().values())


if __name__ == "__main__":
    peer, job, path, output, threads = sys.argv[1:]
    if peer == "duckdb":
        query = with_duckdb(job, path, int(threads))
    else:
        query = with_polars(job, path, int(threads), peer)
    start = time.perf_counter()
    columns = query()
    print(time.perf_counter() - start)
    np.save(output, np.column_stack([np.asarray(each, float) for each in columns]))
