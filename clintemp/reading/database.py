"""The rows of a SQL query, streamed through SQLAlchemy. Only this module sees the password."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy
from sqlalchemy import exc

from clintemp.core.errors import InputError
from clintemp.reading.columns import Columns, Row, pick
from clintemp.reading.forms import Table
from clintemp.reading.options import ReadOptions

PASSWORD_VARIABLE = "CLINTEMP_DATABASE_PASSWORD"

_BATCH_ROWS = 64
_LONGEST_REASON = 300
_NAMED_LIKE_A_SECRET = re.compile(r"pass|pwd|secret|token|key|connect|dsn|conninfo", re.I)


class Database:
    def __init__(self, url: str) -> None:
        self._url = _parse(url)
        self.source = sqlalchemy.URL.create(
            self._url.get_backend_name(),
            host=self._url.host,
            port=self._url.port,
            database=self._url.database,
        ).render_as_string()
        """The URL less its user, password and options."""
        if self._url.get_backend_name() == "sqlite" and not Path(self._url.database or "").is_file():
            # SQLite would create it.
            raise InputError(f"There is no {self.source}: check the path. An absolute one has four slashes.")
        try:
            self._engine = sqlalchemy.create_engine(self._url, poolclass=sqlalchemy.NullPool)
        except ImportError as error:
            extra = "'clintemp[postgres]'" if error.name == "psycopg" else "its package"
            raise InputError(f"The driver {error.name} is not installed: pip install {extra}.") from None
        except (exc.SQLAlchemyError, ValueError, TypeError):
            raise InputError(
                f"SQLAlchemy does not know {self._url.drivername}:// or one of the URL's options: check them, "
                "or install that dialect."
            ) from None

    @contextmanager
    def table(self, query: str, option: str, options: ReadOptions) -> Iterator[Table]:
        """`option` is the one that gave the query. Nothing is ever committed."""
        with ExitStack() as stack:
            try:
                connection = stack.enter_context(self._engine.connect())
            except Exception as error:
                raise InputError(
                    f"Can't connect to {self.source} ({self._reason(error)}): check the URL and the password."
                ) from None
            with self._querying(option):
                if connection.dialect.name == "sqlite":
                    connection.exec_driver_sql("PRAGMA query_only = ON")
                # A cursor on the server, where the driver would otherwise hold every row. % and : stay as written.
                result = connection.execution_options(
                    stream_results=True, no_parameters=True, postgresql_readonly=True
                ).exec_driver_sql(query)
                header = list(map(str, result.keys()))
            yield Table(header, self._rows(result, Columns(options.columns).locate(header), option))

    def _rows(self, result: Any, located: Sequence[tuple[str, int]], option: str) -> Iterator[Row]:
        with self._querying(option):
            while batch := result.fetchmany(_BATCH_ROWS):
                for values in batch:
                    yield pick(located, [bytes(each) if _is_buffer(each) else each for each in values])

    @contextmanager
    def _querying(self, option: str) -> Iterator[None]:
        try:
            yield
        except exc.SQLAlchemyError as error:
            cause = getattr(error, "orig", None) or error
            # A message about the query's wording is safe to show. Any other may quote a row.
            is_wording = isinstance(error, exc.ProgrammingError) or (
                getattr(cause, "sqlite_errorname", None) == "SQLITE_ERROR" and "JSON" not in str(cause)
            )
            reason = self._reason(error) if is_wording else type(cause).__name__
            raise InputError(
                f"The query of {option} failed ({reason}): try it in the database's own client, then repeat "
                "the command."
            ) from None

    def _reason(self, error: Exception) -> str:
        """The driver's first line, without anything that may be a password."""
        message = str(getattr(error, "orig", None) or error).strip()
        secrets = [str(self._url.password or "")]
        for name, values in self._url.normalized_query.items():
            for value in values if _NAMED_LIKE_A_SECRET.search(name) else ():
                secrets += [value, *re.findall(r"(?i)(?:pwd|password)\s*=\s*['{]?([^;'}]+)", value)]
        for secret in sorted(filter(None, secrets), key=len, reverse=True):
            message = message.replace(secret, "***")
        return message.partition("\n")[0][:_LONGEST_REASON] or type(error).__name__


def _is_buffer(value: object) -> bool:
    return isinstance(value, memoryview | bytearray)


def _parse(text: str) -> sqlalchemy.URL:
    try:
        url = sqlalchemy.make_url(re.sub(r"^postgres://", "postgresql://", text))
    except (exc.ArgumentError, ValueError):
        url = None
    # In a URL that was split wrongly, part of the password would be shown as the host or the database.
    if url is None or _is_split_wrongly(url):
        raise InputError(
            "The database's URL can't be read: write it like postgresql://USER@HOST:5432/DATABASE, and put the "
            f"password in {PASSWORD_VARIABLE}."
        )
    if url.get_backend_name() == "sqlite":
        return url.set(database=url.database and str(Path(url.database).absolute()))
    return url if url.password else url.set(password=os.environ.get(PASSWORD_VARIABLE))


def _is_split_wrongly(url: sqlalchemy.URL) -> bool:
    if url.get_backend_name() == "sqlite":
        return bool(url.host or url.username)
    shown = f"{url.host} {url.database} {' '.join(url.query)}"
    return bool(re.search(r"[@;]|(?i:pwd|password)\s*=", shown))
