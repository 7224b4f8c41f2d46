"""Worker processes for Beam's local runner, which listen on no network address.

Beam's own `multi_processing` mode opens unauthenticated ports on every interface, one of which serves files,
starts each worker from cold, and waits for ever on one that dies. These are still Beam's SDK workers, but they
are forked with the model loaded, are reached over Unix sockets in a private folder, and fail together.
"""

import logging
import multiprocessing
import os
import signal
import sys
import tempfile
import threading
import traceback
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection, wait
from types import SimpleNamespace
from typing import Any, cast
from unittest import mock

import grpc
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.portability.api import beam_fn_api_pb2
from apache_beam.runners.portability.fn_api_runner import worker_handlers
from apache_beam.runners.worker.sdk_worker import SdkHarness
from apache_beam.transforms.environments import Environment, SubprocessSDKEnvironment

from pipelines.stores import use_stores
from transforms.failures import TaskError
from transforms.progress import LOGGER

_DIED = (
    "A worker was killed, most likely for want of memory: repeat the command with fewer --workers to resume."
)
_LONGEST_SOCKET_FOLDER = 60
"""A socket's whole path may have about 100 bytes."""


@contextmanager
def worker_processes(count: int, options: PipelineOptions) -> Iterator[Environment]:
    """The environment in which FnApiRunner finds the workers. Enter it before anything starts a thread."""
    pool = _Pool(count, options)
    environment = SubprocessSDKEnvironment(command_string="clintemp")
    urn, _ = environment.to_runner_api_parameter(cast(Any, None))
    parent = tempfile.gettempdir() if len(tempfile.gettempdir()) <= _LONGEST_SOCKET_FOLDER else "/tmp"
    try:
        with (
            tempfile.TemporaryDirectory(prefix="clintemp-", dir=parent) as sockets,
            # No option sets the servers' address or the way that a worker starts.
            mock.patch.object(worker_handlers, "grpc", _grpc_in(sockets)),
            mock.patch.object(threading, "excepthook", _unless_disconnected),
            mock.patch.dict(
                worker_handlers.WorkerHandler._registered_environments, {urn: (pool.attach, bytes)}
            ),
        ):
            yield environment
    except Exception:
        if pool.failure:
            raise RuntimeError(pool.failure) from None
        raise
    finally:
        pool.close()


def _unless_disconnected(failure: threading.ExceptHookArgs) -> None:
    """Beam's threads raise when a worker is stopped."""
    if not isinstance(failure.exc_value, grpc.RpcError):
        threading.__excepthook__(failure)


def _grpc_in(folder: str) -> SimpleNamespace:
    """In place of the `grpc` module: a server binds to a socket in `folder`, and gives that as its port."""

    def server(*args: Any, **kwargs: Any) -> grpc.Server:
        made = grpc.server(*args, **kwargs)
        address, bind = f"unix:{folder}/{uuid.uuid4().hex[:8]}", made.add_insecure_port
        made.add_insecure_port = lambda _: bind(address) and address
        return made

    return SimpleNamespace(server=server)


class _Pool:
    def __init__(self, count: int, options: PipelineOptions) -> None:
        # Forking shares the imports and the model. It is safe only on Linux, and with no other thread.
        can_fork = sys.platform == "linux" and threading.active_count() == 1
        context: Any = multiprocessing.get_context("fork" if can_fork else "spawn")
        self.failure: str | None = None
        self._handlers: list[_Handler] = []
        self._connections, self._processes = [], []
        self._closed = threading.Event()
        for _ in range(count):
            ours, theirs = context.Pipe()
            process = context.Process(target=_work, args=(theirs, options), daemon=True)
            process.start()
            theirs.close()
            self._connections.append(ours)
            self._processes.append(process)
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    def attach(self, _payload: bytes, *args: Any) -> "_Handler":
        self._handlers.append(_Handler(self, self._connections[len(self._handlers)], *args))
        return self._handlers[-1]

    def close(self) -> None:
        self._closed.set()
        self._kill()
        self._watcher.join()
        for process in self._processes:
            process.join()

    def _kill(self) -> None:
        for process in self._processes:
            process.kill()

    def _watch(self) -> None:
        failure = self._relay_logs()
        if not self._closed.is_set():
            self.failure = failure
        self._kill()
        while not self._closed.wait(0.05):
            for handler in self._handlers:
                handler.fail(failure)

    def _relay_logs(self) -> str:
        """Until a worker fails or ends. Returns why."""
        while True:
            for connection in wait(self._connections):
                try:
                    record = cast(Connection, connection).recv()
                except (EOFError, OSError):
                    return str(TaskError(_DIED))
                if isinstance(record, str):
                    return record
                logging.getLogger(record.name).handle(record)


class _Handler(worker_handlers.GrpcWorkerHandler):
    def __init__(self, pool: _Pool, connection: Connection, *args: Any) -> None:
        super().__init__(*args)
        self._pool, self._connection = pool, connection

    def port_from_worker(self, port: Any) -> str:
        return port

    def start_worker(self) -> None:
        with suppress(BrokenPipeError):
            self._connection.send((self.control_address, self.worker_id))

    def stop_worker(self) -> None:
        pass

    def close(self) -> None:
        # Beam would first wait for the bundle in hand, which after Ctrl-C may be hours of work.
        self._pool.close()
        super().close()

    def fail(self, why: str) -> None:
        for name, future in list(self.control_conn._futures_by_id.items()):
            future.set(beam_fn_api_pb2.InstructionResponse(instruction_id=name, error=why))


def _work(launcher: Connection, options: PipelineOptions) -> None:
    use_stores(options)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_launcher, daemon=True).start()
    relay = QueueHandler(cast(Any, SimpleNamespace(put_nowait=launcher.send)))
    logging.getLogger("apache_beam").setLevel(logging.CRITICAL)
    logging.getLogger("clintemp").addHandler(relay)
    logging.getLogger("clintemp").propagate = False
    LOGGER.setLevel(logging.DEBUG)
    LOGGER.propagate = True

    class Harness(SdkHarness):
        def _execute(self, task: Callable[[], Any], request: Any) -> None:
            # Beam would print the traceback, and its runner would hear of it only once the others had finished.
            try:
                self._responses.put(task())
            except BaseException:
                with cast(Any, relay.lock):
                    launcher.send(traceback.format_exc())

    address, worker_id = launcher.recv()
    Harness(address, worker_id=worker_id).run()


def _end_with_launcher() -> None:
    """Even after `kill -9`, so that no orphan writes beside the run that resumes."""
    cast(Any, multiprocessing.parent_process()).join()
    os._exit(1)
