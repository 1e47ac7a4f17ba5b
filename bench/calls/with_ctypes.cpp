#include <cstdint>

extern "C" {

int64_t add(int64_t a, int64_t b) { return a + b; }
float firsts(const float* x, const float* y, const float* z) { return *x + *y + *z; }
int64_t call(int64_t (*f)(int64_t), int64_t x) { return f(x); }
}
