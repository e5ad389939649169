"""Says what the exit code in a line of a log means."""

import re

_WINDOWS = {
    0xC0000005: "access violation: it used memory that is not its own",
    0xC0000017: "out of memory",
    0xC000001D: "illegal instruction: the CPU lacks one that it needs",
    0xC000007B: "a DLL is damaged, or for another CPU",
    0xC0000094: "division by zero",
    0xC00000FD: "stack overflow",
    0xC0000135: "a DLL is missing",
    0xC0000139: "a DLL is of the wrong version",
    0xC000013A: "ended by Ctrl-C",
    0xC0000142: "a DLL failed to start",
    0xC0000374: "its heap is corrupt",
    0xC0000409: "it aborted itself, or overran a buffer",
}
_SIGNALS = {
    4: "SIGILL: the CPU lacks an instruction that it needs",
    6: "SIGABRT, which Mono also makes of a segfault",
    7: "SIGBUS",
    8: "SIGFPE",
    9: "SIGKILL",
    11: "SIGSEGV",
    15: "SIGTERM",
}


def decoded(line: str) -> str | None:
    found = re.search(r"code\s*(-?\d{1,10})\b|\b(0xC[0-9A-F]{7})\b", line, re.IGNORECASE)
    if not found:
        return None
    code = int(found[1]) if found[1] else int(found[2], 16)
    status = code & 0xFFFFFFFF
    if status >> 28 == 0xC:
        return f"{code} is Windows status 0x{status:08X}: {_WINDOWS.get(status, 'a crash')}."
    signal = _SIGNALS.get(-code if code < 0 else code - 128)
    return f"{code} means {signal}." if signal else None
