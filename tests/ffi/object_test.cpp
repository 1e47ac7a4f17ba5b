#include "ffi/ffi_testing.h"

namespace plait::ffi {
namespace {

TEST(Object, IsAnInstanceOfItsAncestorsAlone) {
  const Ref<Object> dog = make_object<Dog>();
  EXPECT_STREQ(dog->type().key, "test.Dog");
  EXPECT_EQ(dog->downcast<Animal>()->legs, 4);
  EXPECT_TRUE(dog->is_instance<Dog>() && dog->is_instance<Object>());
  EXPECT_FALSE(dog->is_instance<Stone>());
  EXPECT_FALSE(make_object<Animal>()->is_instance<Dog>());
}

TEST(Object, LivesUntilItsLastHolderGoes) {
  Any holder = List{make_object<Dog>()};
  Ref<Animal> dog = holder.as<List>()[0].as<Ref<Animal>>();
  EXPECT_EQ(dog->use_count(), 2);
  holder = {};
  EXPECT_EQ(Animal::alive, 1);
  dog = nullptr;
  EXPECT_EQ(Animal::alive, 0);
}

TEST(Object, ALongChainIsFreedWithoutRecursion) {
  Any chain;
  for (int i = 0; i < 200'000; ++i) {
    const Ref<Animal> next = make_object<Animal>();
    next->companion = std::move(chain);
    chain = next;
  }
  chain = {};
  EXPECT_EQ(Animal::alive, 0);
}

TEST(Object, AClassWithVirtualFunctionsCrossesToo) {
  struct Shape : Derive<Shape, "test.Shape"> {
    virtual ~Shape() = default;
    virtual int corners() const = 0;
  };
  struct Square final : Shape {
    int corners() const override { return 4; }
  };
  const Function count([](const Shape& shape) { return shape.corners(); });
  EXPECT_EQ(count(Ref<Shape>(make_object<Square>())).as<int>(), 4);
}

TEST(Class, MembersAreFoundByNameFromADescendant) {
  Class<Animal>().field("legs", &Animal::legs).method("pairs", [](Animal& self) {
    return self.legs / 2;
  });
  const Ref<Dog> dog = make_object<Dog>();
  const PlaitMember* const legs = plait_type_find_member(&dog->type(), "legs");
  ASSERT_NE(legs, nullptr);
  Function(legs->setter)(dog, 6);
  EXPECT_EQ(Function(legs->function)(dog).as<int>(), 6);
  EXPECT_EQ(Function(plait_type_find_member(&dog->type(), "pairs")->function)(dog).as<int>(), 3);
  EXPECT_THROW(Function(legs->function)(make_object<Stone>()), TypeError);
  EXPECT_EQ(plait_type_find_member(&dog->type(), "wings"), nullptr);
}

const PlaitType* register_type(const char* key, size_t size, bool is_definition) {
  const PlaitType* type = nullptr;
  check(plait_type_register(key, nullptr, size, is_definition, &type));
  return type;
}

TEST(Types, LibrariesShareATypeOnlyIfTheyAgreeOnIt) {
  const PlaitType* const first = register_type("test.Shared", 32, false);
  EXPECT_EQ(register_type("test.Shared", 32, true), first);
  EXPECT_EQ(register_type("test.Shared", 32, false), first);
  const PlaitType* const edited = register_type("test.Shared", 32, true);
  EXPECT_NE(edited->index, first->index);
  EXPECT_EQ(plait_type_find("test.Shared"), edited);
  EXPECT_NE(register_type("test.Shared", 40, false), edited);
  EXPECT_THROW(register_type("plait.Array", 32, true), ValueError);
}

}  // namespace
}  // namespace plait::ffi
