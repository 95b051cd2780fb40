/* The linker takes this `main` only for a binary that has none: one made of HEDDLE_TESTs. */
int heddle_run_tests(int argc, char** argv);

int main(int argc, char** argv) { return heddle_run_tests(argc, argv); }
