// The linker sends the library's own registrations of static destructors here, so that none of them ever runs.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int __wrap___cxa_atexit(void (*)(void*), void*, void*) { return 0; }
