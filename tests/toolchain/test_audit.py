"""Code that acts without hooks makes the verdict `error`, and the message names it."""

from heddle_test import BIN, BUILD, HeddleTestCase, run
from two_threads import COMPILERS, LOST_UPDATE, SAFE_UPDATE, in_two_threads

ADD = "extern int counter; void add(void) { %s }"


class Audit(HeddleTestCase):
    def compile_plainly(self, name, text, *flags):
        """Returns what the system's compiler makes of the text."""
        output = self.folder / (name + ".plain")
        run("cc" if name.endswith(".c") else "c++", self.write(name, text), *flags, "-o", output, check=True)
        return output

    def assert_error(self, binary, *words):
        outcome = self.explore(binary)
        self.assertEqual(outcome.status, 2, outcome.output)
        for word in words:
            self.assertIn(word, " ".join(outcome.output.split()))

    def test_a_program_that_is_only_linked_with_heddle(self):
        program = self.compile_plainly("main.c", in_two_threads(LOST_UPDATE), "-c")
        self.assert_error(self.compile(program.rename(self.folder / "main.o")), "not instrumented")

    def test_an_uninstrumented_main_beside_instrumented_code(self):
        for compiler, env in COMPILERS.items():
            with self.subTest(compiler=compiler):
                main = self.compile_plainly("main.c", in_two_threads(LOST_UPDATE), "-c", "-g")
                other = self.compile_text("int n; void touch(void) { ++n; }", main, name="other.c", env=env)
                self.assert_error(other, "main is not instrumented")

    def test_hooks_that_link_time_optimisation_dropped(self):
        main = self.compile_plainly("main.c", in_two_threads(LOST_UPDATE), "-c", "-g", "-flto",
                                    "-fsanitize=thread")
        library = BUILD / "lib" / "libheddle.so"
        run("cc", "-g", "-flto", main, "-Wl,--no-as-needed", library, f"-Wl,-rpath,{library.parent}",
            "-o", "lto", cwd=self.folder, check=True)
        self.assert_error(self.folder / "lto", "not instrumented")

    def test_an_allocator_of_the_programs_own(self):
        allocator = "void* __libc_malloc(size_t); void* malloc(size_t size) { return __libc_malloc(size); }"
        program = self.compile_text(in_two_threads(SAFE_UPDATE, allocator), name="own.c")
        self.assert_error(program, "malloc comes from")

    def test_an_inline_function_taken_from_an_uninstrumented_object(self):
        header = "#include <atomic>\nextern std::atomic<bool> flag;\n"
        first = self.compile_plainly("first.cpp", header + "bool peek() { return flag.load(); }", "-c", "-O0")
        source = self.write("test.cpp", header + "std::atomic<bool> flag;" +
                            in_two_threads("if (!flag.load()) { flag.store(true); " + SAFE_UPDATE + " }",
                                           check="counter == 1"))
        for compiler, env in COMPILERS.items():
            with self.subTest(compiler=compiler):
                for name, files in (("before", [first, source]), ("after", [source, first])):
                    run(BIN / "heddle-c++", "-O0", *files, "-o", name, cwd=self.folder, env=env, check=True)
                self.assert_error(self.folder / "before", "std::atomic<bool>::load", "not instrumented")
                self.assert_violation(self.explore(self.folder / "after"), "assertion")

    def test_atomics_of_an_uninstrumented_object_or_library(self):
        for flags in (["-c"], ["-shared", "-fPIC"]):
            with self.subTest(flags=flags):
                plain = self.compile_plainly("add.c", ADD % SAFE_UPDATE, *flags)
                program = self.compile_text(in_two_threads("add();", "void add(void);"), plain, name="main.c")
                self.assert_error(program, "`lock add` in add", "not instrumented", "CC=heddle-cc")

    def test_inline_assembly(self):
        for name, code in (("lock inc", "lock incl %0"), ("xchg", "xchg %%eax, %0"), ("mfence", "mfence"),
                           ("lock cmpxchg", "lock cmpxchg %%edx, %0"), ("rdrand", "rdrand %%eax")):
            with self.subTest(name=name):
                statement = f'__asm__ volatile("{code}" : "+m"(counter) : : "eax", "edx");'
                program = self.compile_text(in_two_threads(statement, check="1"), name="program.c")
                self.assert_error(program, f"`{name}` in work")

    def test_assembly_that_no_thread_runs_beside_another_is_harmless(self):
        unused = 'void idle(void) { __asm__("lock incl %0; rdtsc" : "+m"(counter) : : "eax", "edx"); }'
        program = self.compile_text(in_two_threads(SAFE_UPDATE, unused), name="program.c")
        self.assert_verdict(self.explore(program), "verified")
