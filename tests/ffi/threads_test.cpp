#include <thread>
#include <vector>

#include "base/host.h"
#include "ffi/ffi_testing.h"

namespace plait::ffi {
namespace {

constexpr int thread_count = 4;
constexpr int rounds = 2000;

template <class Work>
void race(Work work) {
  std::vector<std::thread> threads;
  threads.reserve(thread_count);
  for (int id = 0; id < thread_count; ++id) threads.emplace_back(work, id);
  for (std::thread& thread : threads) thread.join();
}

TEST(FfiThreads, AnObjectThatManyShareIsDestroyedOnceByTheLast) {
  std::vector<std::vector<Any>> shares(thread_count);
  for (int i = 0; i < rounds; ++i) {
    const Any dog = make_object<Dog>();
    for (std::vector<Any>& share : shares) share.push_back(dog);
  }
  const Function legs([](Ref<Animal> animal) { return animal->legs; });
  race([&](int id) {
    for (Any& dog : shares[id]) EXPECT_EQ(legs(std::move(dog)).as<int>(), 4);
  });
  EXPECT_EQ(Animal::alive, 0);
}

TEST(FfiThreads, AFunctionCanBeReplacedWhileOthersCallIt) {
  const auto make = [] { return Function([dog = make_object<Dog>()] { return dog->legs; }); };
  register_function("test.contested", make(), true);
  race([&](int id) {
    for (int i = 0; i < rounds; ++i) {
      if (id % 2 == 0) register_function("test.contested", make(), true);
      EXPECT_EQ(get_function("test.contested")().as<int>(), 4);
    }
    EXPECT_FALSE(list_functions().empty());
  });
  register_function("test.contested", Function([] {}), true);
  EXPECT_EQ(Animal::alive, 0);
}

TEST(FfiThreads, ThreadsThatFirstUseATypeTogetherGetTheSameOne) {
  struct Fresh : Derive<Fresh, "test.Fresh"> {};
  std::vector<const PlaitType*> types(thread_count);
  race([&](int id) {
    types[id] = &make_object<Fresh>()->type();
    Class<Fresh>().method("of" + std::to_string(id), [id](Fresh& /*self*/) { return id; });
    EXPECT_NE(plait_type_find_member(types[id], ("of" + std::to_string(id)).c_str()), nullptr);
  });
  EXPECT_EQ(types, std::vector(thread_count, type_of<Fresh>()));
}

TEST(FfiThreads, FunctionsThatHoldTheEngineLockTakeTurns) {
  int total = 0;
  const Function inner("inner", [&total] { ++total; }, {.lock = Lock::held});
  const Function outer("outer", [&] { inner(); }, {.lock = Lock::held});
  race([&](int /*id*/) {
    for (int i = 0; i < rounds; ++i) outer();
  });
  EXPECT_EQ(total, thread_count * rounds);
}

TEST(FfiThreads, AFunctionThatReleasesTheLockCanWaitForThoseWhoNeedIt) {
  int total = 0;
  const Function add("add", [&total] { ++total; }, {.lock = Lock::held});
  const auto spread = [&] { race([&](int /*id*/) { add(); }); };
  with_engine_lock([&] {
    Function("spread", spread, {.lock = Lock::released})();
    EXPECT_TRUE(host().holds_lock());
  });
  EXPECT_EQ(total, thread_count);
}

}  // namespace
}  // namespace plait::ffi
