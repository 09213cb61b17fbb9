import faulthandler
import multiprocessing
import os
import traceback

import pytest
from hypothesis import HealthCheck, settings
from mlir import ir

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

TIME_LIMIT = float(os.environ.get("ISOLATED_TIME_LIMIT", 90))


@pytest.fixture
def context():
    with ir.Context() as context, ir.Location.unknown():
        yield context


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if not pyfuncitem.get_closest_marker("isolated"):
        return None
    arguments = {name: pyfuncitem.funcargs[name] for name in pyfuncitem._fixtureinfo.argnames}
    forking = multiprocessing.get_context("fork")
    receiver, sender = forking.Pipe(duplex=False)

    def child():
        faulthandler.enable(2, all_threads=False)
        try:
            pyfuncitem.obj(**arguments)
            sender.send(None)
        except BaseException:
            sender.send(traceback.format_exc())

    process = forking.Process(target=child)
    process.start()
    sender.close()
    try:
        failure = receiver.recv() if receiver.poll(TIME_LIMIT) else "the test hung"
    except EOFError:
        process.join()
        failure = f"the test crashed with exit code {process.exitcode}"
    process.kill()
    process.join()
    if failure:
        pytest.fail(failure, pytrace=False)
    return True
