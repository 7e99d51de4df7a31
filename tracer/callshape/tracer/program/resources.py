"""The calls on the standard library that are recorded, and their names.

A name says what is done, not which class or module does it in this version of Python. Leaving
a `with` block is named for its effect. Entering one is no event, as no hook sees that in C.
"""

from typing import NamedTuple

_CLOSING = "close __exit__=close"
_FILE = """read read1 readinto readline readlines peek write writelines flush seek tell truncate
    fileno detach close"""
_SOCKET = """accept bind close connect connect_ex detach listen makefile recv recv_into recvfrom
    recvmsg send sendall sendfile sendmsg sendto setblocking setsockopt settimeout shutdown"""
_PATH = """chmod exists hardlink_to is_dir is_file mkdir open read_bytes read_text rename replace
    rmdir stat symlink_to touch unlink write_bytes write_text"""
_QUEUE = "put put_nowait get get_nowait task_done join shutdown"
_MAPPING = "pop popitem clear update setdefault"
_SEQUENCE = "append extend insert pop remove clear reverse"
_SET = """add discard remove pop clear update difference_update intersection_update
    symmetric_difference_update"""

# Each row: the prefix of the name; the modules or `package:Class`es that may hold the
# implementation; and its functions, as `name` or `name=what it is recorded as`.
_RESOURCES = (
    ("", "builtins io _io", "open print input"),
    (
        "os",
        "os posix nt",
        """_exit access chdir chmod chown close dup dup2 execv execve execvp fchmod fdatasync
        fdopen fork fstat fsync ftruncate kill killpg link listdir lseek lstat makedirs mkdir
        mkfifo open pipe pread putenv pwrite read readlink remove removedirs rename renames replace
        rmdir scandir sendfile set_blocking set_inheritable setsid stat symlink sync system
        truncate umask unlink unsetenv utime wait waitpid write""",
    ),
    ("os.path", "genericpath", "exists isfile isdir getsize getmtime"),
    ("os.path", "nt", "_path_exists=exists _path_isfile=isfile _path_isdir=isdir _isdir=isdir"),
    ("sys", "sys", "exit"),
    ("time", "time", "sleep"),
    ("atexit", "atexit", "register unregister"),
    ("signal", "signal _signal", "signal alarm raise_signal"),
    ("warnings", "_warnings", "warn"),
    ("fcntl", "fcntl", "fcntl flock ioctl lockf"),
    ("msvcrt", "msvcrt", "locking"),
    ("select", "select", "select"),
    (
        "selector",
        """selectors:_BaseSelectorImpl selectors:_PollLikeSelector selectors:SelectSelector
        selectors:EpollSelector selectors:KqueueSelector""",
        "register unregister modify select close",
    ),
    ("shutil", "shutil", "chown copy copy2 copyfile copyfileobj copymode copystat copytree"),
    ("shutil", "shutil", "make_archive move rmtree unpack_archive"),
    ("tempfile", "tempfile", "mkstemp mkdtemp NamedTemporaryFile TemporaryFile"),
    ("TemporaryDirectory", "tempfile:TemporaryDirectory", "__init__= cleanup __exit__=cleanup"),
    ("Path", "pathlib:Path pathlib:PathBase", _PATH),
    ("file", "_io:_IOBase", f"{_FILE} getvalue reconfigure __exit__=close"),
    ("file", "tempfile:SpooledTemporaryFile gzip:GzipFile bz2:BZ2File lzma:LZMAFile", _FILE),
    ("file", "tempfile:_TemporaryFileWrapper tempfile:SpooledTemporaryFile", _CLOSING),
    ("mmap", "mmap:mmap", f"read readline write flush seek tell resize {_CLOSING}"),
    ("socket", "socket", "create_connection create_server getaddrinfo socketpair"),
    ("socket", "_socket:socket socket:socket ssl:SSLSocket", f"{_SOCKET} __exit__=close"),
    ("socket", "socket:socket", "__init__=socket"),
    ("socket", "ssl:SSLSocket", "read=recv write=send"),
    ("subprocess", "subprocess", "run call check_call check_output getoutput getstatusoutput"),
    ("subprocess", "subprocess:Popen", "__init__=Popen"),
    ("Popen", "subprocess:Popen", "communicate kill poll send_signal terminate wait __exit__=wait"),
    ("sqlite3", "_sqlite3", "connect"),
    (
        "sqlite3",
        "sqlite3:Connection sqlite3:Cursor",
        "execute executemany executescript fetchone fetchmany fetchall commit rollback close",
    ),
    ("sqlite3", "sqlite3:Connection", "__exit__=commit"),
    ("Lock", "_thread:lock _thread:RLock", "acquire release __exit__=release"),
    ("Lock", "threading:Condition", "__exit__=release"),
    ("Condition", "threading:Condition", "wait wait_for notify notify_all"),
    ("Event", "threading:Event", "set clear wait"),
    ("Semaphore", "threading:Semaphore threading:BoundedSemaphore", "acquire release"),
    ("Semaphore", "threading:Semaphore", "__exit__=release"),
    ("Barrier", "threading:Barrier", "wait reset abort"),
    ("Thread", "threading:Thread threading:Timer", "start join cancel"),
    ("Queue", "queue:Queue _queue:SimpleQueue", _QUEUE),
    (
        "Queue",
        "multiprocessing:Queue multiprocessing:SimpleQueue multiprocessing:JoinableQueue",
        f"{_QUEUE} close",
    ),
    ("Process", "multiprocessing:BaseProcess", "start join terminate kill close"),
    (
        "Connection",
        "multiprocessing:_ConnectionBase",
        f"send send_bytes recv recv_bytes poll {_CLOSING}",
    ),
    (
        "Executor",
        "concurrent:Executor concurrent:ThreadPoolExecutor concurrent:ProcessPoolExecutor",
        "submit map shutdown __exit__=shutdown",
    ),
    (
        "Future",
        "concurrent:Future _asyncio:Future",
        "cancel set_result set_exception add_done_callback remove_done_callback",
    ),
    (
        "asyncio",
        "asyncio",
        """create_task ensure_future gather open_connection run run_coroutine_threadsafe shield
        sleep start_server to_thread wait wait_for""",
    ),
    ("asyncio", "asyncio:TaskGroup", "create_task"),
    ("asyncio.Lock", "asyncio:Lock asyncio:Semaphore asyncio:BoundedSemaphore", "acquire release"),
    ("asyncio.Lock", "asyncio:_ContextManagerMixin", "__aexit__=release"),
    ("asyncio.Condition", "asyncio:Condition", "wait wait_for notify notify_all"),
    ("asyncio.Event", "asyncio:Event", "set clear wait"),
    ("asyncio.Queue", "asyncio:Queue", _QUEUE),
    ("StreamReader", "asyncio:StreamReader", "read readline readexactly readuntil feed_data"),
    ("StreamWriter", "asyncio:StreamWriter", "write writelines write_eof drain close wait_closed"),
    ("Handle", "asyncio:Handle asyncio:TimerHandle", "cancel"),
    (
        "loop",
        "asyncio:BaseEventLoop",
        """call_at call_later call_soon call_soon_threadsafe create_connection create_server
        create_task run_forever run_in_executor run_until_complete stop""",
    ),
    (
        "transport",
        "asyncio:_SelectorTransport asyncio:_SelectorSocketTransport asyncio:_SSLProtocolTransport",
        "write writelines write_eof close abort pause_reading resume_reading",
    ),
)
_MUTATORS = (
    ("list", "builtins:list", f"{_SEQUENCE} sort"),
    ("bytearray", "builtins:bytearray", _SEQUENCE),
    ("array", "array:array", f"{_SEQUENCE} frombytes fromlist"),
    ("deque", "collections:deque", f"{_SEQUENCE} appendleft extendleft popleft rotate"),
    ("dict", "builtins:dict", _MAPPING),
    ("OrderedDict", "collections:OrderedDict", f"{_MAPPING} move_to_end"),
    ("Counter", "collections:Counter", "update subtract"),
    ("set", "builtins:set _weakrefset:WeakSet", _SET),
    ("dict", "weakref:WeakKeyDictionary weakref:WeakValueDictionary", _MAPPING),
    (
        "MutableMapping",
        "collections:MutableMapping collections:UserDict collections:ChainMap",
        _MAPPING,
    ),
    ("MutableSequence", "collections:MutableSequence collections:UserList", f"{_SEQUENCE} sort"),
    ("MutableSet", "collections:MutableSet", "remove pop clear"),
    ("heapq", "_heapq", "heapify heappop heappush heappushpop heapreplace"),
    ("bisect", "_bisect", "insort_left=insort insort_right=insort"),
)


class Known(NamedTuple):
    name: str
    kind: str
    component: str


def _table() -> dict[str, dict[str, Known]]:
    table: dict[str, dict[str, Known]] = {}
    for kind, rows in ("resource", _RESOURCES), ("mutator", _MUTATORS):
        for prefix, owners, functions in rows:
            known = {}
            for function in functions.split():
                name = f"{prefix}.{function.rpartition('=')[2]}".strip(".")
                known[function.partition("=")[0]] = Known(name, kind, prefix or "builtins")
            for owner in owners.split():
                table.setdefault(owner, {}).update(known)
    return table


BY_OWNER = _table()
FUNCTION_NAMES = frozenset(name for functions in BY_OWNER.values() for name in functions)
# The functions, and the classes whose making is an event.
CALLED_NAMES = FUNCTION_NAMES | {
    owner.rpartition(":")[2] for owner, functions in BY_OWNER.items() if "__init__" in functions
}
CALLBACK = Known("callback", "callback", "callback")


def python_function(module: str, qualname: str) -> Known | None:
    """What a function of the standard library that is written in Python is recorded as."""
    if (module, qualname) == ("unittest.mock", "CallableMixin.__call__"):
        return CALLBACK
    package = module.partition(".")[0].replace("_collections_abc", "collections")
    owner, _, name = qualname.rpartition(".")
    return BY_OWNER.get(f"{package}:{owner}" if owner else package, {}).get(name)
