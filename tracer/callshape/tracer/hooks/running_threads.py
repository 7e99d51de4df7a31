"""Python 3.11 has no way to profile threads that are already running, except in its C API."""

import ctypes
import sys
import time
from ctypes import c_int, c_void_p, py_object
from typing import Any


class _ThreadState(ctypes.Structure):
    """The start of 3.11's `PyThreadState`."""

    _fields_ = (
        ("previous", c_void_p),
        ("next", c_void_p),
        ("interpreter", c_void_p),
        ("counters", c_int * 7),
        ("c_frame", c_void_p),
        ("profile_function", c_void_p),
        ("trace_function", c_void_p),
        ("profile_object", c_void_p),
    )


def _api(name: str, *signature: Any) -> Any:
    return ctypes.PYFUNCTYPE(*signature)((name, ctypes.pythonapi))


def share_profiler(profiler: object) -> None:
    """Give a profiler to every other thread that has none. This one must have none yet."""
    ours = _ThreadState.from_address(_api("PyThreadState_Get", c_void_p)())
    sys.setprofile(sample := lambda *event: None)
    trampoline, held = ours.profile_function, ours.profile_object
    sys.setprofile(None)
    if held != id(sample):
        raise RuntimeError("this build of Python lays out its threads in another way")
    first = _api("PyInterpreterState_ThreadHead", c_void_p, c_void_p)
    set_profile = _api("_PyEval_SetProfile", c_int, c_void_p, c_void_p, py_object)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # no thread may run, and so end, while we hold its address
    try:
        time.sleep(0)  # serves any thread that had already asked for its turn
        address = first(ours.interpreter)
        while address:
            state = _ThreadState.from_address(address)
            if not state.profile_function and address != ctypes.addressof(ours):
                set_profile(address, trampoline, profiler)
            address = state.next
    finally:
        sys.setswitchinterval(interval)
