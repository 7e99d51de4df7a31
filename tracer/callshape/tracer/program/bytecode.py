"""What the instruction at an offset is doing, on each version of Python."""

from itertools import compress
from opcode import opmap
from types import CodeType

GENERATOR, COROUTINE, ASYNC_GENERATOR = 0x20, 0x80, 0x200
SUSPENDS = GENERATOR | COROUTINE | ASYNC_GENERATOR
STAR, STAR_STAR = 0x4, 0x8
IS_FUNCTION = 0x1  # not the body of a module or class


def _opcodes(*names: str) -> frozenset[int]:
    return frozenset(opmap[name] for name in names if name in opmap)


# For `startswith`, which also takes the frames without instructions that Cython makes up.
RETURNS = tuple(bytes([opcode]) for opcode in _opcodes("RETURN_VALUE", "RETURN_CONST"))
_CALLS = _opcodes("CALL", "CALL_KW", "CALL_FUNCTION_EX")
_REBINDS = _opcodes("STORE_FAST", "DELETE_FAST")
_FILLERS = _opcodes("CACHE", "EXTENDED_ARG")
_EXTENDED = _opcodes("EXTENDED_ARG")
_CONSTANTS = _opcodes("PUSH_NULL", "LOAD_CONST", "LOAD_COMMON_CONSTANT")
_PREPARING = _FILLERS | _CONSTANTS | _opcodes("PRECALL", "KW_NAMES")
_TELLING = bytes(opcode not in _PREPARING for opcode in range(256))
_AWAITING = _FILLERS | _CONSTANTS | _opcodes("SEND", "YIELD_VALUE")
_CACHE, _RESUME, _YIELD = opmap["CACHE"], opmap["RESUME"], opmap["YIELD_VALUE"]
_LOAD_GLOBAL = opmap["LOAD_GLOBAL"]
_AFTER_AWAIT = 3


def suspends_as(code: CodeType) -> str:
    if code.co_flags & (COROUTINE | ASYNC_GENERATOR):
        return "coroutine"
    return "generator" if code.co_flags & GENERATOR else ""


def instruction_at(code: CodeType, offset: int) -> int:
    """A frame that is in a call may point at the cache entries behind the instruction."""
    instructions = code.co_code
    while offset > 0 and instructions[offset] == _CACHE:
        offset -= 2
    return offset


def is_call(code: CodeType, offset: int) -> bool:
    return code.co_code[instruction_at(code, offset)] in _CALLS


def is_star_call(code: CodeType, offset: int) -> bool:
    return code.co_code[instruction_at(code, offset)] == opmap["CALL_FUNCTION_EX"]


def is_awaited(code: CodeType, call: int) -> bool:
    instructions, offset = code.co_code, call + 2
    while instructions[offset] == _CACHE:
        offset += 2
    return instructions[offset] == opmap["GET_AWAITABLE"]


def call_behind(code: CodeType, offset: int) -> int:
    """The offset of the call in `await f()` for any offset in the await; else the instruction."""
    instructions, at = code.co_code, offset
    while at > 0 and instructions[at] in _AWAITING:
        at -= 2
    if instructions[at] == opmap["GET_AWAITABLE"] and is_call(code, at - 2):
        offset = at - 2
    return instruction_at(code, offset)


def start_of(code: CodeType) -> int:
    """The offset at which a frame reports that it has been entered."""
    return 2 * code.co_code[::2].find(_RESUME)


def is_resumption(code: CodeType, offset: int) -> bool:
    return code.co_code[offset] == _RESUME


def pause_at(code: CodeType, offset: int) -> str:
    """Whether a frame at this offset is suspended in a "yield", in an "await", or not ("")."""
    instructions = code.co_code
    if instructions[offset] == opmap["JUMP_BACKWARD_NO_INTERRUPT"]:  # 3.11 skips here on a throw
        offset -= 2
    elif instructions[offset] == _YIELD:
        offset += 2
    if instructions[offset] != _RESUME or instructions[offset - 2] != _YIELD:
        return ""
    return "await" if instructions[offset + 1] & 3 == _AFTER_AWAIT else "yield"


def rebinds_variables(code: CodeType, arguments: int) -> bool:
    """Whether a variable that has a value on entry can get another."""
    if code.co_freevars not in ((), ("__class__",)) or code.co_cellvars:
        return True
    pairs = zip(code.co_code[::2], code.co_code[1::2], strict=True)
    return any(opcode in _REBINDS and variable < arguments for opcode, variable in pairs)


def globals_called(code: CodeType) -> dict[int, str]:
    """For each call of the form `name(...)` on a global name: its offset, and the name.

    The call begins at the same place in the source as the name. So does `name.x` or `name[x]`,
    and any such instruction between the two shows that something else is called.
    """
    opcodes, arguments = code.co_code[::2], code.co_code[1::2]
    names: dict[tuple[int | None, int | None], str] = {}
    calls = {}
    if _LOAD_GLOBAL not in opcodes:
        return {}
    positions = compress(enumerate(code.co_positions()), opcodes.translate(_TELLING))
    for at, (line, _, column, _) in positions:
        opcode, name = opcodes[at], names.pop((line, column), None)
        if opcode == _LOAD_GLOBAL and column is not None and opcodes[at - 1] not in _EXTENDED:
            names[line, column] = code.co_names[arguments[at] >> 1]
        elif name and opcode in _CALLS:
            calls[2 * at] = name
    return calls
