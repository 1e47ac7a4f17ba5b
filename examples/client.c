/// Uses plait from plain C: computes with arrays, and passes a C function through the registry.
///
///     cc client.c -o client $(python -m plait config --cflags --ldflags) && ./client
#include <plait/c_api.h>
#include <stdio.h>
#include <stdlib.h>

static void check(PlaitError* error) {
  if (error == NULL) return;
  fprintf(stderr, "%s: %s\n", error->kind, error->message);
  exit(EXIT_FAILURE);
}

/// The body of `length(x)`: the Euclidean length of each row.
static PlaitError* length(const PlaitFunction* self, const PlaitValue* arguments, int32_t count,
                          PlaitValue* result) {
  (void)count;
  if (arguments[0].kind != PLAIT_OBJECT ||
      arguments[0].as.object->type->index != PLAIT_TYPE_ARRAY) {
    return plait_argument_error(self, 0, &arguments[0]);
  }
  PlaitValue squares_and_axis[] = {{.kind = PLAIT_NONE}, {.kind = PLAIT_INT, .as.integer = -1}};
  PlaitValue sums = {.kind = PLAIT_NONE};
  PlaitError* error = plait_call_registered("op.square", arguments, 1, &squares_and_axis[0]);
  if (error == NULL) error = plait_call_registered("op.sum", squares_and_axis, 2, &sums);
  if (error == NULL) error = plait_call_registered("op.sqrt", &sums, 1, result);
  plait_value_release(&squares_and_axis[0]);
  plait_value_release(&sums);
  return error;
}

static void register_length(void) {
  const PlaitParameter parameter = {.name = "x", .type = "Array"};
  const PlaitSignature signature = {
      .name = "length", .parameters = &parameter, .parameter_count = 1, .result_type = "Array"};
  PlaitValue function;
  check(plait_function_new(&signature, length, NULL, NULL, &function));
  check(plait_register_function("demo.length", (const PlaitFunction*)function.as.object, 0));
  plait_value_release(&function);
}

static void print_vector(const PlaitValue* array) {
  PlaitDLManagedTensorVersioned* loan;
  check(plait_array_to_dlpack(array, 0, &loan));
  const PlaitDLTensor* tensor = &loan->dl_tensor;
  const double* first = (const double*)((const char*)tensor->data + tensor->byte_offset);
  for (int64_t i = 0; i < tensor->shape[0]; ++i) printf("%g\n", first[i * tensor->strides[0]]);
  loan->deleter(loan);
}

int main(void) {
  if (plait_abi_version().major != PLAIT_ABI_MAJOR) return EXIT_FAILURE;
  register_length();

  const double points[3][2] = {{3, 4}, {5, 12}, {8, 15}};
  const int64_t shape[] = {3, 2};
  PlaitDLDataType float64;
  PlaitValue array;
  check(plait_dtype_parse("float64", &float64));
  check(plait_array_new(float64, shape, 2, points, &array));

  PlaitValue lengths;
  check(plait_call_registered("demo.length", &array, 1, &lengths));
  print_vector(&lengths);
  plait_value_release(&lengths);
  plait_value_release(&array);

  const PlaitValue word = {.kind = PLAIT_STRING_VIEW, .size = 4, .as.view = "nine"};
  PlaitError* error = plait_call_registered("demo.length", &word, 1, &lengths);
  if (error == NULL) return EXIT_FAILURE;
  printf("%s: %s\n", error->kind, error->message);
  plait_release(&error->header);
  return EXIT_SUCCESS;
}
