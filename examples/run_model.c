/// Runs a saved model from plain C, by the functions of the registry.
///
///     cc run_model.c -o run_model $(python -m plait config --cflags --ldflags)
///     ./run_model model.safetensors x x.npy y.npy
#include <plait/c_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(PlaitError* error) {
  if (error == NULL) return;
  fprintf(stderr, "%s: %s\n", error->kind, error->message);
  exit(EXIT_FAILURE);
}

static PlaitValue call(const char* name, const PlaitValue* arguments, int32_t count) {
  PlaitValue result;
  check(plait_call_registered(name, arguments, count, &result));
  return result;
}

static PlaitValue text(const char* characters) {
  return (PlaitValue){
      .kind = PLAIT_STRING_VIEW, .size = (uint32_t)strlen(characters), .as.view = characters};
}

/// It is borrowed from the list.
static PlaitValue item(PlaitValue list, size_t index) {
  return ((const PlaitList*)list.as.object)->items[index];
}

int main(int count, char** words) {
  if (count != 5) {
    fputs("usage: run_model MODEL NAME INPUT.npy OUTPUT.npy\n", stderr);
    return EXIT_FAILURE;
  }
  PlaitValue model = call("sym.load", (PlaitValue[]){text(words[1])}, 1);
  PlaitValue input = call("io.load_npy", (PlaitValue[]){text(words[3])}, 1);
  PlaitValue inputs;
  check(plait_map_new((PlaitValue[]){text(words[2])}, &input, 1, &inputs));

  const PlaitValue symbol = item(model, 0);
  const PlaitValue parameters = item(model, 1);
  PlaitValue outputs = call("sym.run", (PlaitValue[]){symbol, inputs, parameters}, 3);
  call("io.save_npy", (PlaitValue[]){text(words[4]), item(outputs, 0)}, 2);

  plait_value_release(&outputs);
  plait_value_release(&inputs);
  plait_value_release(&input);
  plait_value_release(&model);
  return EXIT_SUCCESS;
}
