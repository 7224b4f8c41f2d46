"""DuckDB as a calculator over Arrow tables: it opens no file, loads no extension and spills nothing."""

import duckdb
import pyarrow as pa

_CLOSE = """
SET autoinstall_known_extensions = false; SET autoload_known_extensions = false;
SET temp_directory = ''; SET enable_external_access = false; SET enable_progress_bar = false
"""


def select(sql: str, **tables: pa.Table) -> pa.Table:
    with duckdb.connect() as database:
        database.execute(_CLOSE)
        for name, table in tables.items():
            database.register(name, table)
        return pa.table(database.sql(sql))
