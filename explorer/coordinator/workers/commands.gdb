# What `explorer replay --gdb` teaches gdb. Heddle's threads are fibers, which gdb's own commands don't see.
python
import gdb

# The order of an entry in heddle_debug_threads, after the thread's number.
REGISTERS = ("rip", "rsp", "rbx", "rbp", "r12", "r13", "r14", "r15")


def register(name):
    return int(gdb.newest_frame().read_register(name))


def load_registers(values):
    for name, value in zip(REGISTERS, values):
        gdb.newest_frame().select()
        gdb.execute("set language c", to_string=True)
        gdb.parse_and_eval(f"${name} = {value}")
        gdb.execute("set language auto", to_string=True)


def other_threads():
    word = gdb.parse_and_eval("(long *) &heddle_debug_threads")
    while int(word[2]) != 0:
        yield int(word[0]), [int(word[1 + index]) for index in range(len(REGISTERS))]
        word += 1 + len(REGISTERS)


def is_users(frame):
    table = frame.find_sal().symtab
    library = gdb.solib_name(frame.pc()) or ""
    if table is None or "libheddle" in library or library.startswith(("/lib", "/usr/lib")):
        return False
    path = table.fullname()
    is_heddles = "/include/heddle/" in path or "/lib/heddle/" in path
    return not is_heddles and not path.startswith(("/usr/include/", "/usr/lib/", "/usr/bin/../"))


def select_users_frame():
    frame = gdb.newest_frame()
    while frame is not None and not is_users(frame):
        frame = frame.older()
    (frame or gdb.newest_frame()).select()


class Stacks(gdb.Command):
    """Shows the stacks of the test's threads, as they are at the failing step.
Usage: heddle-stacks [what backtrace takes, such as -full]"""

    def invoke(self, arguments, from_tty):
        level = gdb.selected_frame().level()
        own = [register(name) for name in REGISTERS]
        try:
            for number, registers in list(other_threads()):
                print("\nroot:" if number < 0 else f"\nthread {number}:")
                load_registers(registers)
                gdb.execute(f"backtrace {arguments}")
        finally:
            load_registers(own)
            gdb.execute(f"select-frame level {level}")


class Failure(gdb.Command):
    """Selects the innermost frame of the test's own code."""

    def invoke(self, arguments, from_tty):
        if not gdb.selected_inferior().pid:
            print("The replay ended without a violation.")
            return
        select_users_frame()
        gdb.execute("frame")
        print("'heddle-stacks' shows every thread's stack at the failing step.")


Stacks("heddle-stacks", gdb.COMMAND_STACK)
Failure("heddle-frame", gdb.COMMAND_STACK)
end

# The runtime handles these itself, and raises SIGTRAP if one is the test's fault.
handle SIGSEGV SIGBUS SIGILL SIGFPE SIGABRT nostop noprint pass
set print thread-events off
run
heddle-frame
