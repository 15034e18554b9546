// Chooses devices for variables and ops, and asks where each node runs. It prints the same results
// with and without a GPU.
#include <sluice/sluice.h>

#include <iostream>

namespace sl = sluice;

int main() {
  for (const sl::DeviceInfo& device : sl::ListDevices()) {
    std::cout << device.name << ' ' << device.description << device.problem
              << '\n';  // prints CPU:0
  }

  sl::Graph g;
  const auto on_cpu = [&](const sl::Tensor& value, const char* name) {
    auto scope = g.OnDevice("CPU:0");
    return sl::Variable(g, value, {.name = name});
  };
  const sl::Variable a = on_cpu({{11, 12, 13}, {14, 15, 16}}, "a");
  const sl::Variable b = on_cpu({2, 4, 6}, "b");
  sl::Session session(g, {.placement_log = &std::cout});
  session.Run(sl::GlobalVariablesInitializer(g));  // prints a (VarHandleOp): CPU:0, asked for

  // Both variables are copied to the GPU for this. With none, it runs on the CPU, and the log says
  // so.
  auto scope = g.OnDevice("GPU:0");
  std::cout << session.Run(sl::Reshape(a * b, {-1})) << '\n';  // prints [22 48 78 28 60 96]

  // Strings stay on the CPU whatever the scope.
  session.Run(sl::Constant(g, {"no", "strings"}, "words"));  // prints words (Const): CPU:0

  try {
    auto missing = g.OnDevice("GPU:99");
    sl::Session(g, {.strict_placement = true}).Run(sl::Constant(g, 1));
  } catch (const sl::Error& error) {
    std::cout << error.what() << '\n';  // prints the devices are CPU:0
  }
}
