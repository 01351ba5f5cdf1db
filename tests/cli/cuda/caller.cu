// Prints the answer of the library that it is given.
#include <dlfcn.h>

#include <cstdio>

int main(int, char** words) { std::printf("%d", reinterpret_cast<int (*)()>(dlsym(dlopen(words[1], RTLD_NOW), "answer"))()); }
