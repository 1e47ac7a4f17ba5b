/// Prints how many allocations packed calls make. It is a program of its own, since it replaces the
/// allocator.
#include <plait/ffi/function.h>

#include <cstdio>
#include <cstdlib>

namespace {

int allocations = 0;

struct Thing : plait::ffi::Derive<Thing, "test.Thing"> {};

}  // namespace

void* operator new(size_t size) {
  ++allocations;
  return std::malloc(size);
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t /*size*/) noexcept { std::free(block); }

int main() {
  using namespace plait::ffi;
  const auto body = [](int, double, std::string_view, Ref<Thing> thing, const Function& callback,
                       std::optional<int>) { return callback(std::move(thing)); };
  const Function function(body);
  const Function identity([](Any value) { return value; });
  const Ref<Thing> thing = make_object<Thing>();
  const std::string text(1000, 'x');

  const int before = std::exchange(allocations, 0);
  function(1, 2.5, text, thing, identity, 3);
  function(1, 2, "a literal that is too long to be kept in a string", thing, identity);
  std::printf("%d %d\n", before > 0, allocations);
}
