// The image classifier that the training examples share.
#ifndef SLUICE_EXAMPLES_CONVNET_H_
#define SLUICE_EXAMPLES_CONVNET_H_

#include <cstdint>
#include <string_view>

#include "sluice/sluice.h"

namespace examples {

// A convolution or a fully connected layer, by the rank of `shape`, which is that of its weights.
inline sluice::Output Layer(std::string_view name, const sluice::Output& x,
                            const sluice::Shape& shape) {
  namespace sl = sluice;
  const sl::Graph& g = x.graph();
  const sl::Scope scope = sl::VariableScope(g, name);
  const sl::Variable weights =
      sl::GetVariable(g, "weights", {.shape = shape, .initializer = sl::HeNormal(1)});
  const sl::Variable bias =
      sl::GetVariable(g, "bias", {.shape = {shape[-1]}, .initializer = sl::ZerosInitializer()});
  const sl::Output sums = shape.rank() == 4
                              ? sl::Conv2D(x, weights, {.padding = sl::Padding::kSame})
                              : sl::MatMul(sl::Reshape(x, {-1, shape[0]}), weights);
  return sl::BiasAdd(sums, bias);
}

// Tells ten classes of square grey images apart. The side is a multiple of 4.
struct ConvNet {
  ConvNet(const sluice::Graph& g, std::int64_t side) {
    namespace sl = sluice;
    images = sl::Placeholder(g, sl::DType::kFloat32, {-1, side, side, 1}, "images");
    labels = sl::Placeholder(g, sl::DType::kInt32, {-1}, "labels");
    training = sl::PlaceholderWithDefault(sl::Constant(g, false), {}, "training");

    sl::Output x = sl::MaxPool(sl::Relu(Layer("conv1", images, {3, 3, 1, 32})));
    x = sl::MaxPool(sl::Relu(Layer("conv2", x, {3, 3, 32, 64})));
    x = sl::Relu(Layer("hidden", x, {side / 4 * (side / 4) * 64, 128}));
    x = sl::Dropout(x, 0.25, {.training = training, .seed = 1});
    const sl::Output logits = Layer("output", x, {128, 10});

    guesses = sl::ArgMax(logits, {.axis = 1, .dtype = sl::DType::kInt32, .name = "guesses"});
    loss = sl::SoftmaxCrossEntropy(labels, logits, {.name = "loss"});
    accuracy = sl::ReduceMean(sl::Cast(sl::Equal(guesses, labels), sl::DType::kFloat32),
                              {.name = "accuracy"});
  }

  // What to feed, and what to fetch.
  sluice::Output images, labels, training;
  sluice::Output guesses, loss, accuracy;
};

}  // namespace examples

#endif  // SLUICE_EXAMPLES_CONVNET_H_
